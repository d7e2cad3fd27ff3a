/* Tensor files in the window: their pane, comparing them, and loading one of their tensors. */
#include "ui/window/sts-main-window-private.h"

#include <glib/gi18n-lib.h>

#include "app/core/edit/sts-edit-load.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "ui/files/sts-diff-dialog.h"
#include "ui/files/sts-file-pane.h"
#include "ui/files/sts-tensor-picker.h"

StsTensorFile *sts_main_window_get_tensor_file(StsMainWindow *self) {
    StsRecording *recording = sts_workspace_get_recording(self->workspace);
    return recording != NULL ? sts_recording_get_tensor_file(recording) : NULL;
}

void sts_main_window_show_file_pane(StsMainWindow *self) {
    bool is_file = sts_main_window_get_tensor_file(self) != NULL;
    if (is_file && self->file_pane == NULL) {
        self->file_pane = g_object_new(STS_TYPE_FILE_PANE, NULL);
        gtk_box_append(GTK_BOX(self->script_pane), GTK_WIDGET(self->file_pane));
        sts_pane_bind(self->file_pane, self->workspace);
    }
    if (self->file_pane != NULL)
        gtk_widget_set_visible(GTK_WIDGET(self->file_pane), is_file);
    gtk_widget_set_visible(self->script_parts, !is_file);
}

/* Opening a second file, which leaves the document as it is */

typedef void (*OpenedFunc)(StsMainWindow *self, StsTensorFile *file);

typedef struct {
    char *path;
    OpenedFunc opened;
    const char *retry_action;
} Opening;

static void free_opening(void *data) {
    g_free(((Opening *)data)->path);
    g_free(data);
}

static void open_in_thread(GTask *task, void *source, void *data, GCancellable *cancellable) {
    GError *error = NULL;
    StsTensorFile *file = sts_tensor_file_open(((Opening *)data)->path, NULL, &error);
    if (file != NULL)
        g_task_return_pointer(task, file, (GDestroyNotify)sts_tensor_file_unref);
    else
        g_task_return_error(task, error);
}

static void refuse(StsMainWindow *self, const char *title, const char *cause, const char *retry) {
    sts_notice_show(self->file_notice,
                    &(StsNoticeText){STS_NOTICE_ERROR, title, cause,
                                     retry ? _("Choose Another…") : NULL, retry, .closable = true});
}

static void on_opened(GObject *source, GAsyncResult *result, void *data) {
    const Opening *opening = g_task_get_task_data(G_TASK(result));
    g_autoptr(GError) error = NULL;
    g_autoptr(StsTensorFile) file = g_task_propagate_pointer(G_TASK(result), &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    StsMainWindow *self = data;
    g_autofree char *name = g_filename_display_basename(opening->path);
    g_autofree char *title = g_strdup_printf(_("Cannot open “%s”"), name);
    g_clear_object(&self->comparing);
    if (file != NULL && sts_tensor_file_get_n_tensors(file) > 0)
        opening->opened(self, file);
    else
        refuse(self, title, error != NULL ? error->message : _("It holds no tensors."),
               opening->retry_action);
}

static void open_beside(StsMainWindow *self, const char *path, OpenedFunc opened,
                        const char *retry_action) {
    if (path == NULL || self->workspace == NULL)
        return;
    sts_main_window_stop_reading(self);
    if (gtk_widget_has_css_class(GTK_WIDGET(self->file_notice), "failure"))
        gtk_widget_set_visible(GTK_WIDGET(self->file_notice), FALSE);
    self->comparing = g_cancellable_new();
    Opening *opening = g_new(Opening, 1);
    *opening = (Opening){g_strdup(path), opened, retry_action};
    g_autoptr(GTask) task = g_task_new(NULL, self->comparing, on_opened, self);
    g_task_set_task_data(task, opening, free_opening);
    g_task_run_in_thread(task, open_in_thread);
}

static void choose_tensor_file(StsMainWindow *self, const char *title, StsChosenFunc chosen) {
    StsChooser chooser = {GTK_FILE_CHOOSER_ACTION_OPEN, title, _("Tensor Files"),
                          (const char *[]){STS_TENSOR_FILE_SUFFIXES, NULL},
                          sts_files_get_path(self->files)};
    sts_choose_file(GTK_WINDOW(self), &chooser, chosen, self);
}

/* Comparing */

static void on_row_chosen(StsMainWindow *self, StsTensorFile *file, const StsFileEntry *entry) {
    if (self->workspace != NULL && file == sts_main_window_get_tensor_file(self))
        sts_workspace_select_entry(self->workspace, entry);
}

static void compare(StsMainWindow *self, StsTensorFile *other) {
    StsTensorFile *own = sts_main_window_get_tensor_file(self);
    StsRecording *model = sts_workspace_get_recording(self->workspace);
    StsTensorDiff *diff = own != NULL     ? sts_tensor_diff_new(own, other)
                          : model != NULL ? sts_tensor_diff_new_for_model(other, model, -1)
                                          : NULL;
    if (diff == NULL)
        refuse(self, NULL, _("The script has no model to compare the file with."), NULL);
    else
        g_signal_connect_object(sts_diff_dialog_present(GTK_WINDOW(self), diff), "chosen",
                                G_CALLBACK(on_row_chosen), self, G_CONNECT_SWAPPED);
}

void sts_main_window_compare_checkpoint(StsMainWindow *self, const char *path) {
    open_beside(self, path, compare, "win.compare-checkpoint");
}

void sts_main_window_choose_checkpoint(StsMainWindow *self) {
    choose_tensor_file(self, _("Compare with a Checkpoint"),
                       (StsChosenFunc)sts_main_window_compare_checkpoint);
}

/* Writing the line that loads a tensor */

static void insert_load(gpointer data, StsTensorFile *file, const StsFileEntry *entry) {
    StsMainWindow *self = data;
    StsWorkspace *workspace = self->workspace;
    if (!sts_workspace_is_editable(workspace))
        return;
    sts_builder_close(self->builder);
    g_autoptr(StsScript) script = sts_script_new(
        sts_workspace_get_text(workspace),
        sts_workspace_is_current(workspace) ? sts_workspace_get_recording(workspace) : NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(StsEdit) edit =
        sts_edit_load(script, sts_files_get_path(self->files), file, entry, &error);
    if (edit != NULL)
        sts_workspace_apply(workspace, edit->text, edit->line);
    else
        refuse(self, _("Cannot load that tensor in a script"), error->message, "win.load-tensor");
}

static void pick(StsMainWindow *self, StsTensorFile *file) {
    if (sts_tensor_file_get_n_tensors(file) == 1)
        insert_load(self, file, sts_tensor_file_get_tensor(file, 0));
    else
        sts_tensor_picker_present(GTK_WINDOW(self), file, insert_load);
}

void sts_main_window_load_tensor(StsMainWindow *self, const char *path) {
    open_beside(self, path, pick, "win.load-tensor");
}

void sts_main_window_choose_tensor_to_load(StsMainWindow *self) {
    choose_tensor_file(self, _("Load a Tensor from a File"),
                       (StsChosenFunc)sts_main_window_load_tensor);
}

void sts_main_window_script_tensor(StsMainWindow *self) {
    StsTensorFile *file = sts_main_window_get_tensor_file(self);
    const StsFileEntry *entry =
        sts_tensor_file_get_tensor(file, sts_workspace_get_tensor(self->workspace));
    g_autoptr(StsScript) script = sts_script_new("", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(StsEdit) edit = sts_edit_load(script, NULL, file, entry, &error);
    if (edit != NULL)
        sts_files_start(self->files, NULL, edit->text, 0);
    else
        refuse(self, _("Cannot load that tensor in a script"), error->message, NULL);
}
