#include "engine/formats/sts-replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINK_DEPTH 40

char *sts_path_follow_links(const char *path) {
    char *current = g_strdup(path);
    for (int depth = 0; depth < MAX_LINK_DEPTH; depth++) {
        g_autofree char *target = g_file_read_link(current, NULL);
        if (target == NULL)
            break;
        g_autofree char *folder = g_path_get_dirname(current);
        g_free(current);
        current = g_path_is_absolute(target) ? g_steal_pointer(&target)
                                             : g_build_filename(folder, target, NULL);
    }
    return current;
}

/* Were the new name to reach the disk before the contents, a power cut would take both versions. */
static int fill_durably(int fd, StsFillFunc fill, void *user_data) {
    int twin = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    int failure = fill(fd, user_data);
    if (twin < 0)
        return failure;
    if (failure == 0 && fdatasync(twin) != 0 && errno != EINVAL)
        failure = errno;
    close(twin);
    return failure;
}

/* @old: (nullable): of the file that is there. */
static int replace(const char *target, const struct stat *old, StsFillFunc fill, void *user_data) {
    /* Not named after the target, whose name may be as long as one can be. */
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *draft = g_build_filename(folder, ".stridescope-XXXXXX", NULL);
    mode_t mode = old != NULL ? old->st_mode & ACCESSPERMS : DEFFILEMODE;
    int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, (int)mode);
    if (fd < 0)
        return errno;
    /* The umask may have taken bits away. Some file systems keep no modes. */
    if (old != NULL)
        fchmod(fd, mode);
    int failure = old != NULL ? fill_durably(fd, fill, user_data) : fill(fd, user_data);
    if (failure == 0 && rename(draft, target) != 0)
        failure = errno;
    if (failure != 0)
        unlink(draft);
    return failure;
}

int sts_replace_file(const char *path, StsFillFunc fill, void *user_data) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        return errno;
    if (exists && !S_ISREG(status.st_mode)) {
        int fd = open(path, O_WRONLY | O_CLOEXEC);
        return fd < 0 ? errno : fill(fd, user_data);
    }
    g_autofree char *target = sts_path_follow_links(path);
    return replace(target, exists ? &status : NULL, fill, user_data);
}

static int fill_with_bytes(int fd, void *contents) {
    size_t length;
    const char *bytes = g_bytes_get_data(contents, &length);
    int failure = 0;
    for (size_t done = 0; done < length && failure == 0;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes + done, length - done));
        failure = count < 0 ? errno : 0;
        done += (size_t)MAX(count, 0);
    }
    return close(fd) != 0 && failure == 0 ? errno : failure;
}

gboolean sts_replace_with_bytes(const char *path, GBytes *contents, GError **error) {
    int failure = sts_replace_file(path, fill_with_bytes, contents);
    if (failure != 0)
        g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(failure),
                            g_strerror(failure));
    return failure == 0;
}
