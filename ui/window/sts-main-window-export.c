#include "ui/window/sts-main-window-private.h"

#include <glib/gi18n-lib.h>

#include "engine/formats/sts-replace.h"
#include "ui/debug/sts-diagnosis.h"
#include "ui/model/sts-selection.h"
#include "ui/scene/debug/sts-finding-figure.h"
#include "ui/scene/handout/sts-handout.h"
#include "ui/window/sts-dialogs.h"

#define VALUES_POLL_MS 50
#define VALUES_PATIENCE_MS 30000

/* One file on its way to disk. It outlives the window, and the application waits for it. */
typedef struct {
    GWeakRef window;
    GApplication *application;
    GFile *file; /* NULL for the clipboard */
    const char *retry_action;
    StsHandout *handout;
    /* For figures: */
    StsSelection shown;
    StsExportOptions options;
    int waited_ms;
} Export;

static Export *export_new(StsMainWindow *window, const char *path, const char *retry_action) {
    Export *self = g_new0(Export, 1);
    g_weak_ref_init(&self->window, window);
    self->application = G_APPLICATION(gtk_window_get_application(GTK_WINDOW(window)));
    self->file = path != NULL ? g_file_new_for_path(path) : NULL;
    self->retry_action = retry_action;
    g_application_hold(self->application);
    return self;
}

void sts_main_window_report_saving(StsMainWindow *self, const char *path, const char *retry_action,
                                   const GError *error) {
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *text =
        g_strdup_printf(error != NULL ? _("Cannot save “%s”") : _("Saved “%s”"), name);
    if (error == NULL)
        sts_main_window_toast(self, text);
    else
        sts_notice_show(self->file_notice,
                        &(StsNoticeText){STS_NOTICE_ERROR, text, error->message, _("Try Again…"),
                                         retry_action, .closable = true});
}

static void report(const Export *self, StsMainWindow *window, const GError *error) {
    if (self->file == NULL) {
        sts_main_window_toast(window, error != NULL ? error->message : _("Copied the figure"));
        return;
    }
    sts_main_window_report_saving(window, g_file_peek_path(self->file), self->retry_action, error);
}

static void export_finish(Export *self, const GError *error) {
    g_autoptr(StsMainWindow) window = g_weak_ref_get(&self->window);
    if (window != NULL && window->workspace != NULL)
        report(self, window, error);
    g_application_release(self->application);
    g_weak_ref_clear(&self->window);
    g_clear_object(&self->file);
    g_clear_pointer(&self->handout, sts_handout_free);
    sts_selection_clear(&self->shown);
    g_free(self);
}

void sts_main_window_choose_export(StsMainWindow *self, StsChooser chooser, const char *ending,
                                   StsChosenFunc chosen) {
    g_autofree char *stem = sts_files_dup_name(self->files);
    char *dot = strrchr(stem, '.');
    if (dot != NULL && dot != stem)
        *dot = '\0';
    g_autofree char *name = g_strconcat(stem, ending, NULL);
    chooser.action = GTK_FILE_CHOOSER_ACTION_SAVE;
    chooser.beside = sts_files_get_path(self->files);
    chooser.name = name;
    sts_choose_file(GTK_WINDOW(self), &chooser, chosen, self);
}

static bool has_subject(StsMainWindow *self) {
    return self->workspace != NULL && sts_workspace_get_step(self->workspace) >= 0;
}

static void on_figure_written(GObject *file, GAsyncResult *result, gpointer export) {
    g_autoptr(GError) error = NULL;
    g_task_propagate_boolean(G_TASK(result), &error);
    export_finish(export, error);
}

static void write_in_thread(GTask *task, gpointer file, gpointer contents, GCancellable *unused) {
    GError *error = NULL;
    if (sts_replace_with_bytes(g_file_peek_path(file), contents, &error))
        g_task_return_boolean(task, TRUE);
    else
        g_task_return_error(task, error);
}

static void start_writing(Export *self, GBytes *contents) {
    g_autoptr(GTask) task = g_task_new(self->file, NULL, on_figure_written, self);
    g_task_set_task_data(task, g_bytes_ref(contents), (GDestroyNotify)g_bytes_unref);
    g_task_run_in_thread(task, write_in_thread);
}

/* Returns: NULL, without @error, if it has to be tried again. */
static GBytes *draw(Export *self, GError **error) {
    if (self->handout != NULL)
        return sts_handout_add_figure(self->handout) == STS_HANDOUT_COMPLETE
                   ? sts_handout_finish(self->handout, error)
                   : NULL;
    StsExportFormat format = STS_EXPORT_PNG;
    if (self->file != NULL &&
        !sts_export_format_for_path(g_file_peek_path(self->file), &format, error))
        return NULL;
    StsSubject *subject = &self->shown.subject;
    g_autoptr(GBytes) figure = sts_export_to_bytes(subject, format, &self->options, error);
    return sts_values_is_waiting(subject->values) ? NULL : g_steal_pointer(&figure);
}

/* Drawing programs take the vectors, and everything else the picture. */
static void put_on_clipboard(Export *self, GBytes *png) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) svg =
        sts_export_to_bytes(&self->shown.subject, STS_EXPORT_SVG, &self->options, &error);
    if (svg != NULL) {
        GdkContentProvider *formats[] = {gdk_content_provider_new_for_bytes("image/png", png),
                                         gdk_content_provider_new_for_bytes("image/svg+xml", svg)};
        g_autoptr(GdkContentProvider) content =
            gdk_content_provider_new_union(formats, G_N_ELEMENTS(formats));
        gdk_clipboard_set_content(gdk_display_get_clipboard(gdk_display_get_default()), content);
    }
    export_finish(self, error);
}

/* Drawing asks the worker for a large tensor's values, so it is repeated once they have come. A
 * handout goes on a figure at a time, between the window's frames. */
static void go_on(gpointer data) {
    Export *self = data;
    StsValues *values = self->shown.subject.values;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) contents = sts_values_is_waiting(values) ? NULL : draw(self, &error);
    self->waited_ms = sts_values_is_waiting(values) ? self->waited_ms + VALUES_POLL_MS : 0;
    if (error == NULL && self->waited_ms >= VALUES_PATIENCE_MS)
        g_set_error_literal(&error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                            _("The tensor’s values took too long to read."));
    if (error != NULL)
        export_finish(self, error);
    else if (contents == NULL && self->waited_ms > 0)
        g_timeout_add_once(VALUES_POLL_MS, go_on, self);
    else if (contents == NULL)
        g_idle_add_once(go_on, self);
    else if (self->file == NULL)
        put_on_clipboard(self, contents);
    else
        start_writing(self, contents);
}

static Export *export_new_of_shown(StsMainWindow *window, const char *path, const char *action) {
    Export *self = export_new(window, path, action);
    sts_selection_copy(&self->shown, &(StsSelection){sts_workspace_get_subject(window->workspace)});
    self->options.dark = sts_current_palette()->is_dark;
    return self;
}

/* The page has fetched the values that its picture needs, so there is nothing to wait for. */
static void write_finding(Export *self, StsDiagnosis *diagnosis) {
    StsEvidence evidence = sts_diagnosis_get_evidence(
        diagnosis, sts_diagnosis_get_finding(diagnosis, sts_diagnosis_get_chosen(diagnosis)));
    StsExportFormat format;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) figure =
        sts_export_format_for_path(g_file_peek_path(self->file), &format, &error)
            ? sts_findings_export(
                  &(StsSubject){evidence.recording, evidence.values, evidence.lineage},
                  &evidence.finding, 1, format, &self->options, &error)
            : NULL;
    if (figure != NULL)
        start_writing(self, figure);
    else
        export_finish(self, error);
}

static void write_figure(gpointer data, const char *path) {
    StsMainWindow *self = data;
    if (path == NULL || !has_subject(self))
        return;
    Export *export = export_new_of_shown(self, path, "win.export-figure");
    StsDiagnosis *diagnosis = sts_diagnosis_of(self->workspace);
    if (sts_main_window_shows_debug(self) && sts_diagnosis_get_chosen(diagnosis) >= 0)
        write_finding(export, diagnosis);
    else
        go_on(export);
}

void sts_main_window_copy_figure(StsMainWindow *self) {
    go_on(export_new_of_shown(self, NULL, NULL));
}

static void write_handout(gpointer data, const char *path) {
    StsMainWindow *self = data;
    if (path == NULL || !has_subject(self))
        return;
    Export *export = export_new_of_shown(self, path, "win.export-handout");
    g_autoptr(GError) error = NULL;
    StsHandoutFormat format;
    if (!sts_handout_format_for_path(path, &format, &error)) {
        export_finish(export, error);
        return;
    }
    g_autofree char *title = sts_files_dup_name(self->files);
    StsSubject subject = export->shown.subject;
    subject.view = STS_VIEW_AUTOMATIC;
    export->options.dark &= format != STS_HANDOUT_PDF; /* Paper is white. */
    export->handout = sts_handout_new(&subject, format, title, &export->options);
    sts_main_window_toast(self, _("Drawing the steps…"));
    go_on(export);
}

void sts_main_window_export_handout(StsMainWindow *self) {
    sts_main_window_choose_export(self,
                                  (StsChooser){.title = _("Export All Steps as PDF or HTML"),
                                               .filter = _("PDF Documents and Web Pages"),
                                               .suffixes = (const char *[]){"pdf", "html", NULL}},
                                  ".pdf", write_handout);
}

void sts_main_window_export_figure(StsMainWindow *self) {
    g_autofree char *ending =
        g_strdup_printf("-%d.svg", sts_workspace_get_step(self->workspace) + 1);
    sts_main_window_choose_export(self, STS_FIGURE_CHOOSER, ending, write_figure);
}

static void on_recording_written(GObject *session, GAsyncResult *result, gpointer export) {
    g_autoptr(GError) error = NULL;
    sts_session_save_finish(STS_SESSION(session), result, &error);
    export_finish(export, error);
}

static void write_recording(gpointer data, const char *path) {
    StsMainWindow *self = data;
    if (path == NULL || !has_subject(self))
        return;
    Export *export = export_new(self, path, "win.save-recording");
    /* The ending is how a recording is told from a script, and keeps one from replacing the other.
     */
    if (!sts_path_is_recording(path)) {
        g_autoptr(GError) error = g_error_new_literal(
            G_IO_ERROR, G_IO_ERROR_INVALID_FILENAME, _("A recording’s name must end in .stscope."));
        export_finish(export, error);
        return;
    }
    sts_session_save_async(sts_workspace_get_session(self->workspace),
                           sts_workspace_get_recording(self->workspace), export->file, NULL,
                           on_recording_written, export);
}

void sts_main_window_save_recording(StsMainWindow *self) {
    sts_main_window_choose_export(
        self,
        (StsChooser){.title = _("Save Recording"),
                     .filter = _("Recordings"),
                     .suffixes = (const char *[]){&STS_RECORDING_SUFFIX[1], NULL}},
        STS_RECORDING_SUFFIX, write_recording);
}
