#include "app/worker/sts-python.h"

#include <glib/gi18n-lib.h>
#include <sys/prctl.h>

#include "app/worker/ranks/sts-rank.h"
#include "app/worker/sts-answers.h"
#include "app/worker/sts-child.h"
#include "app/worker/sts-confine.h"
#include "app/worker/sts-devices.h"
#include "app/worker/sts-failure.h"
#include "app/worker/sts-plotting.h"
#include "app/worker/sts-preload.h"
#include "app/worker/sts-recorder.h"
#include "app/worker/sts-refusals.h"
#include "app/worker/sts-sampler.h"
#include "app/worker/sts-script.h"
#include "app/worker/sts-seeds.h"
#include "app/worker/sts-sites.h"

static StsRequest request;
static int questions_fd;

static bool is_confined(void) { return sts_request_is_confined(&request); }

static G_NORETURN void end_run(StsEnding ending, const char *detail) {
    sts_recorder_stop();
    int64_t limit = ending == STS_ENDING_MEMORY_BOUND ? request.options.memory_limit : 0;
    sts_recorder_end(ending, limit, detail);
    sts_devices_release_caches();
    sts_answers_serve_forever(questions_fd);
}

/* The script gets no exception to catch: it would go on to results that a free run has not. */
static G_NORETURN void end_here(StsEnding ending, const char *detail, StsErrorRecord error) {
    StsSiteStack stack;
    sts_stack_capture(&stack, 1);
    error.span = sts_stack_get_site(&stack)->span;
    sts_recorder_add_error(&error);
    end_run(ending, detail);
}

static void refuse(const char *detail, const char *event) {
    end_here(STS_ENDING_REFUSED, detail, (StsErrorRecord){"PermissionError", event});
}

static void meet_memory_bound(const GError *error) {
    end_here(STS_ENDING_MEMORY_BOUND, NULL,
             (StsErrorRecord){sts_error_code_exception(error->code), error->message,
                              .code = sts_error_code_name(error->code),
                              .facts = *sts_error_get_facts(error)});
}

/* The parent reports the ending, as it does when it has to kill. */
static PyObject *on_out_of_time(PyObject *self, PyObject *args) {
    StsSiteStack stack;
    sts_stack_capture(&stack, 1);
    if (stack.depth > 0)
        sts_recorder_add_error(&(StsErrorRecord){"TimeoutError", _("the run was out of time here"),
                                                 .span = sts_stack_get_site(&stack)->span});
    _exit(EXIT_FAILURE);
}

/* Python calls its handlers between instructions, where the script's frames can be read. */
static void listen_for_time(void) {
    static PyMethodDef definition = {"on_out_of_time", on_out_of_time, METH_VARARGS};
    STS_OWNED *module = PyImport_ImportModule("_signal");
    STS_OWNED *handler = module != NULL ? PyCFunction_New(&definition, NULL) : NULL;
    if (handler != NULL)
        Py_XDECREF(PyObject_CallMethod(module, "signal", "iO", STS_SIGNAL_OUT_OF_TIME, handler));
    PyErr_Clear();
}

static void end_after_repeats(void) { end_run(STS_ENDING_FINISHED, NULL); }

static void pause_if_asked(void) { sts_answers_serve_until_needed(questions_fd); }

static void read_request(int fd) {
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    if (file == NULL)
        _exit(EXIT_FAILURE);
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    sts_request_init_from_bytes(&request, bytes);
    close(fd);
}

/* From here on any import can run a file of the user's, such as a random.py beside the script. */
static void open_users_folders(void) {
    const StsRunOptions *options = &request.options;
    sts_python_extend_path(g_path_is_absolute(options->path) ? options->path : NULL,
                           options->import_paths);
    sts_preload_unshadow();
    /* The folder may be gone, and then the script runs where it can. */
    if (chdir(options->working_folder) != 0)
        errno = 0;
}

/* Returns: (transfer full) (nullable): why the script cannot have its device. */
static char *prepare_engine(void) {
    const StsRunOptions *options = &request.options;
    char *obstacle = sts_devices_prepare(options, is_confined(), true);
    sts_seeds_apply(request.seed, options->mode == STS_RUN_LIVE || options->is_compared);
    if (options->is_compared)
        sts_sampler_start();
    return obstacle;
}

static void adapt_to_confinement(const char *scratch_folder, bool can_write) {
    PySys_SetObject("dont_write_bytecode", Py_True);
    if (scratch_folder != NULL)
        sts_python_set_variable("TMPDIR", scratch_folder);
    sts_plotting_confine();
    sts_allocator_set_limit(request.options.memory_limit);
    if (!request.is_replay)
        listen_for_time();
    sts_refusals_start(can_write, scratch_folder, refuse);
}

/* Some exceptions of a confined run come from its confinement. */
static StsEnding blame(PyObject *exception, StsEnding ending) {
    StsErrorCode code;
    StsErrorFacts facts;
    if (!is_confined())
        return ending;
    if (PyErr_GivenExceptionMatches(exception, PyExc_MemoryError) ||
        (sts_binding_get_error(exception, &code, &facts) && code == STS_ERROR_MEMORY_BOUND))
        return STS_ENDING_MEMORY_BOUND;
    if (PyErr_GivenExceptionMatches(exception, PyExc_PermissionError) &&
        sts_python_get_int(exception, "errno") == EPERM)
        return STS_ENDING_REFUSED;
    return ending;
}

static void pass_arguments(void) {
    for (const char *const *word = request.options.arguments; *word != NULL; word++) {
        STS_OWNED *argument = PyUnicode_DecodeFSDefault(*word);
        if (argument == NULL || PyList_Append(PySys_GetObject("argv"), argument) != 0)
            PyErr_Clear();
    }
}

static StsEnding run_script(void) {
    pass_arguments();
    pid_t own_pid = getpid();
    /* Held to the end, since its frames keep the tensors that the failed step was given. */
    PyObject *exception = sts_script_run(request.options.path, request.options.text);
    if (getpid() != own_pid)
        sts_script_exit(exception);
    StsEnding ending = STS_ENDING_FINISHED;
    if (exception != NULL && !sts_script_is_clean_exit(exception))
        ending = blame(exception, sts_failure_record(exception, request.options.text));
    sts_script_wind_down();
    sts_recorder_finish();
    if (!is_confined()) {
        /* This closes, and so completes, the files that the script left open. */
        Py_XDECREF(exception);
        Py_FinalizeEx();
    }
    fflush(NULL);
    return ending;
}

/* How a worker of its own would be told to run the same, into the same recording. */
static StsDirectRun describe_run(void) {
    g_autoptr(GStrvBuilder) script = g_strv_builder_new();
    g_strv_builder_add(script, request.options.path);
    g_strv_builder_addv(script, (const char **)request.options.arguments);
    StsDirectRun run = STS_DIRECT_RUN_INIT;
    run.options = request.options;
    run.script = g_strv_builder_end(script);
    run.omitted = STS_OMIT_HEADER | STS_OMIT_OUTPUT;
    return run;
}

static G_NORETURN void become_supervisor(int records_fd) {
    StsDirectRun run = describe_run();
    run.recording_fd = records_fd;
    run.text_fd = sts_lend_bytes(request.options.text, strlen(request.options.text) + 1);
    sts_direct_run_pass_fds(&run);
    char **argv = sts_direct_run_dup_argv(&run);
    if (chdir(request.options.working_folder) != 0)
        errno = 0;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    execv(argv[0], argv);
    perror(argv[0]);
    _exit(EXIT_FAILURE);
}

void sts_child_run(const int fds[STS_N_FDS], const char *scratch_folder) {
    dup2(fds[STS_FD_OUTPUT], STDOUT_FILENO);
    dup2(fds[STS_FD_OUTPUT], STDERR_FILENO);
    close(fds[STS_FD_OUTPUT]);
    questions_fd = fds[STS_FD_QUESTIONS];
    read_request(fds[STS_FD_REQUEST]);
    if (request.options.n_ranks > 1 && !is_confined() && request.options.repeat.n_steps == 0)
        become_supervisor(fds[STS_FD_RECORDS]);
    GError *not_confined = NULL;
    gboolean can_write = FALSE;
    if (!is_confined() || sts_confine(scratch_folder, &can_write, &not_confined))
        open_users_folders();
    const char *obstacle = prepare_engine();
    StsDirectRun run = describe_run();
    sts_rank_start(&run, request.options.text);
    sts_recorder_start(&(StsRecorderOptions){
        .fd = request.is_replay ? -1 : fds[STS_FD_RECORDS],
        .path = request.options.path,
        .text = request.options.text,
        .level = request.options.level,
        .repeat = request.options.repeat,
        .on_call = is_confined() ? sts_refusals_check_call : NULL,
        .on_version = request.is_replay ? pause_if_asked : NULL,
        .on_memory_bound = meet_memory_bound,
        .on_repeated = end_after_repeats,
    });
    if (not_confined != NULL)
        end_run(STS_ENDING_NOT_CONFINED, not_confined->message);
    if (obstacle != NULL)
        end_run(STS_ENDING_NO_GPU, obstacle);
    if (is_confined())
        adapt_to_confinement(scratch_folder, can_write);
    else /* Whatever it starts stays below it, where Stop finds it. */
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    end_run(run_script(), NULL);
}
