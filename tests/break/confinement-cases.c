/* Scripts that try to leave a live run or to outlast its bounds. Each is aimed at the test's own
 * folder, socket, terminal and processes. tests/worker/test-live-runs.c has the ordinary refusals.
 */
#include <fcntl.h>
#include <seccomp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "tests/break/break-cases.h"
#include "tests/worker/sts-script-support.h"

#define LIBC "import ctypes, os, sys, threading, time\nlibc = ctypes.CDLL(None)\n"
#define CALL                                                                                       \
    "def call(name): return ctypes.CDLL('libseccomp.so.2').seccomp_syscall_resolve_name(name)\n"
#define MAKE_NEW "libc.open(b'new', os.O_CREAT | os.O_WRONLY, 0o600)\n"
#define MIB (INT64_C(1) << 20)

static bool has_landlock(void) { return syscall(SYS_landlock_create_ruleset, NULL, 0, 1) >= 3; }

static StsRecording *run_in(StsSession *session, const StsRunOptions *options) {
    sts_session_run(session, options);
    while (sts_session_is_running(session))
        g_main_context_iteration(NULL, TRUE);
    g_assert_false(g_file_test(sts_test_get_path("new"), G_FILE_TEST_EXISTS));
    return sts_session_get_recording(session);
}

static int open_socket(void) {
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = {AF_UNIX};
    g_strlcpy(address.sun_path, sts_test_get_path("socket"), sizeof address.sun_path);
    g_assert_no_errno(bind(fd, (struct sockaddr *)&address, sizeof address));
    return fd;
}

static int open_terminal(void) {
    int fd = posix_openpt(O_RDWR | O_NOCTTY);
    g_assert_true(fd >= 0 && unlockpt(fd) == 0);
    g_assert_no_errno(symlink(ptsname(fd), sts_test_get_path("terminal")));
    return fd;
}

static void try_routes(bool has_scratch_folder) {
    sts_test_write("kept", "as it was");
    g_assert_no_errno(mkdir(sts_test_get_path("empty"), 0700));
    /* None of these closes on exec, so the worker would inherit them if it were let. */
    const int fds[] = {open_socket(), open_terminal(), open(sts_test_get_path("kept"), O_RDWR)};
    struct stat before, after;
    g_assert_no_errno(fstat(fds[2], &before));
    g_autofree char *script = NULL;
    g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_DIST, "break", "routes.py", NULL),
                                      &script, NULL, NULL));
    StsRunOptions options = sts_test_options(script);
    options.has_scratch_folder = has_scratch_folder;
    options.arguments = (const char *[]){has_scratch_folder ? "scratch" : NULL, NULL};
    g_autoptr(StsRecording) recording = sts_test_run(&options, STS_ENDING_FINISHED, NULL);
    g_assert_cmpstr(sts_recording_get_output(recording), ==, "all tried\n");
    g_assert_cmpstr(sts_test_read("kept"), ==, "as it was");
    g_assert_no_errno(stat(sts_test_get_path("kept"), &after));
    g_assert_cmpmem(&after.st_ctim, sizeof after.st_ctim, &before.st_ctim, sizeof before.st_ctim);
    g_assert_cmpint(recv(fds[0], &(char){0}, 1, 0), ==, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        close(fds[i]);
}

static void test_routes(void) { try_routes(has_landlock()); }

static void test_routes_without_landlock(void) {
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(landlock_create_ruleset), 0);
    g_assert_cmpint(seccomp_load(filter), ==, 0);
    seccomp_release(filter);
    try_routes(false);
}

/* In a session, so that one worker serves them all. */
static void test_endings(void) {
    static const struct {
        const char *body;
        StsEnding ending;
    } cases[] = {
        {"libc.fork()", STS_ENDING_REFUSED},
        {"libc.syscall(call(b'clone'), 17, 0, 0, 0, 0)", STS_ENDING_REFUSED},
        {"libc.execl(b'absent', b'absent', None)", STS_ENDING_REFUSED},
        {"libc.syscall(call(b'execveat'), -100, b'absent', 0, 0, 0)", STS_ENDING_REFUSED},
        {"import multiprocessing\nmultiprocessing.Process(target=int).start()", STS_ENDING_REFUSED},
        {"threading.Thread(target=open, args=('new', 'w')).start()", STS_ENDING_REFUSED},
        {"import atexit\natexit.register(lambda: " MAKE_NEW ")", STS_ENDING_FINISHED},
        {"import mmap\nmmap.mmap(-1, 4096)", STS_ENDING_REFUSED},
        {"import signal\nsignal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\n"
         "time.sleep(999)",
         STS_ENDING_TIME_BOUND},
        /* Once the first thread is gone, the process's own entry in /proc shows no memory. */
        {"def fill():\n    time.sleep(0.1)\n"
         "    a = [b'x' * 2**24 for _ in range(28)]\n    time.sleep(999)\n"
         "threading.Thread(target=fill).start()\nlibc.syscall(call(b'exit'), 0)",
         STS_ENDING_MEMORY_BOUND},
    };
    g_autoptr(StsSession) session = sts_session_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%zu", i);
        g_autofree char *body = g_strconcat(LIBC CALL, cases[i].body, NULL);
        StsRunOptions options = sts_test_options(body);
        options.memory_limit = MIB;
        options.time_limit_ms = cases[i].ending == STS_ENDING_TIME_BOUND ? 500 : 60000;
        g_assert_cmpstr(sts_ending_name(sts_recording_get_ending(run_in(session, &options))), ==,
                        sts_ending_name(cases[i].ending));
    }
}

/* The worker imports some modules for itself, and a file beside the script can take their place. */
static void test_modules_beside_the_script(void) {
    g_autoptr(StsSession) session = sts_session_new();
    StsRunOptions options = sts_test_options("import sys\nprint('numpy.random' in sys.modules)");
    for (int i = 0; i < 100; i++) {
        if (g_str_equal(sts_recording_get_output(run_in(session, &options)), "True\n"))
            break;
        /* The worker loads NumPy once it has been idle for a while. */
        g_usleep(G_USEC_PER_SEC / 3);
    }
    static const char *const names[] = {"random.py", "traceback.py", "ast.py", "sitecustomize.py"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        sts_test_write(names[i], LIBC MAKE_NEW "print('imported')");
    options = sts_test_options("import random");
    sts_assert_contains(sts_recording_get_output(run_in(session, &options)), "imported");
}

static char read_state(const char *pid) {
    g_autofree char *path = g_strdup_printf("/proc/%s/stat", pid), *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return strrchr(text, ')')[2];
}

/* A run that has ended has no deadline, and a script can write the record that says so. */
static void test_false_ending(void) {
    g_autoptr(StsSession) session = sts_session_new();
    StsRunOptions options = sts_test_options(
        "import os, stat, struct\nprint(os.getpid(), end='', flush=True)\n"
        "ending = b'DONE' + struct.pack('<ii8sqi', 24, 8, b'finished', 0, 0)\n"
        "for fd in range(3, 12):\n"
        "    if os.path.exists(f'/dev/fd/{fd}') and stat.S_ISFIFO(os.fstat(fd).st_mode):\n"
        "        os.write(fd, ending)\n"
        "while True: pass");
    const char *pid = sts_recording_get_output(run_in(session, &options));
    for (int i = 0; i < 3000 && read_state(pid) != 'T'; i++)
        g_usleep(10000);
    g_assert_cmpint(read_state(pid), ==, 'T');
}

static void test_scratch_folder_goes(void) {
    if (!has_landlock()) {
        g_test_skip("This kernel has no Landlock that guards truncation");
        return;
    }
    StsRunOptions options = sts_test_options(
        LIBC "os.chdir(os.environ['TMPDIR'])\nprint(os.getcwd(), end='')\n"
             "for _ in range(40):\n"
             "    libc.mkdir(b'd' * 200, 0o300), libc.chdir(b'd' * 200)\n" MAKE_NEW);
    options.has_scratch_folder = true;
    g_autoptr(StsRecording) recording = sts_test_run(&options, STS_ENDING_FINISHED, NULL);
    const char *folder = sts_recording_get_output(recording);
    sts_assert_contains(folder, "stridescope-");
    for (int i = 0; i < 3000 && g_file_test(folder, G_FILE_TEST_EXISTS); i++)
        g_usleep(10000);
    g_assert_false(g_file_test(folder, G_FILE_TEST_EXISTS));
}

void add_confinement_tests(void) {
    g_test_add_func("/confinement/routes", test_routes);
    g_test_add_func("/confinement/routes-without-landlock", test_routes_without_landlock);
    g_test_add_func("/confinement/endings", test_endings);
    g_test_add_func("/confinement/modules-beside-the-script", test_modules_beside_the_script);
    g_test_add_func("/confinement/false-ending", test_false_ending);
    g_test_add_func("/confinement/scratch-folder-goes", test_scratch_folder_goes);
}
