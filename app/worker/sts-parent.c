#include "app/worker/sts-python.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "app/worker/sts-child.h"
#include "app/worker/sts-parent.h"
#include "app/worker/sts-preload.h"
#include "app/worker/sts-process.h"

#define WATCH_INTERVAL_MS 20
/* For a script that is out of time to record where it is. One long op does not get to. */
#define LAST_WORDS_MS 1000
/* Preloading waits this long after a run, and longer for the first, which it must not delay. */
#define IDLE_MS 150
#define FIRST_IDLE_MS 1500
/* The interpreter, NumPy and an answer on its way are not the script's doing. */
#define RESIDENT_ALLOWANCE (INT64_C(384) << 20)

typedef struct {
    uint32_t number;
    pid_t pid;
    int64_t memory_limit; /* 0 for a free run */
    gint64 deadline;      /* monotonic; 0 for none */
    bool is_resting, script_has_ended;
    StsExitCause cause;
    char *scratch_folder;
} Child;

static struct {
    GArray *children;
    int signals; /* readable when a child has exited */
    bool has_run, can_preload;
} state;

static Child *get_child(guint position) { return &g_array_index(state.children, Child, position); }

static void report_exit(uint32_t number, StsExitCause cause, int status) {
    StsExit report = {number, cause, status};
    send(STS_CONTROL_FD, &report, sizeof report, MSG_NOSIGNAL);
}

static void set_deadline(Child *child, int time_limit_ms) {
    child->deadline =
        time_limit_ms > 0 ? g_get_monotonic_time() + time_limit_ms * G_TIME_SPAN_MILLISECOND : 0;
}

/* What a script leaves running when it ends is its own affair, as it is under `python`. */
static void kill_child(Child *child, StsExitCause cause) {
    child->cause = cause;
    child->deadline = child->memory_limit = 0;
    if (child->script_has_ended)
        kill(child->pid, SIGKILL);
    else
        sts_process_kill_tree(child->pid);
}

static void forget_child(guint position) {
    Child *child = get_child(position);
    if (child->scratch_folder != NULL)
        sts_folder_remove(child->scratch_folder);
    g_free(child->scratch_folder);
    g_array_remove_index_fast(state.children, position);
}

static G_NORETURN void become_child(pid_t parent, const int *fds, const char *scratch_folder) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    close(STS_CONTROL_FD);
    close(state.signals);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    PyOS_AfterFork_Child();
    sts_child_run(fds, scratch_folder);
}

static void start_child(const StsOrder *order, const int *fds) {
    Child child = {order->child, .memory_limit = order->memory_limit};
    if (order->has_scratch_folder)
        child.scratch_folder = g_dir_make_tmp("stridescope-XXXXXX", NULL);
    set_deadline(&child, order->time_limit_ms);
    pid_t parent = getpid();
    PyOS_BeforeFork();
    child.pid = fork();
    int fork_errno = errno;
    if (child.pid == 0)
        become_child(parent, fds, child.scratch_folder);
    PyOS_AfterFork_Parent();
    for (int i = 0; i < STS_N_FDS; i++)
        close(fds[i]);
    g_array_append_val(state.children, child);
    state.has_run = true;
    if (child.pid < 0) {
        report_exit(child.number, STS_EXIT_NOT_STARTED, fork_errno);
        forget_child(state.children->len - 1);
    }
}

static void obey(const StsOrder *order, Child *child) {
    child->is_resting = order->kind == STS_ORDER_REST;
    child->script_has_ended |= child->is_resting;
    /* At rest it has no deadline, and its script could have written its own ending and gone on. */
    if (child->memory_limit != 0)
        kill(child->pid, child->is_resting ? SIGSTOP : SIGCONT);
    if (order->kind == STS_ORDER_KILL)
        kill_child(child, STS_EXIT_BY_ITSELF);
    else
        set_deadline(child, order->time_limit_ms);
}

static bool take_order(void) {
    StsOrder order;
    int fds[STS_N_FDS];
    if (!sts_order_receive(STS_CONTROL_FD, &order, fds))
        return false;
    if (order.kind == STS_ORDER_START)
        start_child(&order, fds);
    for (guint i = 0; order.kind != STS_ORDER_START && i < state.children->len; i++)
        if (get_child(i)->number == order.child)
            obey(&order, get_child(i));
    return true;
}

static void reap_children(void) {
    struct signalfd_siginfo notice;
    while (read(state.signals, &notice, sizeof notice) > 0)
        continue;
    for (guint i = state.children->len; i > 0; i--) {
        const Child *child = get_child(i - 1);
        int status;
        if (waitpid(child->pid, &status, WNOHANG) != child->pid)
            continue;
        /* A crash would leave the programs that it started with nobody to stop them. */
        if (!child->script_has_ended && WIFSIGNALED(status))
            kill(-child->pid, SIGKILL);
        report_exit(child->number, child->cause, status);
        forget_child(i - 1);
    }
}

static void call_time(Child *child) {
    if (child->script_has_ended || child->cause == STS_EXIT_OUT_OF_TIME) {
        kill_child(child, STS_EXIT_OUT_OF_TIME);
        return;
    }
    child->cause = STS_EXIT_OUT_OF_TIME;
    set_deadline(child, LAST_WORDS_MS);
    kill(child->pid, STS_SIGNAL_OUT_OF_TIME);
}

static void enforce_bounds(void) {
    for (guint i = 0; i < state.children->len; i++) {
        Child *child = get_child(i);
        if (child->deadline != 0 && g_get_monotonic_time() > child->deadline)
            call_time(child);
        else if (child->memory_limit != 0 && sts_process_get_resident_bytes(child->pid) >
                                                 child->memory_limit + RESIDENT_ALLOWANCE)
            kill_child(child, STS_EXIT_OUT_OF_MEMORY);
    }
}

static bool is_idle(void) {
    for (guint i = 0; i < state.children->len; i++)
        if (!get_child(i)->is_resting)
            return false;
    return true;
}

static int choose_timeout(bool was_preloading) {
    if (!is_idle())
        return WATCH_INTERVAL_MS;
    if (state.can_preload)
        return was_preloading ? 0 : state.has_run ? IDLE_MS : FIRST_IDLE_MS;
    return -1;
}

static void serve(void) {
    struct pollfd sources[] = {{STS_CONTROL_FD, POLLIN}, {state.signals, POLLIN}};
    for (bool is_preloading = false;;) {
        int n_ready = poll(sources, G_N_ELEMENTS(sources), choose_timeout(is_preloading));
        is_preloading = n_ready == 0 && state.can_preload && is_idle();
        if (is_preloading)
            state.can_preload = sts_preload_next();
        if (n_ready > 0 && sources[0].revents != 0 && !take_order())
            return;
        if (n_ready > 0 && sources[1].revents != 0)
            reap_children();
        enforce_bounds();
    }
}

int sts_parent_main(void) {
    /* Ctrl+C in the terminal is for the program, whose hanging up then ends everything here. */
    setsid();
    sigset_t exits;
    sigemptyset(&exits);
    sigaddset(&exits, SIGCHLD);
    sigprocmask(SIG_BLOCK, &exits, NULL);
    state.signals = signalfd(-1, &exits, SFD_NONBLOCK | SFD_CLOEXEC);
    state.children = g_array_new(FALSE, FALSE, sizeof(Child));
    state.can_preload = true;
    sts_python_start(NULL);
    sts_preload_start();
    serve();
    while (state.children->len > 0) {
        kill_child(get_child(0), STS_EXIT_BY_ITSELF);
        waitpid(get_child(0)->pid, NULL, 0);
        forget_child(0);
    }
    return EXIT_SUCCESS;
}
