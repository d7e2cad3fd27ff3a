#include "ui/model/sts-digest.h"

#include "ui/model/sts-step-finder.h"
#include "ui/model/sts-tensor-rows.h"

StsDigest *sts_digest_new(StsRecording *recording, StsOutline *outline) {
    StsDigest *self = g_new(StsDigest, 1);
    *self = (StsDigest){sts_recording_ref(recording), sts_outline_ref(outline),
                        .line_results = sts_line_results_new(recording, outline),
                        .tensor_rows = sts_tensor_rows_new(recording)};
    return self;
}

void sts_digest_free(StsDigest *self) {
    g_ptr_array_unref(self->tensor_rows);
    sts_line_results_free(self->line_results);
    g_clear_pointer(&self->lineage, sts_lineage_unref);
    g_clear_pointer(&self->sites, g_array_unref);
    sts_outline_unref(self->outline);
    sts_recording_unref(self->recording);
    g_free(self);
}

static gpointer trace_lineage(gpointer recording) {
    StsLineage *lineage = sts_lineage_new(recording);
    if (sts_recording_get_n_tensors(recording) > 0)
        sts_lineage_get_axes(lineage, sts_recording_get_n_tensors(recording) - 1);
    return lineage;
}

/* The lineage takes about as long as all the rest, and needs none of it. */
static StsDigest *digest_fully(StsRecording *recording) {
    GThread *tracer = g_thread_try_new("lineage", trace_lineage, recording, NULL);
    g_autoptr(StsOutline) outline = sts_outline_new(recording, NULL);
    StsDigest *self = sts_digest_new(recording, outline);
    self->sites = sts_list_sites(recording);
    self->lineage = tracer != NULL ? g_thread_join(tracer) : trace_lineage(recording);
    return self;
}

static void work(GTask *task, gpointer source, gpointer recording, GCancellable *cancellable) {
    g_task_return_pointer(task, digest_fully(recording), (GDestroyNotify)sts_digest_free);
}

void sts_digest_new_async(StsRecording *recording, GAsyncReadyCallback callback, gpointer data) {
    g_autoptr(GTask) task = g_task_new(NULL, NULL, callback, data);
    g_task_set_task_data(task, sts_recording_ref(recording), (GDestroyNotify)sts_recording_unref);
    g_task_run_in_thread(task, work);
}

StsDigest *sts_digest_new_finish(GAsyncResult *result) {
    return g_task_propagate_pointer(G_TASK(result), NULL);
}
