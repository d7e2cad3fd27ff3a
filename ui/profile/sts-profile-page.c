#include "ui/profile/sts-profile-page.h"

#include <glib/gi18n-lib.h>

#include "ui/panes/sts-explore-page.h"
#include "ui/panes/sts-step-bar.h"
#include "ui/profile/sts-benchmark-dialog.h"
#include "ui/profile/sts-chart-area.h"
#include "ui/profile/sts-devices-dialog.h"
#include "ui/profile/sts-side-pane.h"
#include "ui/profile/sts-tables-pane.h"
#include "ui/scene/profile/sts-details.h"
#include "ui/window/sts-cuda-menu.h"

#define ZOOM_PER_CLICK 2.0
#define TABLES_SHARE 0.26
#define MOST_TABLES_HEIGHT 300
#define NARROW_BELOW 560
#define DEVICES_FROM 720 /* below this width the comparison is only in the menu */
#define MOST_NOTES 3

/* Generated from profile.gresource.xml. */
GResource *sts_profile_get_resource(void);

struct _StsProfilePage {
    AdwBin parent;
    GtkStack *stack;
    AdwStatusPage *status;
    GtkWidget *status_run, *simulated, *caveat, *zoom_buttons, *devices;
    GtkLabel *title;
    GtkDropDown *heaps;
    GtkPaned *paned;
    StsNotice *notice, *ending;
    StsPane *step_bar;

    StsProfileModel *model;
    GtkWidget *charts;
    StsTablesPane *tables;
    const StsRecording *noted; /* whose notes were shown; only compared */
    bool listing;
};

G_DEFINE_FINAL_TYPE(StsProfilePage, sts_profile_page, ADW_TYPE_BIN)

StsProfileModel *sts_profile_page_get_model(StsProfilePage *self) { return self->model; }

char *sts_profile_page_dup_csv(StsProfilePage *self) {
    return sts_tables_pane_dup_csv(self->tables);
}

static StsWorkspace *get_workspace(StsProfilePage *self) {
    return sts_profile_model_get_workspace(self->model);
}

/* What is said around the charts */

static void show_status(StsProfilePage *self) {
    StsWorkspace *workspace = get_workspace(self);
    bool is_busy = sts_profile_model_is_busy(self->model);
    bool is_script = sts_workspace_is_editable(workspace);
    adw_status_page_set_title(self->status,
                              is_busy && sts_workspace_is_running(workspace) ? _("Running…")
                              : is_busy   ? _("Preparing the charts…")
                              : is_script ? _("Run to record time and memory")
                                          : _("This file holds no times and no memory"));
    gtk_widget_set_visible(self->status_run, is_script && !is_busy);
}

static bool show_notes(StsProfilePage *self, const StsRecording *recording) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0, count = 0; i < sts_recording_get_n_notes(recording) && count < MOST_NOTES;
         i++) {
        const StsNote *note = sts_recording_get_note(recording, i);
        g_autofree char *sentence = sts_note_describe(note);
        if (!sts_note_is_mild(note))
            g_string_append_printf(text, "%s%s", count++ > 0 ? "\n" : "", sentence);
    }
    if (text->len > 0)
        sts_notice_show(self->notice, &(StsNoticeText){STS_NOTICE_WARNING, .detail = text->str,
                                                       .closable = true});
    return text->len > 0;
}

static void show_notice(StsProfilePage *self, const StsChartData *data, bool has_charts) {
    const StsRecording *recording = data != NULL ? data->recording : NULL;
    if (recording == self->noted)
        return;
    self->noted = recording;
    /* A profiled run of shapes alone has no times either, and running it again would add none. */
    if (has_charts && !sts_recording_get_profile_info(recording)->measured &&
        sts_recording_keeps_values(recording) && sts_workspace_is_editable(get_workspace(self)))
        sts_notice_show(self->notice, &(StsNoticeText){.detail = _("Run to record time and memory"),
                                                       .button = _("Run"),
                                                       .action = "win.run"});
    else if (recording == NULL || !show_notes(self, recording))
        gtk_widget_set_visible(GTK_WIDGET(self->notice), FALSE);
}

static void enable_actions(StsProfilePage *self) {
    GtkWidget *widget = GTK_WIDGET(self);
    bool is_script = sts_workspace_is_editable(get_workspace(self));
    const char *obstacle = sts_cuda_menu_get_obstacle();
    gtk_widget_action_set_enabled(widget, "profile.compare-devices", is_script && obstacle == NULL);
    gtk_widget_set_visible(self->devices, is_script);
    sts_widget_set_tooltip(
        self->devices,
        obstacle != NULL ? obstacle : _("Run on the CPU and on CUDA, and Compare Each Step"));
    gtk_widget_action_set_enabled(widget, "profile.benchmark",
                                  sts_workspace_is_editable(get_workspace(self)) &&
                                      sts_workspace_get_step(get_workspace(self)) >= 0);
    gtk_widget_action_set_enabled(widget, "profile.compare-previous",
                                  sts_profile_model_get_previous(self->model) != NULL);
    gtk_widget_action_set_enabled(widget, "profile.stop-comparing",
                                  sts_profile_model_get_baseline(self->model) != NULL);
}

static void show_state(StsProfilePage *self) {
    StsWorkspace *workspace = get_workspace(self);
    StsRecording *outcome = sts_workspace_get_outcome(workspace);
    if (outcome == NULL || sts_recording_get_ending(outcome) == STS_ENDING_NONE ||
        !sts_notice_report_ending(self->ending, outcome))
        gtk_widget_set_visible(GTK_WIDGET(self->ending), FALSE);
    gtk_widget_set_visible(GTK_WIDGET(self->step_bar), sts_workspace_get_step(workspace) >= 0);
    bool is_old = sts_workspace_is_slow(workspace) || sts_workspace_is_stale(workspace);
    gtk_widget_set_opacity(GTK_WIDGET(self->paned), is_old ? 0.4 : 1);
    show_status(self);
    enable_actions(self);
}

static void list_heaps(StsProfilePage *self, const StsChartData *data) {
    g_autoptr(GtkStringList) titles = gtk_string_list_new(NULL);
    for (int i = 0; i < data->n_heaps; i++)
        gtk_string_list_append(titles, data->heaps[i].title);
    self->listing = true;
    if (data->recording != self->noted)
        gtk_drop_down_set_model(self->heaps, G_LIST_MODEL(titles));
    gtk_drop_down_set_selected(self->heaps, sts_profile_model_get_view(self->model)->heap);
    self->listing = false;
    gtk_widget_set_visible(GTK_WIDGET(self->heaps), data->n_heaps > 1);
}

static void show_heading(StsProfilePage *self, const StsChartData *data) {
    const StsProfileInfo *info = sts_recording_get_profile_info(data->recording);
    const char *caveat = data->n_lanes > 0 ? sts_times_get_caveat(data->recording) : NULL;
    g_autofree char *title =
        sts_chart_data_dup_title(data, sts_profile_model_get_view(self->model)->heap);
    gtk_label_set_text(self->title, title);
    gtk_widget_set_visible(self->simulated, info->simulated);
    gtk_label_set_text(GTK_LABEL(self->simulated), info->emulated ? _("Emulated") : _("Simulated"));
    sts_widget_set_tooltip(self->simulated, caveat);
    gtk_label_set_text(GTK_LABEL(self->caveat), caveat != NULL ? caveat : "");
    gtk_widget_set_visible(self->caveat, caveat != NULL);
    list_heaps(self, data);
}

static void show_data(StsProfilePage *self) {
    StsChartData *data = sts_profile_model_get_data(self->model);
    bool has_charts = data != NULL && sts_chart_get_parts(data, data->main_heap) != 0;
    bool had_focus = gtk_widget_get_focus_child(GTK_WIDGET(self)) != NULL ||
                     !sts_workspace_is_editable(get_workspace(self));
    bool is_new =
        has_charts && gtk_stack_get_visible_child(self->stack) == GTK_WIDGET(self->status);
    if (has_charts)
        show_heading(self, data);
    gtk_stack_set_visible_child_name(self->stack, has_charts ? "charts" : "status");
    if (is_new && had_focus)
        gtk_widget_grab_focus(self->charts);
    show_notice(self, data, has_charts);
    show_state(self);
}

static void on_heap_chosen(StsProfilePage *self) {
    guint heap = gtk_drop_down_get_selected(self->heaps);
    if (!self->listing && heap != GTK_INVALID_LIST_POSITION && self->model != NULL)
        sts_profile_model_set_heap(self->model, (int)heap);
}

/* Actions */

static void zoom(GtkWidget *widget, const char *name, GVariant *unused) {
    StsProfileModel *model = STS_PROFILE_PAGE(widget)->model;
    const StsChartView *view = sts_profile_model_get_view(model);
    if (g_str_has_suffix(name, "all"))
        sts_profile_model_zoom_to_all(model);
    else
        sts_profile_model_zoom(model, (view->start + view->end) / 2,
                               g_str_has_suffix(name, "in") ? ZOOM_PER_CLICK : 1 / ZOOM_PER_CLICK);
}

static void benchmark(GtkWidget *widget, const char *name, GVariant *unused) {
    StsProfilePage *self = STS_PROFILE_PAGE(widget);
    int first, last;
    if (sts_profile_model_get_steps(self->model, &first, &last))
        sts_benchmark_dialog_present(GTK_WINDOW(gtk_widget_get_root(widget)), get_workspace(self),
                                     sts_profile_model_get_data(self->model)->recording, first,
                                     last);
}

static void compare(GtkWidget *widget, const char *name, GVariant *unused) {
    StsProfileModel *model = STS_PROFILE_PAGE(widget)->model;
    sts_profile_model_set_baseline(
        model, g_str_has_suffix(name, "previous") ? sts_profile_model_get_previous(model) : NULL);
}

static void compare_devices(GtkWidget *widget, const char *name, GVariant *unused) {
    sts_devices_dialog_present(GTK_WINDOW(gtk_widget_get_root(widget)),
                               get_workspace(STS_PROFILE_PAGE(widget)));
}

static void on_gpu_sought(StsProfilePage *self) {
    if (self->model != NULL)
        enable_actions(self);
}

/* The widget */

static void sts_profile_page_map(GtkWidget *widget) {
    GTK_WIDGET_CLASS(sts_profile_page_parent_class)->map(widget);
    sts_profile_model_set_active(STS_PROFILE_PAGE(widget)->model, true);
    show_state(STS_PROFILE_PAGE(widget));
}

static void sts_profile_page_unmap(GtkWidget *widget) {
    sts_profile_model_set_active(STS_PROFILE_PAGE(widget)->model, false);
    GTK_WIDGET_CLASS(sts_profile_page_parent_class)->unmap(widget);
}

static gboolean sts_profile_page_grab_focus(GtkWidget *widget) {
    StsProfilePage *self = STS_PROFILE_PAGE(widget);
    bool has_charts = gtk_stack_get_visible_child(self->stack) != GTK_WIDGET(self->status);
    return gtk_widget_grab_focus(has_charts ? self->charts : self->status_run);
}

void sts_profile_page_fit(StsProfilePage *self, int width, int height) {
    gtk_widget_set_visible(self->zoom_buttons, width >= NARROW_BELOW);
    gtk_widget_set_visible(gtk_widget_get_first_child(self->devices), width >= DEVICES_FROM);
    sts_widget_set_css_class(GTK_WIDGET(self), "narrow", width < NARROW_BELOW);
    /* Once the user has moved the divider, the tables may be smaller than they start. */
    gboolean is_moved;
    g_object_get(self->paned, "position-set", &is_moved, NULL);
    gtk_widget_set_size_request(GTK_WIDGET(self->tables), -1,
                                is_moved ? -1
                                         : MIN((int)(height * TABLES_SHARE), MOST_TABLES_HEIGHT));
}

static void on_divider_moved(StsProfilePage *self) {
    gtk_widget_set_size_request(GTK_WIDGET(self->tables), -1, -1);
}

StsProfilePage *sts_profile_page_new(StsWorkspace *workspace) {
    StsProfilePage *self = g_object_new(STS_TYPE_PROFILE_PAGE, NULL);
    self->model = sts_profile_model_new(workspace);
    self->charts = sts_chart_area_new(self->model);
    self->tables = sts_tables_pane_new(self->model);
    gtk_paned_set_start_child(self->paned, self->charts);
    gtk_paned_set_end_child(self->paned, GTK_WIDGET(self->tables));
    sts_pane_bind(self->step_bar, workspace);
    g_signal_connect_object(self->model, "data-changed", G_CALLBACK(show_data), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace, "state-changed", G_CALLBACK(show_state), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(sts_cuda_menu_get(), "items-changed", G_CALLBACK(on_gpu_sought), self,
                            G_CONNECT_SWAPPED);
    return self;
}

static void sts_profile_page_dispose(GObject *object) {
    StsProfilePage *self = STS_PROFILE_PAGE(object);
    self->listing = true;
    if (self->model != NULL) {
        g_signal_handlers_disconnect_by_data(self->model, self);
        g_signal_handlers_disconnect_by_data(get_workspace(self), self);
    }
    G_OBJECT_CLASS(sts_profile_page_parent_class)->dispose(object);
    g_clear_object(&self->model);
}

static void sts_profile_page_class_init(StsProfilePageClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sts_profile_page_dispose;
    widget_class->map = sts_profile_page_map;
    widget_class->unmap = sts_profile_page_unmap;
    widget_class->focus = sts_bin_move_focus;
    widget_class->grab_focus = sts_profile_page_grab_focus;
    gtk_widget_class_install_action(widget_class, "profile.zoom-in", NULL, zoom);
    gtk_widget_class_install_action(widget_class, "profile.zoom-out", NULL, zoom);
    gtk_widget_class_install_action(widget_class, "profile.zoom-to-all", NULL, zoom);
    gtk_widget_class_install_action(widget_class, "profile.benchmark", NULL, benchmark);
    gtk_widget_class_install_action(widget_class, "profile.compare-previous", NULL, compare);
    gtk_widget_class_install_action(widget_class, "profile.compare-devices", NULL, compare_devices);
    gtk_widget_class_install_action(widget_class, "profile.stop-comparing", NULL, compare);

    g_resources_register(sts_profile_get_resource());
    sts_load_style(STS_RESOURCE("profile/profile.css"));
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("profile/sts-profile-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, stack);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, status);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, status_run);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, simulated);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, caveat);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, zoom_buttons);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, devices);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, title);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, heaps);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, paned);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, notice);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, ending);
    gtk_widget_class_bind_template_child(widget_class, StsProfilePage, step_bar);
    gtk_widget_class_bind_template_callback(widget_class, on_heap_chosen);
    gtk_widget_class_bind_template_callback(widget_class, on_divider_moved);
}

static void sts_profile_page_init(StsProfilePage *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
}
