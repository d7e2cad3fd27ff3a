#include "app/core/benchmark/sts-run-series.h"

static void drop_source(GSource *source) {
    g_source_destroy(source);
    g_source_unref(source);
}

/* Going on may end the series, and the session must outlive its signal. */
static void on_finished(StsSession *session, StsRunSeries *self) {
    g_clear_pointer(&self->next, drop_source);
    self->next = g_idle_source_new();
    g_task_attach_source(self->task, self->next, self->go_on);
}

void sts_run_series_begin(StsRunSeries *self, GTask *task, GSourceFunc go_on,
                          GCancellableSourceFunc on_cancelled) {
    *self = (StsRunSeries){sts_session_new(), task, go_on,
                           g_cancellable_source_new(g_task_get_cancellable(task))};
    g_signal_connect(self->session, "finished", G_CALLBACK(on_finished), self);
    g_task_attach_source(task, self->cancelled, G_SOURCE_FUNC(on_cancelled));
}

void sts_run_series_end(StsRunSeries *self) {
    g_signal_handlers_disconnect_by_data(self->session, self);
    if (sts_session_is_running(self->session))
        sts_session_stop(self->session);
    g_clear_object(&self->session);
    g_clear_pointer(&self->cancelled, drop_source);
    g_clear_pointer(&self->next, drop_source);
}
