#include "app/worker/sts-confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Before version 3, Landlock lets a file that it protects be truncated. */
#define LANDLOCK_MIN_ABI 3
#define ACCESS_TRUNCATE (UINT64_C(1) << 14)
#define ACCESS_REFER (UINT64_C(1) << 13)
#define FILE_ACCESS (LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE)
#define FOLDER_ACCESS                                                                              \
    (FILE_ACCESS | ACCESS_REFER | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE | \
     LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG)
#define SPECIAL_ACCESS                                                                             \
    (LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |  \
     LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM)

#define WRITING_FLAGS (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC | O_APPEND)
#define MAX_FILE_BYTES (INT64_C(1) << 30)
#define LOW_WORD UINT64_C(0xffffffff)
/* The bits of all advice but that by which root takes pages of the machine out of use. */
#define ORDINARY_ADVICE UINT64_C(63)

/* clang-format off */
static const int always_allowed[] = {
    /* Memory */
    SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(mprotect), SCMP_SYS(msync),
    SCMP_SYS(mbind), SCMP_SYS(membarrier),
    /* Descriptors that it has, and files for reading */
    SCMP_SYS(read), SCMP_SYS(readv), SCMP_SYS(pread64), SCMP_SYS(write), SCMP_SYS(writev),
    SCMP_SYS(pwrite64), SCMP_SYS(lseek), SCMP_SYS(close), SCMP_SYS(dup), SCMP_SYS(dup2),
    SCMP_SYS(dup3), SCMP_SYS(pipe), SCMP_SYS(pipe2), SCMP_SYS(fsync), SCMP_SYS(fdatasync),
    SCMP_SYS(fadvise64), SCMP_SYS(stat), SCMP_SYS(lstat), SCMP_SYS(fstat), SCMP_SYS(newfstatat),
    SCMP_SYS(statx), SCMP_SYS(statfs), SCMP_SYS(fstatfs), SCMP_SYS(access), SCMP_SYS(faccessat),
    SCMP_SYS(faccessat2), SCMP_SYS(readlink), SCMP_SYS(readlinkat), SCMP_SYS(getdents64),
    SCMP_SYS(getcwd), SCMP_SYS(chdir), SCMP_SYS(fchdir), SCMP_SYS(umask), SCMP_SYS(recvfrom),
    SCMP_SYS(getsockname), SCMP_SYS(getsockopt),
    /* Waiting and time */
    SCMP_SYS(poll), SCMP_SYS(ppoll), SCMP_SYS(select), SCMP_SYS(pselect6), SCMP_SYS(epoll_create1),
    SCMP_SYS(epoll_ctl), SCMP_SYS(epoll_wait), SCMP_SYS(epoll_pwait), SCMP_SYS(eventfd2),
    SCMP_SYS(nanosleep), SCMP_SYS(clock_nanosleep), SCMP_SYS(clock_gettime), SCMP_SYS(clock_getres),
    SCMP_SYS(gettimeofday), SCMP_SYS(time), SCMP_SYS(times), SCMP_SYS(pause), SCMP_SYS(alarm),
    SCMP_SYS(setitimer), SCMP_SYS(getitimer), SCMP_SYS(restart_syscall),
    /* Its own threads and signals */
    SCMP_SYS(futex), SCMP_SYS(set_robust_list), SCMP_SYS(rseq), SCMP_SYS(sched_yield),
    SCMP_SYS(sched_getaffinity), SCMP_SYS(getcpu), SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(rt_sigreturn), SCMP_SYS(sigaltstack), SCMP_SYS(exit), SCMP_SYS(exit_group),
    /* Facts about itself and the machine */
    SCMP_SYS(getpid), SCMP_SYS(getppid), SCMP_SYS(gettid), SCMP_SYS(getuid), SCMP_SYS(geteuid),
    SCMP_SYS(getgid), SCMP_SYS(getegid), SCMP_SYS(getgroups), SCMP_SYS(getrlimit),
    SCMP_SYS(getrusage), SCMP_SYS(uname), SCMP_SYS(sysinfo), SCMP_SYS(getrandom),
};

/* Landlock decides where these may act. */
static const int allowed_under_landlock[] = {
    SCMP_SYS(open), SCMP_SYS(openat), SCMP_SYS(ftruncate), SCMP_SYS(mkdir), SCMP_SYS(mkdirat),
    SCMP_SYS(rmdir), SCMP_SYS(unlink), SCMP_SYS(unlinkat), SCMP_SYS(rename), SCMP_SYS(renameat),
    SCMP_SYS(renameat2),
};

static const int fatal[] = {SCMP_SYS(execve), SCMP_SYS(execveat), SCMP_SYS(fork), SCMP_SYS(vfork)};
/* clang-format on */

/* No command that can signal another process or type into a terminal. */
static const unsigned fcntl_commands[] = {F_GETFD, F_SETFD, F_GETFL, F_DUPFD, F_DUPFD_CLOEXEC};
static const unsigned ioctl_commands[] = {TCGETS, TIOCGWINSZ, FIOCLEX, FIONCLEX, FIONBIO, FIONREAD};

static bool grant(int ruleset, const char *path, uint64_t access) {
    struct landlock_path_beneath_attr rule = {access, open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0)
        return false;
    long status = syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
    return status == 0;
}

static bool restrict_writing(const char *scratch_folder) {
    if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) <
        LANDLOCK_MIN_ABI)
        return false;
    struct landlock_ruleset_attr handled = {.handled_access_fs = FOLDER_ACCESS | SPECIAL_ACCESS};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return false;
    bool is_done = grant(ruleset, "/dev/null", FILE_ACCESS) &&
                   (scratch_folder == NULL || grant(ruleset, scratch_folder, FOLDER_ACCESS)) &&
                   syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    close(ruleset);
    return is_done;
}

/* Remembers the first failure, so that rules can be listed one after another. */
typedef struct {
    scmp_filter_ctx context;
    int status;
} Filter;

static void add_rules(Filter *self, uint32_t action, const int *calls, size_t count) {
    for (size_t i = 0; i < count && self->status == 0; i++)
        self->status = seccomp_rule_add(self->context, action, calls[i], 0);
}

/* Applies where the bits of @mask in argument number @position are @value. */
static void add_rule_if(Filter *self, uint32_t action, int call, unsigned position, uint64_t mask,
                        uint64_t value) {
    if (self->status == 0)
        self->status = seccomp_rule_add(self->context, action, call, 1,
                                        SCMP_CMP(position, SCMP_CMP_MASKED_EQ, mask, value));
}

static void allow_if(Filter *self, int call, unsigned position, uint64_t value) {
    add_rule_if(self, SCMP_ACT_ALLOW, call, position, LOW_WORD, value);
}

static void add_memory_rules(Filter *self) {
    /* Shared memory with no file behind it can be held outside the resident size. */
    add_rule_if(self, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 3, MAP_SHARED, 0);
    add_rule_if(self, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 3, MAP_ANONYMOUS, 0);
    add_rule_if(self, SCMP_ACT_ALLOW, SCMP_SYS(madvise), 2, LOW_WORD & ~ORDINARY_ADVICE, 0);
}

static void add_file_rules(Filter *self, bool has_landlock) {
    if (has_landlock) {
        add_rules(self, SCMP_ACT_ALLOW, allowed_under_landlock,
                  G_N_ELEMENTS(allowed_under_landlock));
    } else {
        add_rule_if(self, SCMP_ACT_ALLOW, SCMP_SYS(open), 1, WRITING_FLAGS, 0);
        add_rule_if(self, SCMP_ACT_ALLOW, SCMP_SYS(openat), 2, WRITING_FLAGS, 0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fcntl_commands); i++)
        allow_if(self, SCMP_SYS(fcntl), 1, fcntl_commands[i]);
    /* With O_ASYNC, a terminal signals the programs in its foreground. */
    if (self->status == 0)
        self->status = seccomp_rule_add(self->context, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 2,
                                        SCMP_A1(SCMP_CMP_MASKED_EQ, LOW_WORD, F_SETFL),
                                        SCMP_A2(SCMP_CMP_MASKED_EQ, O_ASYNC, 0));
    for (size_t i = 0; i < G_N_ELEMENTS(ioctl_commands); i++)
        allow_if(self, SCMP_SYS(ioctl), 1, ioctl_commands[i]);
}

/* All but SIGCONT, which discards the SIGSTOP that is on its way to a run at rest. A rule compares
 * an argument once, so there is one for each bit in which the signal at @position can differ. */
static void allow_own_signals(Filter *self, int call, unsigned position) {
    for (uint64_t bit = 1; bit < NSIG && self->status == 0; bit <<= 1)
        self->status =
            seccomp_rule_add(self->context, SCMP_ACT_ALLOW, call, 2,
                             SCMP_A0(SCMP_CMP_MASKED_EQ, LOW_WORD, (uint64_t)getpid()),
                             SCMP_CMP(position, SCMP_CMP_MASKED_EQ, bit, bit & ~(uint64_t)SIGCONT));
}

static void add_process_rules(Filter *self) {
    add_rules(self, SCMP_ACT_KILL_PROCESS, fatal, G_N_ELEMENTS(fatal));
    add_rule_if(self, SCMP_ACT_ALLOW, SCMP_SYS(clone), 0, CLONE_THREAD, CLONE_THREAD);
    add_rule_if(self, SCMP_ACT_KILL_PROCESS, SCMP_SYS(clone), 0, CLONE_THREAD, 0);
    /* Its flags are out of a filter's sight; this makes libc use clone. */
    add_rules(self, SCMP_ACT_ERRNO(ENOSYS), (const int[]){SCMP_SYS(clone3)}, 1);
    allow_own_signals(self, SCMP_SYS(kill), 1);
    allow_own_signals(self, SCMP_SYS(tgkill), 2);
    allow_if(self, SCMP_SYS(sched_setaffinity), 0, 0);
    allow_if(self, SCMP_SYS(prctl), 0, PR_SET_NAME);
    allow_if(self, SCMP_SYS(prctl), 0, PR_GET_NAME);
    /* Limits may be read, not set. */
    add_rule_if(self, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 2, UINT64_MAX, 0);
}

/* libc looks for its name cache on a local socket and does without it, so that only fails. An event
 * loop needs a connected pair, which leads nowhere. */
static void add_socket_rules(Filter *self) {
    add_rule_if(self, SCMP_ACT_KILL_PROCESS, SCMP_SYS(socket), 0, LOW_WORD, AF_INET);
    add_rule_if(self, SCMP_ACT_KILL_PROCESS, SCMP_SYS(socket), 0, LOW_WORD, AF_INET6);
    add_rule_if(self, SCMP_ACT_ALLOW, SCMP_SYS(sendto), 4, UINT64_MAX, 0);
    allow_if(self, SCMP_SYS(socketpair), 0, AF_UNIX);
}

static int filter_calls(bool has_landlock) {
    Filter filter = {seccomp_init(SCMP_ACT_ERRNO(EPERM)), 0};
    if (filter.context == NULL)
        return -ENOSYS;
    filter.status =
        seccomp_attr_set(filter.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    add_rules(&filter, SCMP_ACT_ALLOW, always_allowed, G_N_ELEMENTS(always_allowed));
    add_memory_rules(&filter);
    add_file_rules(&filter, has_landlock);
    add_process_rules(&filter);
    add_socket_rules(&filter);
    int status = filter.status == 0 ? seccomp_load(filter.context) : filter.status;
    seccomp_release(filter.context);
    return status;
}

gboolean sts_confine(const char *scratch_folder, gboolean *can_write, GError **error) {
    /* A live run that crashes or is refused must leave no core file. */
    prctl(PR_SET_DUMPABLE, 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MAX_FILE_BYTES, MAX_FILE_BYTES});
    *can_write = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && restrict_writing(scratch_folder);
    int status = filter_calls(*can_write);
    if (status != 0)
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(-status), "seccomp: %s",
                    g_strerror(-status));
    return status == 0;
}
