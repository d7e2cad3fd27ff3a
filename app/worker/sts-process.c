#include "app/worker/sts-process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t read_resident_bytes(const char *threads, const char *thread) {
    g_autofree char *path = g_build_filename(threads, thread, "statm", NULL), *text = NULL;
    const char *second = g_file_get_contents(path, &text, NULL, NULL) ? strchr(text, ' ') : NULL;
    return second != NULL ? g_ascii_strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

/* Threads share their memory, but one that has exited shows none, even if it was the first. */
int64_t sts_process_get_resident_bytes(pid_t pid) {
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    int64_t n_bytes = 0;
    for (const char *thread;
         n_bytes == 0 && threads != NULL && (thread = g_dir_read_name(threads)) != NULL;)
        n_bytes = read_resident_bytes(folder, thread);
    return n_bytes;
}

/* Each is stopped first, so that it can neither start another nor reap one whose number is about
 * to be used. */
static void kill_below(pid_t pid) {
    kill(pid, SIGSTOP);
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    for (const char *thread; threads != NULL && (thread = g_dir_read_name(threads)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, thread, "children", NULL), *text = NULL;
        if (!g_file_get_contents(path, &text, NULL, NULL))
            continue;
        char *next = text;
        for (pid_t child; (child = (pid_t)g_ascii_strtoll(next, &next, 10)) > 0;)
            kill_below(child);
    }
    kill(pid, SIGKILL);
}

void sts_process_kill_tree(pid_t pid) {
    kill_below(pid);
    kill(-pid, SIGKILL);
}

static const struct dirent *read_entry(DIR *folder) {
    const struct dirent *entry;
    do
        entry = readdir(folder);
    while (entry != NULL && (g_str_equal(entry->d_name, ".") || g_str_equal(entry->d_name, "..")));
    return entry;
}

/* Returns: false for a folder, which it makes readable and writable instead. */
static bool unlink_or_unlock(int folder, const char *name) {
    if (unlinkat(folder, name, 0) == 0 || errno != EISDIR)
        return true;
    fchmodat(folder, name, S_IRWXU, 0);
    return false;
}

/* Removes the files in the folder @name of @top, and moves its folders up into @top. */
static void empty_upwards(int top, const char *name) {
    int fd = openat(top, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (folder == NULL)
        return;
    for (const struct dirent *entry; (entry = read_entry(folder)) != NULL;) {
        if (!unlink_or_unlock(fd, entry->d_name)) {
            g_autofree char *unused_name = g_uuid_string_random();
            (void)renameat(fd, entry->d_name, top, unused_name);
        }
    }
    closedir(folder);
}

/* A script chooses how deep its folders go and what modes they have, so this uses neither paths nor
 * recursion. What cannot be removed is left. */
void sts_folder_remove(const char *path) {
    DIR *folder = opendir(path);
    if (folder == NULL)
        return;
    int top = dirfd(folder);
    for (bool has_shrunk = true; has_shrunk; rewinddir(folder)) {
        has_shrunk = false;
        for (const struct dirent *entry; (entry = read_entry(folder)) != NULL;) {
            if (unlink_or_unlock(top, entry->d_name))
                continue;
            empty_upwards(top, entry->d_name);
            has_shrunk |= unlinkat(top, entry->d_name, AT_REMOVEDIR) == 0;
        }
    }
    closedir(folder);
    rmdir(path);
}
