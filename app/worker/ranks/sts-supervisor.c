#include "app/worker/ranks/sts-supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/worker/ranks/sts-board.h"
#include "app/worker/ranks/sts-libraries.h"
#include "app/worker/sts-process.h"

#define WATCH_INTERVAL_US 5000
/* After a failure, for the others to reach a collective and say where they are. */
#define GRACE_US ((gint64)3 * G_USEC_PER_SEC)
#define EXIT_TROUBLE 2
#define SIGNAL_STATUS_BASE 128

static struct {
    StsBoard *board;
    char *folder; /* MPI's files, until every rank has opened them */
    GPid pids[STS_MAX_RANKS];
    gint64 deadline;
    bool has_reported;
} state;

static volatile sig_atomic_t interruption;

static G_GNUC_PRINTF(1, 2) void say(const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    (void)fprintf(stderr, "stridescope: %s\n", message);
}

static void prepare_child(void *run) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sts_direct_run_pass_fds(run);
}

GPid sts_supervisor_spawn(const StsDirectRun *run, char **environment, GError **error) {
    g_auto(GStrv) argv = sts_direct_run_dup_argv(run);
    GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | (run->rank <= 0 ? G_SPAWN_CHILD_INHERITS_STDIN : 0);
    GPid pid;
    return g_spawn_async(NULL, argv, environment, flags, prepare_child, (void *)run, &pid, error)
               ? pid
               : -1;
}

static void remove_folder(void) {
    if (state.folder != NULL)
        sts_folder_remove(state.folder);
    g_clear_pointer(&state.folder, g_free);
}

/* Ranks that use NCCL alone need no MPI, so its lack is theirs to report. */
static const StsMpiTable *open_host(void) {
    const StsMpiTable *mpi = state.board->n_ranks > 1 ? sts_libraries_get_mpi(NULL) : NULL;
    if (mpi == NULL)
        return NULL;
    state.folder = g_build_filename(access("/dev/shm", W_OK) == 0 ? "/dev/shm" : g_get_tmp_dir(),
                                    "stridescope-XXXXXX", NULL);
    const char *failure = g_mkdtemp(state.folder) != NULL
                              ? mpi->open_host(state.board->n_ranks, state.folder)
                              : g_strerror(errno);
    if (failure != NULL)
        g_strlcpy(state.board->host_failure, failure, sizeof state.board->host_failure);
    return failure == NULL ? mpi : NULL;
}

/* What torchrun sets. Nothing listens at the address; scripts only expect it to be there. */
static char **add_variables(char **environment, int rank, int n_ranks) {
    const struct {
        const char *name;
        int value;
    } numbers[] = {{"RANK", rank},
                   {"LOCAL_RANK", rank},
                   {"GROUP_RANK", 0},
                   {"WORLD_SIZE", n_ranks},
                   {"LOCAL_WORLD_SIZE", n_ranks}};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        g_autofree char *value = g_strdup_printf("%d", numbers[i].value);
        environment = g_environ_setenv(environment, numbers[i].name, value, TRUE);
    }
    environment = g_environ_setenv(environment, "MASTER_ADDR", "127.0.0.1", FALSE);
    return g_environ_setenv(environment, "MASTER_PORT", "29500", FALSE);
}

/* "train.stscope" gives "train.rank1.stscope". */
static int open_recording(const char *first, int rank) {
    bool has_suffix = g_str_has_suffix(first, STS_RECORDING_SUFFIX);
    int n_kept = (int)(strlen(first) - (has_suffix ? strlen(STS_RECORDING_SUFFIX) : 0));
    g_autofree char *path =
        g_strdup_printf("%.*s.rank%d" STS_RECORDING_SUFFIX, n_kept, first, rank);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        say(_("Cannot write “%s”: %s"), path, g_strerror(errno));
    return fd;
}

static bool start_rank(StsDirectRun run, int rank, const StsMpiTable *mpi) {
    bool has_own_file = run.recording_path != NULL && (rank > 0 || run.recording_fd < 0);
    if (rank > 0 || has_own_file) {
        run.recording_fd = has_own_file ? open_recording(run.recording_path, rank) : -1;
        run.omitted = 0;
    }
    if (has_own_file && run.recording_fd < 0)
        return false;
    run.rank = rank;
    run.recording_path = NULL;
    g_auto(GStrv) environment = g_get_environ();
    if (run.task_fd < 0)
        environment = add_variables(environment, rank, state.board->n_ranks);
    const char *failure = mpi != NULL ? mpi->prepare_rank(rank, &environment) : NULL;
    if (failure != NULL)
        g_strlcpy(state.board->host_failure, failure, sizeof state.board->host_failure);
    g_autoptr(GError) error = NULL;
    GPid pid = sts_supervisor_spawn(&run, environment, &error);
    state.pids[rank] = MAX(pid, 0);
    if (run.recording_fd >= 0)
        close(run.recording_fd);
    if (error != NULL)
        say(_("Cannot start rank %d: %s"), rank, error->message);
    return error == NULL;
}

static void report_first_failure(void) {
    int rank = state.board->first_failed;
    if (state.has_reported || rank < 0 || !state.board->ranks[rank].is_gone)
        return;
    state.has_reported = true;
    state.deadline = g_get_monotonic_time() + GRACE_US;
    if (state.board->n_ranks > 1 && interruption == 0)
        say(_("Rank %d failed (%s)."), rank, state.board->ranks[rank].failure);
}

static void see_out(int rank, int status) {
    StsBoard *board = state.board;
    state.pids[rank] = 0;
    board->ranks[rank].status =
        WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    g_autofree char *cause =
        WIFSIGNALED(status)
            ? g_strdup_printf(_("signal %d, %s"), WTERMSIG(status), g_strsignal(WTERMSIG(status)))
            : g_strdup_printf(_("exit status %d"), WEXITSTATUS(status));
    if (status != 0)
        sts_board_note_failure(board, rank, cause);
    sts_board_note_gone(board, rank);
    report_first_failure();
    /* A rank that records ends last, and the window may then end this process at once. */
    if (board->n_running <= 2 && board->ranks[0].is_gone)
        remove_folder();
    board->n_running--;
}

static void end_the_rest(void) {
    for (int rank = 0; rank < state.board->n_ranks; rank++) {
        if (state.pids[rank] == 0 || state.board->ranks[rank].is_gone)
            continue;
        if (state.has_reported && interruption == 0)
            say(_("Rank %d was still at work, and has been ended."), rank);
        sts_process_kill_tree(state.pids[rank]);
    }
    state.deadline = 0;
}

static bool has_no_use_for_folder(void) {
    bool have_all_joined = true;
    for (int rank = 0; rank < state.board->n_ranks; rank++)
        have_all_joined &= state.board->ranks[rank].has_joined;
    return have_all_joined;
}

static void watch(void) {
    for (bool has_passed_on = false; state.board->n_running > 0; g_usleep(WATCH_INTERVAL_US)) {
        for (int rank = 0, status; rank < state.board->n_ranks; rank++)
            if (state.pids[rank] > 0 && waitpid(state.pids[rank], &status, WNOHANG) > 0)
                see_out(rank, status);
        report_first_failure();
        if (has_no_use_for_folder())
            remove_folder();
        /* Ctrl+C reaches the ranks by itself. */
        for (int rank = 0; rank < state.board->n_ranks && !has_passed_on; rank++)
            if (interruption != 0 && interruption != SIGINT && state.pids[rank] > 0)
                kill(state.pids[rank], interruption);
        if (interruption != 0 && !has_passed_on)
            state.deadline = g_get_monotonic_time() + GRACE_US;
        has_passed_on = state.deadline != 0 && interruption != 0;
        if (state.deadline != 0 && g_get_monotonic_time() > state.deadline)
            end_the_rest();
    }
}

static void note_interruption(int number) { interruption = number; }

int sts_supervisor_main(const StsDirectRun *given) {
    StsDirectRun run = *given;
    if (run.board_fd < 0)
        run.board_fd = sts_board_create(run.options.n_ranks);
    state.board = run.board_fd >= 0 ? sts_board_map(run.board_fd) : NULL;
    if (state.board == NULL) {
        say(_("Cannot start rank %d: %s"), 0, g_strerror(errno));
        return EXIT_TROUBLE;
    }
    state.board->wants_previews = run.options.level == STS_LEVEL_INSPECT &&
                                  (run.recording_fd >= 0 || run.recording_path != NULL);
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        if (signal(signals[i], note_interruption) == SIG_IGN)
            (void)signal(signals[i], SIG_IGN);
    const StsMpiTable *mpi = open_host();
    bool has_started = true;
    for (int rank = 0; rank < run.options.n_ranks && has_started; rank++)
        has_started = start_rank(run, rank, mpi);
    if (has_started)
        watch();
    else
        end_the_rest();
    remove_folder();
    int culprit = state.board->first_failed;
    return !has_started        ? EXIT_TROUBLE
           : interruption != 0 ? SIGNAL_STATUS_BASE + interruption
           : culprit >= 0      ? MAX(state.board->ranks[culprit].status, EXIT_FAILURE)
                               : EXIT_SUCCESS;
}
