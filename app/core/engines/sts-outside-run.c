#include "app/core/engines/sts-outside-run.h"

#include <glib/gi18n-lib.h>

#include "app/core/remote/sts-link.h"
#include "app/recorder/sts-attachments.h"
#include "engine/record/sts-explained-crash.h"
#include "engine/record/sts-reader.h"
#include "engine/record/sts-writer.h"

#define TICK_MS 50
#define KEPT_ERROR_BYTES 2048
#define MAX_RECORDING_BYTES (INT64_C(2) << 30)

struct StsOutsideRun {
    StsLink *link;         /* NULL once the far side has ended */
    GCancellable *joining; /* from then until it finishes */
    StsReader *reader;
    StsRecording *joined; /* set when it finishes */
    GString *opening;     /* the far stream, until its own copy of the script has gone by */
    GString *errors;
    GError *damage;
    GSource *tick;
    int64_t size_at_last_tick;
    bool is_stridescope;
    const StsRunCallbacks *callbacks;
    GObject *listener;
};

char *sts_outside_dup_name(const StsOutside *place) {
    if (place->host == NULL)
        return g_strdup(_("Your PyTorch"));
    /* Translators: the first %s is "PyTorch" or "Stridescope", the second the name of a machine. */
    return g_strdup_printf(_("%s on %s"), place->uses_stridescope ? "Stridescope" : "PyTorch",
                           place->host);
}

StsRecording *sts_outside_run_get_recording(const StsOutsideRun *self) {
    return self->joined != NULL ? self->joined : sts_reader_get_recording(self->reader);
}

bool sts_outside_run_is_finished(const StsOutsideRun *self) { return self->joined != NULL; }

static void feed(StsOutsideRun *self, const char *bytes, size_t length) {
    if (self->damage == NULL)
        sts_reader_feed(self->reader, bytes, length, &self->damage);
}

/* Our own header and script stand in for those of the far stream. */
static void skip_opening(StsOutsideRun *self) {
    GString *text = self->opening;
    while (text->len >= STS_FORMAT_HEADER_BYTES + STS_RECORD_HEADER_BYTES) {
        const char *record = text->str + STS_FORMAT_HEADER_BYTES;
        guint32 length;
        memcpy(&length, record + 4, sizeof length);
        size_t size = STS_RECORD_HEADER_BYTES + (size_t)GUINT32_FROM_LE(length);
        if (text->len - STS_FORMAT_HEADER_BYTES < size)
            return;
        if (memcmp(record, "SRCE", 4) == 0) {
            feed(self, record + size, text->len - STS_FORMAT_HEADER_BYTES - size);
            g_string_free(g_steal_pointer(&self->opening), TRUE);
            return;
        }
        feed(self, record, size);
        g_string_erase(text, STS_FORMAT_HEADER_BYTES, (gssize)size);
    }
}

static void on_part(const char *name, const char *bytes, size_t length, void *data) {
    StsOutsideRun *self = data;
    if (self->opening == NULL) {
        feed(self, bytes, length);
        return;
    }
    g_string_append_len(self->opening, bytes, (gssize)length);
    skip_opening(self);
}

/* The recording has what Python printed. This is for what it could not: the last words of a crash.
 */
static void on_output(int stream, const char *bytes, size_t length, void *data) {
    GString *errors = ((StsOutsideRun *)data)->errors;
    if (stream == 2)
        g_string_append_len(errors, bytes, (gssize)length);
    if (errors->len > KEPT_ERROR_BYTES)
        g_string_erase(errors, 0, (gssize)(errors->len - KEPT_ERROR_BYTES));
}

/* @ending counts only if the far side has not written one. @sentences: (nullable) */
static void conclude(StsOutsideRun *self, StsEnding ending, const char *sentences) {
    StsRecording *recording = sts_outside_run_get_recording(self);
    g_clear_pointer(&self->link, sts_link_free);
    sts_source_clear(&self->tick);
    if (sts_recording_get_ending(recording) == STS_ENDING_NONE) {
        StsWriter record = {0};
        sts_writer_add_ending(&record, sts_ending_name(ending),
                              sentences != NULL ? STS_CRASH_IS_EXPLAINED : 0, sentences);
        sts_reader_insert(self->reader, record.bytes, record.length, NULL);
        sts_writer_clear(&record);
    }
}

static void stop_joining(StsOutsideRun *self) {
    g_cancellable_cancel(self->joining);
    g_clear_object(&self->joining);
}

static void finish_with(StsOutsideRun *self, StsRecording *recording) {
    stop_joining(self);
    self->joined = sts_recording_ref(recording);
    if (self->callbacks != NULL)
        self->callbacks->finished(self->listener);
}

static void join(GTask *task, void *source, void *recording, GCancellable *cancellable) {
    g_task_return_pointer(task, sts_attachments_join(recording),
                          (GDestroyNotify)sts_recording_unref);
}

static void on_joined(GObject *source, GAsyncResult *result, void *self) {
    g_autoptr(StsRecording) joined = g_task_propagate_pointer(G_TASK(result), NULL);
    if (joined != NULL)
        finish_with(self, joined);
}

/* A profiler's trace may be hundreds of megabytes, so it is read on another thread. */
static void finish(StsOutsideRun *self, StsEnding ending, const char *sentences) {
    conclude(self, ending, sentences);
    self->joining = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, self->joining, on_joined, self);
    g_task_set_task_data(task, sts_recording_ref(sts_reader_get_recording(self->reader)),
                         (GDestroyNotify)sts_recording_unref);
    g_task_run_in_thread(task, join);
}

static char *describe_exit(const StsOutsideRun *self, int status) {
    g_autofree char *said = sts_dup_last_line(self->errors->str);
    if (self->is_stridescope && self->opening != NULL && *said != '\0')
        return g_steal_pointer(&said);
    g_autofree char *how = status < 0
                               ? g_strdup_printf(_("signal %d, %s"), -status, g_strsignal(-status))
                               : g_strdup_printf(_("exit status %d"), status);
    g_autofree char *sentence = g_strdup_printf(_("The run ended unexpectedly (%s)."), how);
    return g_strchomp(g_strjoin(" ", sentence, said, NULL));
}

static void on_ended(int status, const GError *error, void *data) {
    StsOutsideRun *self = data;
    bool is_recorded = self->opening == NULL;
    g_autofree char *cause =
        error != NULL          ? g_strdup(error->message)
        : self->damage != NULL ? g_strdup_printf(_("The recording that came back is damaged: %s"),
                                                 self->damage->message)
        : status != 0          ? describe_exit(self, status)
        : !is_recorded ? g_strdup(_("The script ran, but the recorder did not start in it."))
                       : NULL;
    finish(self, cause != NULL ? STS_ENDING_CRASHED : STS_ENDING_FINISHED, cause);
}

static gboolean on_tick(void *data) {
    StsOutsideRun *self = data;
    int64_t size = sts_reader_get_size(self->reader);
    bool has_grown = size > self->size_at_last_tick;
    self->size_at_last_tick = size;
    if (size > MAX_RECORDING_BYTES)
        finish(self, STS_ENDING_CRASHED, _("The run was ended, as its recording grew too large."));
    else if (has_grown && self->callbacks != NULL)
        self->callbacks->grew(self->listener);
    return G_SOURCE_CONTINUE;
}

StsOutsideRun *sts_outside_run_new(const StsRunOptions *options, const StsRunCallbacks *callbacks,
                                   GObject *listener) {
    static const StsLinkCallbacks link_callbacks = {
        .output = on_output, .part = on_part, .ended = on_ended};
    StsOutsideRun *self = g_new(StsOutsideRun, 1);
    *self = (StsOutsideRun){.reader = sts_run_new_reader(options),
                            .opening = g_string_new(NULL),
                            .errors = g_string_new(NULL),
                            .tick = g_timeout_source_new(TICK_MS),
                            .is_stridescope = options->outside->uses_stridescope,
                            .callbacks = callbacks,
                            .listener = listener};
    self->size_at_last_tick = sts_reader_get_size(self->reader);
    g_source_set_priority(self->tick, G_PRIORITY_DEFAULT_IDLE);
    g_source_set_callback(self->tick, on_tick, self, NULL);
    g_source_attach(self->tick, g_main_context_get_thread_default());
    g_auto(StsErrand) errand = {0};
    sts_errand_init_script(&errand, options, true);
    self->link = sts_link_new(&errand, &link_callbacks, self);
    return self;
}

void sts_outside_run_stop(StsOutsideRun *self) {
    if (self->joined != NULL)
        return;
    conclude(self, STS_ENDING_STOPPED, NULL);
    finish_with(self, sts_reader_get_recording(self->reader));
}

void sts_outside_run_free(StsOutsideRun *self) {
    if (self->link != NULL)
        conclude(self, STS_ENDING_STOPPED, NULL);
    stop_joining(self);
    g_clear_pointer(&self->joined, sts_recording_unref);
    sts_reader_free(self->reader);
    if (self->opening != NULL)
        g_string_free(self->opening, TRUE);
    g_string_free(self->errors, TRUE);
    g_clear_error(&self->damage);
    g_free(self);
}

StsRecording *sts_outside_run_and_wait(const StsRunOptions *options, StsValues **values) {
    g_autoptr(GMainContext) context = g_main_context_new();
    g_main_context_push_thread_default(context);
    StsOutsideRun *run = sts_outside_run_new(options, NULL, NULL);
    while (!sts_outside_run_is_finished(run))
        g_main_context_iteration(context, TRUE);
    StsRecording *recording = sts_recording_ref(sts_outside_run_get_recording(run));
    sts_outside_run_free(run);
    /* The wait for the shell, now cancelled, lets go of it only when it is dispatched. */
    while (g_main_context_iteration(context, FALSE))
        continue;
    g_main_context_pop_thread_default(context);
    if (values != NULL)
        *values = sts_values_new(recording);
    return recording;
}
