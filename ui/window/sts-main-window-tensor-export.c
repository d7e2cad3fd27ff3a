/* Saves the selected tensor of any recording. The job outlives the window. */
#include "ui/window/sts-main-window-private.h"

#include <glib/gi18n-lib.h>

#include "engine/formats/tensors/sts-tensor-export.h"

#define VALUES_POLL_MS 20

typedef struct {
    GWeakRef window;
    GApplication *application;
    char *path;
    StsExportFormat format;
    StsRecording *recording;
    StsTensorGather *gather; /* (nullable) */
    StsExportTensor tensor;
} Job;

static void finish(Job *job, const GError *error) {
    g_autoptr(StsMainWindow) window = g_weak_ref_get(&job->window);
    if (window != NULL && window->workspace != NULL)
        sts_main_window_report_saving(window, job->path, "win.export-tensor", error);
    g_application_release(job->application);
    g_weak_ref_clear(&job->window);
    g_clear_pointer(&job->gather, sts_tensor_gather_free);
    sts_export_tensor_clear(&job->tensor);
    sts_recording_unref(job->recording);
    g_free(job->path);
    g_free(job);
}

static void refuse(Job *job, const char *cause) {
    g_autoptr(GError) error = g_error_new_literal(G_IO_ERROR, G_IO_ERROR_FAILED, cause);
    finish(job, error);
}

static void write_in_thread(GTask *task, void *source, void *data, GCancellable *cancellable) {
    Job *job = data;
    GError *error = NULL;
    if (sts_tensors_export(&job->tensor, 1, job->format, job->path, &error))
        g_task_return_boolean(task, TRUE);
    else
        g_task_return_error(task, error);
}

static void on_written(GObject *source, GAsyncResult *result, void *job) {
    g_autoptr(GError) error = NULL;
    g_task_propagate_boolean(G_TASK(result), &error);
    finish(job, error);
}

static void write_file(Job *job) {
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_written, job);
    g_task_set_task_data(task, job, NULL);
    g_task_run_in_thread(task, write_in_thread);
}

static void gather(void *data) {
    Job *job = data;
    StsValuesState state = sts_tensor_gather_continue(job->gather, &job->tensor);
    if (state == STS_VALUES_READY)
        write_file(job);
    else if (state == STS_VALUES_PENDING)
        g_timeout_add_once(VALUES_POLL_MS, gather, job);
    else
        refuse(job, state == STS_VALUES_SHAPES_ONLY
                        ? _("This tensor has a shape but no values.")
                        : _("The recording did not keep this tensor’s values."));
}

void sts_main_window_export_tensor(StsMainWindow *self, const char *path) {
    if (path == NULL || self->workspace == NULL || sts_workspace_get_tensor(self->workspace) < 0)
        return;
    Job *job = g_new(Job, 1);
    *job = (Job){.application = G_APPLICATION(gtk_window_get_application(GTK_WINDOW(self))),
                 .path = g_strdup(path),
                 .recording = sts_recording_ref(sts_workspace_get_recording(self->workspace))};
    g_weak_ref_init(&job->window, self);
    g_application_hold(job->application);
    StsTensorFile *file = sts_main_window_get_tensor_file(self);
    int step = sts_workspace_get_step(self->workspace);
    g_autoptr(GError) error = NULL;
    if (!sts_export_format_from_path(path, &job->format)) {
        refuse(job, _("The name must end in .npy, .safetensors, .csv or .pt."));
    } else if (file != NULL && g_str_equal(path, sts_tensor_file_get_path(file))) {
        refuse(job, _("That would replace the file that is open with one of its tensors."));
    } else if (file != NULL) {
        if (sts_export_tensor_init(
                &job->tensor, file,
                sts_tensor_file_get_tensor(file, sts_workspace_get_tensor(self->workspace)),
                &error))
            write_file(job);
    } else {
        const StsTensorRecord *tensor =
            sts_recording_get_tensor(job->recording, sts_workspace_get_tensor(self->workspace));
        job->gather =
            sts_tensor_gather_new(sts_workspace_get_values(self->workspace), tensor, step, &error);
        if (job->gather != NULL)
            gather(job);
    }
    if (error != NULL)
        finish(job, error);
}

void sts_main_window_choose_tensor_export(StsMainWindow *self) {
    const char *name = sts_recording_get_tensor(sts_workspace_get_recording(self->workspace),
                                                sts_workspace_get_tensor(self->workspace))
                           ->name;
    g_autofree char *ending = g_strdup_printf("-%s.npy", name != NULL ? name : "tensor");
    sts_main_window_choose_export(
        self,
        (StsChooser){.title = _("Export Tensor as .npy, .safetensors, .csv or .pt"),
                     .filter = _("Tensor Files"),
                     .suffixes = (const char *[]){"npy", "safetensors", "csv", "pt", NULL}},
        g_strdelimit(ending, "/", '-'), (StsChosenFunc)sts_main_window_export_tensor);
}
