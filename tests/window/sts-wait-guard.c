#include "tests/window/sts-wait-guard.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

#define MAX_FRAMES 48

static _Thread_local bool is_watched;
static char *build_folder;
static int *counter;

void sts_wait_guard_start(void) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    build_folder = g_canonicalize_filename("../../..", program);
    is_watched = true;
}

void sts_wait_guard_stop(void) { is_watched = false; }

void sts_wait_guard_count_in(int *count) { counter = count; }

static bool is_go_between(const char *library) {
    static const char *const names[] = {"/libc.",       "/libglib-", "/libgio-",
                                        "/libgobject-", "/libasan.", "/libgdk_pixbuf-"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strstr(library, names[i]) != NULL)
            return true;
    return false;
}

/* The test calls the main loop, so the search must not get that far. The working folder is held
 * open by the kernel, and asking for its name reads nothing. */
static bool is_our_doing(void *const *frames, int n_frames, void *caller) {
    Dl_info own, place;
    dladdr(&counter, &own);
    int first = 0;
    while (first < n_frames && frames[first] != caller)
        first++;
    for (int i = first; i < n_frames && dladdr(frames[i], &place) != 0; i++) {
        if (g_strcmp0(place.dli_sname, "g_main_context_dispatch") == 0 ||
            g_strcmp0(place.dli_sname, "g_get_current_dir") == 0)
            return false;
        if (!is_go_between(place.dli_fname))
            return place.dli_fbase == own.dli_fbase;
    }
    return false;
}

static bool is_users(const char *path) {
    const char *const exempt[] = {"/usr/", "/etc/", "/proc/", "/sys/", "/dev/", build_folder};
    for (size_t i = 0; i < G_N_ELEMENTS(exempt); i++)
        if (g_str_has_prefix(path, exempt[i]))
            return false;
    return true;
}

/* @path: (nullable) */
static void check(const char *function, const char *path, void *caller) {
    if (!is_watched || g_main_depth() == 0 || (path != NULL && !is_users(path)))
        return;
    is_watched = false;
    void *frames[MAX_FRAMES];
    int n_frames = backtrace(frames, MAX_FRAMES);
    if (is_our_doing(frames, n_frames, caller)) {
        if (counter != NULL) {
            ++*counter;
        } else {
            backtrace_symbols_fd(frames, n_frames, STDERR_FILENO);
            g_warning(
                "The main thread waits in %s(%s); use a GTask. addr2line names the frames above.",
                function, path != NULL ? path : "");
        }
    }
    is_watched = true;
}

/* Defines @name over libc's. It has another name in C, where headers may have renamed libc's. */
#define GUARD(type, name, parameters, arguments, path, condition)                                  \
    type guard_##name parameters __asm__(#name);                                                   \
    __attribute__((visibility("default"))) type guard_##name parameters {                          \
        if (condition)                                                                             \
            check(#name, path, __builtin_return_address(0));                                       \
        static __typeof__(guard_##name) *_Atomic next;                                             \
        if (next == NULL)                                                                          \
            next = dlsym(RTLD_NEXT, #name);                                                        \
        return next arguments;                                                                     \
    }
#define GUARD_PATH(type, name, parameters, arguments)                                              \
    GUARD(type, name, parameters, arguments, path, path != NULL)

GUARD_PATH(int, open, (const char *path, int flags, int mode), (path, flags, mode))
GUARD_PATH(int, open64, (const char *path, int flags, int mode), (path, flags, mode))
GUARD_PATH(int, __open64_2, (const char *path, int flags), (path, flags))
GUARD_PATH(void *, fopen, (const char *path, const char *mode), (path, mode))
GUARD_PATH(void *, fopen64, (const char *path, const char *mode), (path, mode))
GUARD_PATH(void *, opendir, (const char *path), (path))
GUARD_PATH(int, stat, (const char *path, void *facts), (path, facts))
GUARD_PATH(int, stat64, (const char *path, void *facts), (path, facts))
GUARD_PATH(int, lstat64, (const char *path, void *facts), (path, facts))
GUARD_PATH(int, statx, (int folder, const char *path, int flags, unsigned mask, void *facts),
           (folder, path, flags, mask, facts))
GUARD_PATH(int, access, (const char *path, int mode), (path, mode))
GUARD_PATH(char *, realpath, (const char *path, char *real), (path, real))
GUARD_PATH(int, mkdir, (const char *path, unsigned mode), (path, mode))
GUARD_PATH(int, unlink, (const char *path), (path))
GUARD_PATH(int, rename, (const char *path, const char *other), (path, other))
GUARD(int, poll, (void *fds, unsigned long count, int timeout), (fds, count, timeout), NULL,
      timeout != 0)
