#include "app/worker/sts-python.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>

#include "app/core/sts-protocol.h"
#include "app/worker/ranks/sts-rank.h"
#include "app/worker/sts-devices.h"
#include "app/worker/sts-direct.h"
#include "app/worker/sts-failure.h"
#include "app/worker/sts-recorder.h"
#include "app/worker/sts-script.h"
#include "engine/record/sts-explained-crash.h"
#include "engine/record/sts-source.h"

#define EXIT_NOT_RECORDED 2
#define EXIT_NO_GPU 2

static struct {
    const StsDirectRun *run;
    char *text;
    StsEnding ending;
    int64_t n_output_bytes;
    bool has_late_error;
} state = {.ending = STS_ENDING_FINISHED};

static void record_output(PyObject *string) {
    if (state.n_output_bytes >= STS_OUTPUT_LIMIT)
        return;
    g_autofree char *text = sts_python_dup_text(string);
    size_t length = MIN(text ? strlen(text) : 0, (size_t)(STS_OUTPUT_LIMIT - state.n_output_bytes));
    sts_recorder_add_output(text, length);
    state.n_output_bytes += (int64_t)length;
    if (state.n_output_bytes >= STS_OUTPUT_LIMIT) {
        const char *notice = sts_output_get_cut_notice();
        sts_recorder_add_output(notice, strlen(notice));
    }
}

static PyObject *write_and_record(PyObject *write, PyObject *string) {
    PyObject *result = PyObject_CallOneArg(write, string);
    /* Python's own report of the exception is in the recording already. */
    if (result != NULL && state.ending == STS_ENDING_FINISHED)
        record_output(string);
    return result;
}

/* The stream stays the one that Python made, so the script still sees its terminal. */
static void copy_stream(const char *name) {
    static PyMethodDef definition = {"write", write_and_record, METH_O, NULL};
    PyObject *stream = PySys_GetObject(name);
    STS_OWNED *write = sts_python_get(stream, "write");
    STS_OWNED *wrapper = write != NULL ? PyCFunction_New(&definition, write) : NULL;
    if (wrapper == NULL || PyObject_SetAttrString(stream, "write", wrapper) != 0)
        PyErr_Clear();
}

static int notice_exception(const char *event, PyObject *args, void *user_data) {
    /* A late error of the GPU does not replace the one that ended the script. */
    bool is_second = state.has_late_error && state.ending != STS_ENDING_FINISHED;
    if (is_second || !g_str_equal(event, "sys.excepthook") || PyTuple_GET_SIZE(args) <= 2 ||
        !PyExceptionInstance_Check(PyTuple_GET_ITEM(args, 2)))
        return 0;
    sts_rank_note_exception(PyTuple_GET_ITEM(args, 2));
    if (state.run->recording_fd >= 0)
        state.ending = sts_failure_record(PyTuple_GET_ITEM(args, 2), state.text);
    return 0;
}

static PyObject *stop_recording(PyObject *self, PyObject *unused) {
    sts_recorder_finish();
    Py_RETURN_NONE;
}

static void end_recording(void) {
    StsWriter peers = {0};
    g_autofree char *other_failure = sts_rank_leave(&peers);
    sts_recorder_add_records(&peers);
    sts_writer_clear(&peers);
    if (state.run->omitted & STS_OMIT_ENDING)
        return;
    int failure = other_failure != NULL && state.ending == STS_ENDING_FINISHED
                      ? sts_recorder_end(STS_ENDING_CRASHED, STS_CRASH_IS_EXPLAINED, other_failure)
                      : sts_recorder_end(state.ending, 0, NULL);
    if (failure == 0)
        return;
    g_autofree char *message =
        g_strdup_printf(_("The recording could not be written: %s"), g_strerror(failure));
    g_printerr("stridescope: %s\n", message);
    _exit(EXIT_NOT_RECORDED);
}

/* Python leaves by several ways, and these two hooks are on all of them. Later ones run first. */
static void call_at_exit(PyMethodDef *early, void (*late)(void)) {
    STS_OWNED *module = PyImport_ImportModule("atexit");
    STS_OWNED *function = module != NULL ? PyCFunction_New(early, NULL) : NULL;
    sts_python_discard(function ? PyObject_CallMethod(module, "register", "O", function) : NULL);
    if (late != NULL)
        Py_AtExit(late);
}

static PyObject *hear_gpus(PyObject *self, PyObject *unused) {
    state.has_late_error = !sts_script_hear_gpus();
    if (state.has_late_error)
        PyErr_Print();
    Py_RETURN_NONE;
}

static void fail_for_late_error(void) {
    if (state.has_late_error)
        _exit(EXIT_FAILURE);
}

static void read_script(const char *path) {
    g_autofree char *bytes = NULL;
    gsize length;
    /* Python itself complains of a script that cannot be decoded, and a pipe is read only once. */
    if (state.text == NULL && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        g_file_get_contents(path, &bytes, &length, NULL))
        state.text = sts_source_decode(bytes, length, NULL);
}

/* The window and a script's parent know it by the name that they were given. */
static char *dup_script_path(void) {
    const char *script = state.run->script[0];
    bool is_untitled = state.run->text_fd >= 0 && g_str_equal(script, STS_UNTITLED_SCRIPT);
    return is_untitled ? g_strdup(script) : g_canonicalize_filename(script, NULL);
}

static void start_recording(void) {
    const StsDirectRun *run = state.run;
    g_autofree char *path = dup_script_path();
    if (state.text == NULL)
        state.text = g_strdup("");
    fcntl(run->recording_fd, F_SETFD, FD_CLOEXEC);
    sts_recorder_start(&(StsRecorderOptions){run->recording_fd, !(run->omitted & STS_OMIT_HEADER),
                                             path, state.text, run->options.level});
    if (!(run->omitted & STS_OMIT_OUTPUT)) {
        copy_stream("stdout");
        copy_stream("stderr");
    }
    static PyMethodDef stop = {"stop_recording", stop_recording, METH_NOARGS};
    call_at_exit(&stop, end_recording);
}

static char *read_text(int fd) {
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    if (file == NULL)
        _exit(EXIT_FAILURE);
    close(fd);
    return g_strdup(g_mapped_file_get_contents(file));
}

/* As under Python's own `spawn`, the script is read again under another name, so that its main
 * block stays shut, and then the task is called. Returns: (nullable): the exception. */
static PyObject *run_task(const char *path) {
    PyObject *main_module = PyImport_AddModule("__main__");
    PyModule_AddStringConstant(main_module, "__name__", "__mp_main__");
    PyDict_SetItemString(PyImport_GetModuleDict(), "__mp_main__", main_module);
    PyObject *exception = sts_script_run(path, state.text != NULL ? state.text : "");
    if (exception != NULL)
        return exception;
    STS_OWNED *shell = PyImport_ImportModule("torch.multiprocessing._task");
    STS_OWNED *result = shell != NULL ? PyObject_CallMethod(shell, "perform", "ii",
                                                            state.run->task_fd, state.run->rank)
                                      : NULL;
    return sts_script_take_exception();
}

/* Python's own hook would quote the lines of the file, and so a notebook's JSON. */
static G_NORETURN void run_text(void) {
    STS_OWNED *traceback = PyImport_ImportModule("traceback");
    STS_OWNED *print = sts_python_get(traceback, "print_exception");
    if (print != NULL)
        PySys_SetObject("excepthook", print);
    g_autofree char *path = dup_script_path();
    sts_script_exit(state.run->task_fd >= 0 ? run_task(path) : sts_script_run(path, state.text));
}

static void leave_unrecorded(void) { g_free(sts_rank_leave(NULL)); }

static bool prepare_devices(void) {
    StsRunOptions options = state.run->options;
    options.text = state.text;
    g_autofree char *obstacle = sts_devices_prepare(&options, false, state.run->recording_fd >= 0);
    g_autofree char *message = obstacle != NULL ? sts_describe_missing_gpu(obstacle) : NULL;
    if (message != NULL)
        (void)fprintf(stderr, "stridescope: %s\n", message);
    return message == NULL;
}

int sts_direct_main(const StsDirectRun *run) {
    state.run = run;
    state.text = run->text_fd >= 0 ? read_text(run->text_fd) : NULL;
    read_script(run->script[0]);
    if (!prepare_devices())
        return EXIT_NO_GPU;
    sts_python_start(run->script);
    sts_python_extend_path(run->script[0], run->options.import_paths);
    Py_AtExit(fail_for_late_error);
    if (run->recording_fd >= 0)
        start_recording();
    else
        Py_AtExit(leave_unrecorded);
    sts_rank_start(run, state.text);
    if (run->recording_fd >= 0 || run->rank >= 0)
        PySys_AddAuditHook(notice_exception, NULL);
    static PyMethodDef hear = {"hear_gpus", hear_gpus, METH_NOARGS};
    call_at_exit(&hear, NULL);
    if (run->text_fd >= 0 || run->task_fd >= 0)
        run_text();
    return Py_RunMain();
}
