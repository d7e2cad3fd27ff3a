/* Puts a script, a recording or a recovered draft in the window, with no question asked. */
#include "ui/window/sts-files-private.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/cells/sts-cells.h"
#include "engine/formats/sts-open.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "ui/model/sts-step-finder.h"
#include "ui/window/sts-settings.h"

void sts_files_stop_opening(StsFiles *self) {
    g_cancellable_cancel(self->opening);
    g_clear_object(&self->opening);
}

void sts_files_start_now(StsFiles *self, const char *name, const char *text, int line) {
    sts_files_stop_opening(self);
    sts_files_announce_replacing(self);
    sts_files_set_document(self, sts_document_new(text));
    self->untitled_name = g_strdup(name);
    sts_workspace_load(self->workspace, text, NULL, line);
}

static void restore_recovered_text(StsFiles *self) {
    sts_workspace_apply(self->workspace, self->recovered_text, 0);
    sts_files_set_string(&self->recovered_text, NULL);
    if (!sts_files_is_modified(self)) {
        sts_files_discard_draft(self);
        return;
    }
    sts_notice_show(self->notice, &(StsNoticeText){
                                      .title = _("Unsaved edits were restored"),
                                      .detail = _("Stridescope ended before they were saved."),
                                      .button = _("Save"),
                                      .action = "win.save",
                                      .closable = true,
                                  });
}

static void report_unreadable(StsFiles *self, const GError *error) {
    if (sts_workspace_get_outcome(self->workspace) == NULL && !sts_files_is_modified(self))
        sts_files_start_now(self, NULL, "", 0);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
        sts_settings_remove_recent(self->opening_path);
    g_autofree char *name = g_filename_display_basename(self->opening_path);
    g_autofree char *title = g_strdup_printf(_("Cannot open “%s”"), name);
    sts_notice_show(self->notice,
                    &(StsNoticeText){STS_NOTICE_ERROR, title, error->message, _("Open Another…"),
                                     "win.open", .closable = true});
}

static void report_import(StsFiles *self, const StsImport *import) {
    g_autofree char *skipped = sts_import_describe_skipped(import);
    const char *title = import->is_notebook
                            ? _("This script is a copy of the notebook, which stays as it is.")
                            : _("This script is a copy of the transcript, without its prompts.");
    sts_notice_show(self->notice, &(StsNoticeText){.title = skipped != NULL ? title : NULL,
                                                   .detail = skipped != NULL ? skipped : title,
                                                   .button = _("Save As…"),
                                                   .action = "win.save-as",
                                                   .closable = true});
}

/* "notes.ipynb" gives "notes.py", and "notes.py" a name that is not its own. */
static char *name_import(const char *path) {
    g_autofree char *name = g_filename_display_basename(path);
    bool is_python = g_str_has_suffix(name, ".py");
    char *dot = strrchr(name, '.');
    if (dot != NULL)
        *dot = '\0';
    return g_strconcat(name, is_python ? "-2" : "", ".py", NULL);
}

static void show_script(StsFiles *self, StsDocument *document) {
    const char *text = sts_document_get_text(document);
    const StsImport *import = sts_document_get_import(document);
    g_autoptr(GPtrArray) cells = sts_cells_parse(text);
    sts_files_announce_replacing(self);
    sts_files_set_document(self, g_object_ref(document));
    if (import != NULL) {
        self->untitled_name = name_import(self->opening_path);
        self->imported_path = g_strdup(self->opening_path);
        report_import(self, import);
    }
    sts_workspace_load(self->workspace, text, self->opening_path,
                       cells->len > 0 ? STS_FIRST_STEP : 0);
    sts_settings_add_recent(self->opening_path);
}

static void on_script_loaded(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(GError) error = NULL;
    g_autoptr(StsDocument) document = sts_document_load_finish(result, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    StsFiles *self = data;
    if (document == NULL) {
        report_unreadable(self, error);
    } else if (!g_str_equal(self->text_given_up, sts_workspace_get_text(self->workspace))) {
        sts_files_open(self, self->opening_path); /* typed while a slow disk was read */
    } else {
        show_script(self, document);
    }
    if (self->recovered_text != NULL)
        restore_recovered_text(self);
}

static void on_recording_opened(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(GError) error = NULL;
    gboolean opened = sts_workspace_open_recording_finish(result, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    StsFiles *self = data;
    g_clear_object(&self->opening);
    if (!opened) {
        report_unreadable(self, error);
        return;
    }
    sts_files_set_document(self, sts_document_new(""));
    self->recording_path = g_strdup(self->opening_path);
    sts_settings_add_recent(self->recording_path);
    sts_files_note_change(self);
    StsRecording *recording = sts_workspace_get_recording(self->workspace);
    if (sts_recording_is_imported(recording) || sts_recording_get_tensor_file(recording) != NULL)
        return;
    sts_notice_show(self->notice, &(StsNoticeText){
                                      .detail = _("This is a saved recording, so its script is "
                                                  "read-only."),
                                      .button = _("Edit a Copy"),
                                      .action = "win.edit-copy",
                                  });
}

void sts_files_show_progress(StsFiles *self) {
    double done = sts_session_get_open_progress(sts_workspace_get_session(self->workspace));
    if (self->opening == NULL)
        return;
    g_autofree char *name = g_filename_display_basename(self->opening_path);
    g_autofree char *title = g_strdup_printf(_("Opening “%s”…"), name);
    g_autofree char *detail = g_strdup_printf(_("%.0f%% has been read."), done * 100);
    sts_notice_show(self->notice, &(StsNoticeText){STS_NOTICE_INFORMATION, title, detail,
                                                   _("Cancel"), "win.cancel-opening"});
}

void sts_files_cancel_opening(StsFiles *self) {
    sts_files_stop_opening(self);
    gtk_widget_set_visible(GTK_WIDGET(self->notice), FALSE);
    if (sts_workspace_get_outcome(self->workspace) == NULL && !sts_files_is_modified(self))
        sts_files_start_now(self, NULL, "", 0);
}

static void sniff_in_thread(GTask *task, gpointer source, gpointer path,
                            GCancellable *cancellable) {
    g_task_return_boolean(task, !sts_path_is_recording(path) && !sts_formats_claims(path));
}

static void on_sniffed(GObject *source, GAsyncResult *result, gpointer data) {
    if (g_task_had_error(G_TASK(result)))
        return;
    StsFiles *self = data;
    const char *path = self->opening_path;
    bool is_script = g_task_propagate_boolean(G_TASK(result), NULL);
    if (is_script) {
        sts_document_load_async(path, self->opening, on_script_loaded, self);
        return;
    }
    if (!g_str_equal(self->text_given_up, sts_workspace_get_text(self->workspace))) {
        sts_files_open(self, path); /* typed while a slow disk was read */
        return;
    }
    sts_files_announce_replacing(self);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    sts_workspace_open_recording_async(self->workspace, file, self->opening, on_recording_opened,
                                       self);
}

void sts_files_open_now(StsFiles *self, const char *path) {
    sts_files_stop_opening(self);
    self->opening = g_cancellable_new();
    sts_files_set_string(&self->opening_path, path);
    sts_files_set_string(&self->text_given_up, sts_workspace_get_text(self->workspace));
    g_autoptr(GTask) task = g_task_new(NULL, self->opening, on_sniffed, self);
    g_task_set_task_data(task, g_strdup(self->opening_path), g_free);
    g_task_run_in_thread(task, sniff_in_thread);
}

void sts_files_recover(StsFiles *self, StsRecovered *recovered) {
    sts_draft_free(self->draft);
    self->draft = g_steal_pointer(&recovered->draft);
    sts_files_set_string(&self->recovered_text, recovered->text);
    if (recovered->path != NULL) {
        sts_files_open_now(self, recovered->path);
        return;
    }
    sts_files_start_now(self, NULL, "", 0);
    restore_recovered_text(self);
}
