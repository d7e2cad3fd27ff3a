#include "ui/profile/sts-benchmark-dialog.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "app/core/benchmark/sts-benchmark.h"
#include "engine/explain/profile/sts-units.h"
#include "ui/panes/sts-pane.h"
#include "ui/profile/sts-pen-area.h"
#include "ui/profile/sts-report-view.h"
#include "ui/scene/profile/sts-sweep-chart.h"

#define CHART_HEIGHT 220

struct _StsBenchmarkDialog {
    AdwWindow parent;
    GtkButton *start;
    GtkSpinner *spinner;
    GtkBox *body;
    GtkWidget *form, *simulated;
    GtkLabel *code, *result;
    AdwComboRow *sweep;
    GtkSpinButton *warm_ups, *repeats;
    StsReportView *table;
    StsPenArea *chart;

    StsWorkspace *workspace;
    StsRecording *recording;
    int first_step, last_step;
    GArray *sizes;         /* of int64_t: those that can be swept */
    GCancellable *running; /* (nullable) */
    int n_points;
    StsSweepPoint points[STS_MAX_SWEEP_POINTS];
};

G_DEFINE_FINAL_TYPE(StsBenchmarkDialog, sts_benchmark_dialog, ADW_TYPE_WINDOW)

static double draw_sweep(gpointer data, const StsPen *pen, double width) {
    StsBenchmarkDialog *self = data;
    sts_sweep_chart_draw(pen, self->points, self->n_points, (StsRect){0, 0, width, CHART_HEIGHT});
    return CHART_HEIGHT;
}

static void show_running(StsBenchmarkDialog *self) {
    bool running = self->running != NULL;
    gtk_button_set_label(self->start, running ? _("Stop") : _("Run"));
    gtk_spinner_set_spinning(self->spinner, running);
    gtk_widget_set_sensitive(self->form, !running);
}

static void show_benchmark(StsBenchmarkDialog *self, const StsBenchmark *benchmark) {
    g_autoptr(StsReport) report = sts_benchmark_to_table(benchmark);
    g_autoptr(GString) text = g_string_new(NULL);
    self->n_points = 0;
    for (int i = 0; i < benchmark->n_points; i++) {
        const StsBenchmarkPoint *point = &benchmark->points[i];
        if (point->error[0] == '\0' && point->size > 0)
            self->points[self->n_points++] =
                (StsSweepPoint){(double)point->size, fmax(point->median, 1),
                                fmax(point->lower_quartile, 1), fmax(point->upper_quartile, 1)};
    }
    if (benchmark->n_points == 1) {
        g_autofree char *sentence = sts_benchmark_point_describe(&benchmark->points[0]);
        g_string_append_printf(text, "%s ", sentence);
    }
    if (benchmark->simulated)
        g_string_append(text, _("The GPU is simulated, so these are the CPU’s times."));
    gtk_label_set_text(self->result, g_strchomp(text->str));
    gtk_widget_set_visible(GTK_WIDGET(self->result), text->len > 0);
    gtk_widget_set_visible(self->simulated, benchmark->simulated);
    gtk_widget_set_visible(GTK_WIDGET(self->chart), self->n_points > 1);
    gtk_widget_set_visible(GTK_WIDGET(self->table), TRUE);
    sts_pen_area_redraw(self->chart);
    sts_report_view_set_report(self->table, report);
}

static void show_message(StsBenchmarkDialog *self, const char *text) {
    gtk_label_set_text(self->result, text);
    gtk_widget_set_visible(GTK_WIDGET(self->result), TRUE);
    gtk_widget_set_visible(self->simulated, FALSE);
    gtk_widget_set_visible(GTK_WIDGET(self->chart), FALSE);
    gtk_widget_set_visible(GTK_WIDGET(self->table), FALSE);
}

static void on_finished(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(GError) error = NULL;
    g_autofree StsBenchmark *benchmark = sts_benchmark_run_finish(result, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    StsBenchmarkDialog *self = data;
    g_clear_object(&self->running);
    show_running(self);
    if (benchmark != NULL)
        show_benchmark(self, benchmark);
    else
        show_message(self, error->message);
}

static void stop(StsBenchmarkDialog *self) {
    g_cancellable_cancel(self->running);
    g_clear_object(&self->running);
}

static void start(StsBenchmarkDialog *self) {
    guint choice = adw_combo_row_get_selected(self->sweep);
    StsRunOptions options = sts_workspace_get_run_options(self->workspace);
    gtk_spin_button_update(self->warm_ups);
    gtk_spin_button_update(self->repeats);
    StsBenchmarkRequest request = {
        .first_step = self->first_step,
        .last_step = self->last_step,
        .warm_ups = gtk_spin_button_get_value_as_int(self->warm_ups),
        .repeats = gtk_spin_button_get_value_as_int(self->repeats),
        .swept_size = choice > 0 ? g_array_index(self->sizes, int64_t, choice - 1) : 0,
        .options = &options,
    };
    self->running = g_cancellable_new();
    sts_benchmark_run_async(self->recording, &request, self->running, on_finished, self);
}

static void on_start_clicked(StsBenchmarkDialog *self) {
    if (self->running != NULL)
        stop(self);
    else
        start(self);
    show_message(self, self->running != NULL ? _("Timing…") : _("Stopped."));
    show_running(self);
}

static void show_steps(StsBenchmarkDialog *self) {
    const StsStep *first = sts_recording_get_step(self->recording, self->first_step);
    g_autofree char *code = sts_recording_dup_text(self->recording, &first->span);
    if (self->first_step == self->last_step)
        gtk_label_set_text(self->code, code != NULL ? g_strdelimit(code, "\n", ' ') : first->op);
    else
        sts_label_printf(self->code, _("Steps %d to %d"), self->first_step + 1,
                         self->last_step + 1);

    g_autoptr(GtkStringList) choices = gtk_string_list_new((const char *[]){_("No sweep"), NULL});
    self->sizes = sts_benchmark_list_sizes(self->recording, self->first_step, self->last_step);
    for (guint i = 0; i < self->sizes->len; i++)
        gtk_string_list_append(choices,
                               sts_count_text(g_array_index(self->sizes, int64_t, i)).text);
    adw_combo_row_set_model(self->sweep, G_LIST_MODEL(choices));
    gtk_widget_set_visible(GTK_WIDGET(self->sweep), self->sizes->len > 0);
}

void sts_benchmark_dialog_present(GtkWindow *parent, StsWorkspace *workspace,
                                  StsRecording *recording, int first_step, int last_step) {
    StsBenchmarkDialog *self =
        g_object_new(STS_TYPE_BENCHMARK_DIALOG, "transient-for", parent, NULL);
    self->workspace = g_object_ref(workspace);
    self->recording = sts_recording_ref(recording);
    self->first_step = first_step;
    self->last_step = last_step;
    show_steps(self);
    show_running(self);
    show_message(self, _("Run times the selection over and over, with nothing being recorded."));
    gtk_widget_grab_focus(GTK_WIDGET(self->start));
    gtk_window_present(GTK_WINDOW(self));
}

static void sts_benchmark_dialog_dispose(GObject *object) {
    StsBenchmarkDialog *self = STS_BENCHMARK_DIALOG(object);
    stop(self);
    g_clear_object(&self->workspace);
    g_clear_pointer(&self->recording, sts_recording_unref);
    g_clear_pointer(&self->sizes, g_array_unref);
    G_OBJECT_CLASS(sts_benchmark_dialog_parent_class)->dispose(object);
}

static void sts_benchmark_dialog_class_init(StsBenchmarkDialogClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sts_benchmark_dialog_dispose;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("profile/sts-benchmark-dialog.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsBenchmarkDialog, start);
    gtk_widget_class_bind_template_child(widget_class, StsBenchmarkDialog, spinner);
    gtk_widget_class_bind_template_child(widget_class, StsBenchmarkDialog, body);
    gtk_widget_class_bind_template_child(widget_class, StsBenchmarkDialog, form);
    gtk_widget_class_bind_template_child(widget_class, StsBenchmarkDialog, simulated);
    gtk_widget_class_bind_template_child(widget_class, StsBenchmarkDialog, code);
    gtk_widget_class_bind_template_child(widget_class, StsBenchmarkDialog, result);
    gtk_widget_class_bind_template_child(widget_class, StsBenchmarkDialog, sweep);
    gtk_widget_class_bind_template_child(widget_class, StsBenchmarkDialog, warm_ups);
    gtk_widget_class_bind_template_child(widget_class, StsBenchmarkDialog, repeats);
    gtk_widget_class_bind_template_child(widget_class, StsBenchmarkDialog, table);
    gtk_widget_class_bind_template_callback(widget_class, on_start_clicked);
}

static void sts_benchmark_dialog_init(StsBenchmarkDialog *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    self->chart = sts_pen_area_new(draw_sweep, self);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->chart), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   _("Time against size, as in the table"), -1);
    gtk_box_insert_child_after(self->body, GTK_WIDGET(self->chart), GTK_WIDGET(self->result));
}
