/* What the Profile page does with files: its exports, and comparing with another recording. */
#include "ui/window/sts-main-window-private.h"

#include <glib/gi18n-lib.h>

#include "engine/formats/sts-chrome-writer.h"
#include "engine/formats/sts-open.h"
#include "engine/formats/sts-replace.h"
#include "ui/scene/profile/sts-chart-export.h"

/* Work on a file in another thread. It outlives the window, and the application waits for it. */
typedef struct {
    GWeakRef window;
    GApplication *application;
    char *path;
    const char *action;      /* that tries again */
    StsRecording *recording; /* (nullable): to write as a trace */
    GBytes *contents;        /* (nullable): to write as they are */
} FileJob;

static StsProfileModel *get_model(StsMainWindow *self) {
    return sts_profile_page_get_model(self->profile);
}

static bool can_go_on(StsMainWindow *self, const char *path) {
    return path != NULL && self->workspace != NULL &&
           sts_profile_model_get_data(get_model(self)) != NULL;
}

static void file_job_free(FileJob *self) {
    g_application_release(self->application);
    g_weak_ref_clear(&self->window);
    g_clear_pointer(&self->recording, sts_recording_unref);
    g_clear_pointer(&self->contents, g_bytes_unref);
    g_free(self->path);
    g_free(self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileJob, file_job_free)

/* Takes over what @parts holds. */
static void start_job(StsMainWindow *window, FileJob parts, GCancellable *cancellable,
                      GTaskThreadFunc work, GAsyncReadyCallback done) {
    FileJob *job = g_memdup2(&parts, sizeof parts);
    g_weak_ref_init(&job->window, window);
    job->application = G_APPLICATION(gtk_window_get_application(GTK_WINDOW(window)));
    g_application_hold(job->application);
    g_autoptr(GTask) task = g_task_new(NULL, cancellable, done, job);
    g_task_set_task_data(task, job, NULL);
    g_task_run_in_thread(task, work);
}

/* Exports */

static void write_file(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
    FileJob *job = data;
    GError *error = NULL;
    if (job->contents != NULL ? sts_replace_with_bytes(job->path, job->contents, &error)
                              : sts_chrome_trace_save(job->recording, job->path, &error))
        g_task_return_boolean(task, TRUE);
    else
        g_task_return_error(task, error);
}

static void on_written(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(FileJob) job = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsMainWindow) window = g_weak_ref_get(&job->window);
    g_task_propagate_boolean(G_TASK(result), &error);
    if (window != NULL && window->workspace != NULL)
        sts_main_window_report_saving(window, job->path, job->action, error);
}

/* Takes @contents; without them, the recording is written as a trace. */
static void save(StsMainWindow *self, const char *path, const char *action, GBytes *contents) {
    StsRecording *recording = sts_profile_model_get_data(get_model(self))->recording;
    start_job(self,
              (FileJob){.path = g_strdup(path),
                        .action = action,
                        .recording = sts_recording_ref(recording),
                        .contents = contents},
              NULL, write_file, on_written);
}

static void write_figure(gpointer data, const char *path) {
    StsMainWindow *self = data;
    if (!can_go_on(self, path))
        return;
    StsProfileModel *model = get_model(self);
    StsExportOptions options = {
        .width = CLAMP(gtk_widget_get_width(GTK_WIDGET(self->profile)), STS_SCENE_MIN_WIDTH, 2000),
        .dark = sts_current_palette()->is_dark};
    const StsChartView *view = sts_profile_model_get_view(model);
    StsExportFormat format;
    g_autoptr(GError) error = NULL;
    GBytes *figure =
        sts_export_format_for_path(path, &format, &error)
            ? sts_chart_export(sts_profile_model_get_data(model), view,
                               sts_profile_model_get_focus(model), STS_CHART_BOTH & ~view->folded,
                               format, &options, &error)
            : NULL;
    if (figure != NULL)
        save(self, path, "win.export-figure", figure);
    else
        sts_main_window_report_saving(self, path, "win.export-figure", error);
}

void sts_main_window_export_charts(StsMainWindow *self) {
    sts_main_window_choose_export(self, STS_FIGURE_CHOOSER, "-profile.svg", write_figure);
}

static void write_table(gpointer data, const char *path) {
    StsMainWindow *self = data;
    char *csv = can_go_on(self, path) ? sts_profile_page_dup_csv(self->profile) : NULL;
    if (csv != NULL)
        save(self, path, "win.export-table", g_bytes_new_take(csv, strlen(csv)));
}

void sts_main_window_export_table(StsMainWindow *self) {
    sts_main_window_choose_export(self,
                                  (StsChooser){.title = _("Export the Table as CSV"),
                                               .filter = _("CSV Tables"),
                                               .suffixes = (const char *[]){"csv", NULL}},
                                  ".csv", write_table);
}

static void write_trace(gpointer self, const char *path) {
    if (can_go_on(self, path))
        save(self, path, "win.export-trace", NULL);
}

void sts_main_window_export_trace(StsMainWindow *self) {
    sts_main_window_choose_export(self,
                                  (StsChooser){.title = _("Export as a Chrome Trace"),
                                               .filter = _("Traces"),
                                               .suffixes = (const char *[]){"json", "gz", NULL}},
                                  "-trace.json", write_trace);
}

/* Comparing */

static bool goes_on(double fraction, void *cancellable) {
    return !g_cancellable_is_cancelled(cancellable);
}

static void read_file(GTask *task, gpointer source, gpointer job, GCancellable *cancellable) {
    GError *error = NULL;
    StsRecording *recording =
        sts_formats_open(((FileJob *)job)->path, &(StsOpenOptions){goes_on, cancellable}, &error);
    if (recording != NULL)
        g_task_return_pointer(task, recording, (GDestroyNotify)sts_recording_unref);
    else
        g_task_return_error(task, error);
}

static void on_read(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(FileJob) job = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsMainWindow) window = g_weak_ref_get(&job->window);
    g_autoptr(StsRecording) recording = g_task_propagate_pointer(G_TASK(result), &error);
    if (window == NULL || window->workspace == NULL ||
        g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    g_clear_object(&window->comparing);
    gtk_widget_set_visible(GTK_WIDGET(window->file_notice), FALSE);
    if (recording != NULL) {
        sts_profile_model_set_baseline(get_model(window), recording);
        return;
    }
    g_autofree char *name = g_filename_display_basename(job->path);
    g_autofree char *title = g_strdup_printf(_("Cannot compare with “%s”"), name);
    sts_notice_show(window->file_notice,
                    &(StsNoticeText){STS_NOTICE_ERROR, title, error->message, _("Try Again…"),
                                     job->action, .closable = true});
}

void sts_main_window_stop_reading(StsMainWindow *self) {
    g_cancellable_cancel(self->comparing);
    g_clear_object(&self->comparing);
}

void sts_main_window_compare_with(StsMainWindow *self, const char *path) {
    if (!can_go_on(self, path))
        return;
    sts_main_window_stop_reading(self);
    self->comparing = g_cancellable_new();
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *title = g_strdup_printf(_("Opening “%s”…"), name);
    sts_notice_show(
        self->file_notice,
        &(StsNoticeText){.title = title, .button = _("Cancel"), .action = "win.cancel-opening"});
    start_job(self, (FileJob){.path = g_strdup(path), .action = "win.compare-file"},
              self->comparing, read_file, on_read);
}

static void on_baseline_chosen(gpointer self, const char *path) {
    sts_main_window_compare_with(self, path);
}

void sts_main_window_choose_baseline(StsMainWindow *self) {
    StsChooser chooser = {
        GTK_FILE_CHOOSER_ACTION_OPEN, _("Compare With"), _("Recordings, Traces and Snapshots"),
        (const char *[]){&STS_RECORDING_SUFFIX[1], "json", "gz", "pickle", "pkl", NULL},
        sts_files_get_path(self->files)};
    sts_choose_file(GTK_WINDOW(self), &chooser, on_baseline_chosen, self);
}
