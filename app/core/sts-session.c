#include "app/core/sts-session.h"

#include "app/core/engines/sts-outside-run.h"
#include "app/core/sts-file-values.h"
#include "engine/formats/sts-open.h"
#include "engine/formats/sts-replace.h"
#include "engine/record/sts-reader.h"

#define PROGRESS_INTERVAL_MS 100
#define PROGRESS_STEPS 10000

struct _StsSession {
    GObject parent_instance;
    StsLauncher *launcher;
    /* At most one is set, and neither while an opened recording is the current one. */
    StsRun *run;
    StsOutsideRun *outside_run;
    StsRunMode mode;
    StsRecording *recording;
    StsValues *values;
    GCancellable *opening; /* cancelled when something else becomes current first */
    double open_progress;
};

G_DEFINE_FINAL_TYPE(StsSession, sts_session, G_TYPE_OBJECT)

enum { STARTED, GREW, FINISHED, VALUES_ARRIVED, N_SIGNALS };
static guint signals[N_SIGNALS];

enum { PROP_RUNNING = 1, PROP_OPEN_PROGRESS };
static GParamSpec *running_property, *open_progress_property;

static void on_grew(GObject *object) { g_signal_emit(object, signals[GREW], 0); }

static void on_finished(GObject *object) {
    g_autoptr(StsSession) self = g_object_ref(STS_SESSION(object));
    StsRecording *whole =
        self->outside_run ? sts_outside_run_get_recording(self->outside_run) : NULL;
    if (whole != NULL && whole != self->recording) {
        sts_recording_unref(self->recording);
        sts_values_unref(self->values);
        self->recording = sts_recording_ref(whole);
        self->values = sts_values_new(whole);
    }
    g_object_notify_by_pspec(object, running_property);
    /* A handler of that may have started the next run. */
    if (!sts_session_is_running(self))
        g_signal_emit(self, signals[FINISHED], 0);
}

static void cancel_opening(StsSession *self) {
    g_cancellable_cancel(self->opening);
    g_clear_object(&self->opening);
}

static void clear_current(StsSession *self) {
    cancel_opening(self);
    g_clear_pointer(&self->run, sts_run_free);
    g_clear_pointer(&self->outside_run, sts_outside_run_free);
    g_clear_pointer(&self->values, sts_values_unref);
    g_clear_pointer(&self->recording, sts_recording_unref);
}

static void announce_start(StsSession *self, gboolean was_running) {
    if (was_running != sts_session_is_running(self))
        g_object_notify_by_pspec(G_OBJECT(self), running_property);
    g_signal_emit(self, signals[STARTED], 0);
}

void sts_session_run(StsSession *self, const StsRunOptions *options) {
    static const StsRunCallbacks callbacks = {on_grew, on_finished};
    g_return_if_fail(STS_IS_SESSION(self) && options->text != NULL);
    gboolean was_running = sts_session_is_running(self);
    /* The text may be that of the current recording. */
    g_autoptr(StsRecording) previous = g_steal_pointer(&self->recording);
    clear_current(self);
    self->mode = options->mode;
    if (options->outside != NULL && options->mode == STS_RUN_FREE) {
        self->outside_run = sts_outside_run_new(options, &callbacks, G_OBJECT(self));
        self->recording = sts_recording_ref(sts_outside_run_get_recording(self->outside_run));
        self->values = sts_values_new(self->recording);
    } else {
        self->run = sts_run_new(self->launcher, options, &callbacks, G_OBJECT(self));
        self->recording = sts_recording_ref(sts_run_get_recording(self->run));
        self->values = sts_values_ref(sts_run_get_values(self->run));
    }
    announce_start(self, was_running);
}

void sts_session_stop(StsSession *self) {
    if (self->run != NULL)
        sts_run_stop(self->run);
    else if (self->outside_run != NULL)
        sts_outside_run_stop(self->outside_run);
}

gboolean sts_session_is_running(StsSession *self) {
    if (self->outside_run != NULL)
        return !sts_outside_run_is_finished(self->outside_run);
    return self->run != NULL && !sts_run_is_finished(self->run);
}

StsLauncher *sts_session_get_launcher(StsSession *self) { return self->launcher; }
StsRunMode sts_session_get_mode(StsSession *self) { return self->mode; }
StsRecording *sts_session_get_recording(StsSession *self) { return self->recording; }
StsValues *sts_session_get_values(StsSession *self) { return self->values; }

/* Shared with the thread that reads. */
typedef struct {
    GFile *file;
    GCancellable *superseded, *cancelled;
    int progress; /* atomic, up to PROGRESS_STEPS */
    GSource *ticker;
    StsSession *session; /* for the ticker alone, which stops before the session can die */
} Opening;

static void opening_free(void *data) {
    Opening *opening = data;
    g_object_unref(opening->file);
    g_object_unref(opening->superseded);
    g_clear_object(&opening->cancelled);
    g_source_unref(opening->ticker);
    g_free(opening);
}

static bool note_progress(double fraction, void *data) {
    Opening *opening = data;
    g_atomic_int_set(&opening->progress, (int)(fraction * PROGRESS_STEPS));
    return !g_cancellable_is_cancelled(opening->superseded) &&
           !g_cancellable_is_cancelled(opening->cancelled);
}

static StsRecording *read_remote(GFile *file, GCancellable *cancellable, GError **error) {
    g_autoptr(GBytes) bytes = g_file_load_bytes(file, cancellable, NULL, error);
    if (bytes == NULL)
        return NULL;
    return sts_recording_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

static void read_in_thread(GTask *task, void *source, void *data, GCancellable *cancellable) {
    Opening *opening = data;
    GError *error = NULL;
    const char *path = g_file_peek_path(opening->file);
    StsRecording *recording =
        path != NULL ? sts_formats_open(path, &(StsOpenOptions){note_progress, opening}, &error)
                     : read_remote(opening->file, cancellable, &error);
    if (error != NULL && error->domain == G_FILE_ERROR) {
        error->domain = G_IO_ERROR;
        error->code = g_io_error_from_file_error(error->code);
    }
    if (recording != NULL)
        g_task_return_pointer(task, recording, (GDestroyNotify)sts_recording_unref);
    else
        g_task_return_error(task, error);
}

static void set_open_progress(StsSession *self, double fraction) {
    if (self->open_progress == fraction)
        return;
    self->open_progress = fraction;
    g_object_notify_by_pspec(G_OBJECT(self), open_progress_property);
}

double sts_session_get_open_progress(StsSession *self) { return self->open_progress; }

static gboolean on_tick(void *data) {
    Opening *opening = data;
    StsSession *self = opening->session;
    if (self->opening == opening->superseded)
        set_open_progress(self, (double)g_atomic_int_get(&opening->progress) / PROGRESS_STEPS);
    return G_SOURCE_CONTINUE;
}

static void on_read(GObject *source, GAsyncResult *result, void *user_data) {
    g_autoptr(GTask) task = user_data;
    StsSession *self = g_task_get_source_object(task);
    g_autoptr(GError) error = NULL;
    g_autoptr(StsRecording) recording = g_task_propagate_pointer(G_TASK(result), &error);
    g_source_destroy(((Opening *)g_task_get_task_data(G_TASK(result)))->ticker);
    if (g_task_return_error_if_cancelled(task))
        return;
    if (recording == NULL) {
        g_task_return_error(task, g_steal_pointer(&error));
        return;
    }
    gboolean was_running = sts_session_is_running(self);
    clear_current(self);
    self->recording = sts_recording_ref(recording);
    self->values = sts_file_values_new(recording, G_OBJECT(self));
    announce_start(self, was_running);
    if (self->recording == recording)
        g_signal_emit(self, signals[FINISHED], 0);
    g_task_return_boolean(task, TRUE);
}

void sts_session_open_async(StsSession *self, GFile *file, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer user_data) {
    cancel_opening(self);
    self->opening = g_cancellable_new();
    GTask *task = g_task_new(self, cancellable, callback, user_data);
    g_autoptr(GTask) reading = g_task_new(NULL, self->opening, on_read, task);
    Opening *opening = g_new0(Opening, 1);
    opening->file = g_object_ref(file);
    opening->superseded = g_object_ref(self->opening);
    g_set_object(&opening->cancelled, cancellable);
    opening->ticker = g_timeout_source_new(PROGRESS_INTERVAL_MS);
    opening->session = self;
    g_source_set_callback(opening->ticker, on_tick, opening, NULL);
    g_source_attach(opening->ticker, g_task_get_context(task));
    g_task_set_task_data(reading, opening, opening_free);
    set_open_progress(self, 0);
    g_task_run_in_thread(reading, read_in_thread);
}

gboolean sts_session_open_finish(StsSession *self, GAsyncResult *result, GError **error) {
    return g_task_propagate_boolean(G_TASK(result), error);
}

typedef struct {
    GFile *file;
    StsRecording *recording;
    GBytes *bytes; /* (nullable): taken at once from a recording that is still growing */
} Saving;

static void saving_free(void *data) {
    Saving *saving = data;
    g_object_unref(saving->file);
    sts_recording_unref(saving->recording);
    g_bytes_unref(saving->bytes);
    g_free(saving);
}

static void write_in_thread(GTask *task, void *source, void *data, GCancellable *cancellable) {
    Saving *saving = data;
    if (saving->bytes == NULL)
        saving->bytes = sts_recording_serialize(saving->recording);
    gsize length;
    const char *bytes = g_bytes_get_data(saving->bytes, &length);
    /* If the disk fills, GIO puts what it has written in the place of the old file. */
    const char *path = g_file_peek_path(saving->file);
    GError *error = NULL;
    if (path != NULL && g_file_is_native(saving->file)
            ? sts_replace_with_bytes(path, saving->bytes, &error)
            : g_file_replace_contents(saving->file, bytes, length, NULL, FALSE, G_FILE_CREATE_NONE,
                                      NULL, cancellable, &error))
        g_task_return_boolean(task, TRUE);
    else
        g_task_return_error(task, error);
}

void sts_session_save_async(StsSession *self, StsRecording *recording, GFile *file,
                            GCancellable *cancellable, GAsyncReadyCallback callback,
                            gpointer user_data) {
    Saving *saving = g_new0(Saving, 1);
    saving->file = g_object_ref(file);
    saving->recording = sts_recording_ref(recording);
    if (sts_recording_get_ending(recording) == STS_ENDING_NONE)
        saving->bytes = sts_recording_serialize(recording);
    g_autoptr(GTask) task = g_task_new(self, cancellable, callback, user_data);
    g_task_set_task_data(task, saving, saving_free);
    g_task_run_in_thread(task, write_in_thread);
}

gboolean sts_session_save_finish(StsSession *self, GAsyncResult *result, GError **error) {
    return g_task_propagate_boolean(G_TASK(result), error);
}

static void sts_session_get_property(GObject *object, guint id, GValue *value, GParamSpec *pspec) {
    if (id == PROP_RUNNING)
        g_value_set_boolean(value, sts_session_is_running(STS_SESSION(object)));
    else if (id == PROP_OPEN_PROGRESS)
        g_value_set_double(value, STS_SESSION(object)->open_progress);
    else
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, pspec);
}

static void sts_session_dispose(GObject *object) {
    clear_current(STS_SESSION(object));
    G_OBJECT_CLASS(sts_session_parent_class)->dispose(object);
}

static void sts_session_finalize(GObject *object) {
    sts_launcher_unref(STS_SESSION(object)->launcher);
    G_OBJECT_CLASS(sts_session_parent_class)->finalize(object);
}

static void sts_session_class_init(StsSessionClass *klass) {
    static const char *const names[N_SIGNALS] = {"started", "grew", "finished", "values-arrived"};
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->get_property = sts_session_get_property;
    object_class->dispose = sts_session_dispose;
    object_class->finalize = sts_session_finalize;
    running_property = g_param_spec_boolean("running", NULL, NULL, FALSE,
                                            G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
    g_object_class_install_property(object_class, PROP_RUNNING, running_property);
    open_progress_property = g_param_spec_double("open-progress", NULL, NULL, 0, 1, 0,
                                                 G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
    g_object_class_install_property(object_class, PROP_OPEN_PROGRESS, open_progress_property);
    for (int i = 0; i < N_SIGNALS; i++)
        signals[i] = g_signal_new(names[i], STS_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 0);
}

static void sts_session_init(StsSession *self) {
    g_autoptr(GMainContext) context = g_main_context_ref_thread_default();
    self->launcher = sts_launcher_new(context);
}

StsSession *sts_session_new(void) { return g_object_new(STS_TYPE_SESSION, NULL); }
