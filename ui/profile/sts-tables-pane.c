#include "ui/profile/sts-tables-pane.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/profile/sts-units.h"
#include "ui/builder/sts-controls.h"
#include "ui/panes/sts-pane.h"
#include "ui/profile/sts-pen-area.h"
#include "ui/profile/sts-report-view.h"
#include "ui/profile/sts-table-job.h"
#include "ui/scene/profile/sts-split-bar.h"
#include "ui/scene/profile/sts-training-bars.h"

/* Lets a drag of the range or the cursor go on smoothly. */
#define SETTLE_MS 80

struct _StsTablesPane {
    AdwBin parent;
    GtkDropDown *chooser;
    GtkLabel *scope, *summary;
    GtkWidget *search, *clear_range, *map_scroller;
    GtkBox *body, *map_box;
    StsReportView *table;
    StsPenArea *splits, *map;

    StsProfileModel *model;           /* NULL once disposed */
    StsTableKind kinds[STS_N_TABLES]; /* those in the chooser */
    int n_kinds;
    StsTableKind wanted;         /* the user's last choice, or STS_N_TABLES */
    StsRecording *last_baseline; /* only compared */
    StsTableJob *shown;
    bool working, listing;
    guint settle_source;
};

G_DEFINE_FINAL_TYPE(StsTablesPane, sts_tables_pane, ADW_TYPE_BIN)

static StsTableRequest make_request(StsTablesPane *self, StsTableKind kind) {
    return (StsTableRequest){kind,
                             sts_profile_model_get_data(self->model),
                             sts_profile_model_get_baseline(self->model),
                             sts_profile_model_get_period(self->model),
                             sts_profile_model_get_view(self->model)->heap,
                             sts_profile_model_get_moment(self->model)};
}

static bool is_shown_current(StsTablesPane *self) {
    return self->shown != NULL && self->model != NULL &&
           self->shown->request.data == sts_profile_model_get_data(self->model);
}

char *sts_tables_pane_dup_csv(StsTablesPane *self) { return sts_report_view_dup_csv(self->table); }

/* The selection */

static bool stands_for_selection(const StsLandmark *row, gpointer data) {
    StsTablesPane *self = data;
    const StsLandmark *selected = &sts_profile_model_get_focus(self->model)->selected;
    const StsTableRequest *request = &self->shown->request;
    if (row->allocation >= 0)
        return row->allocation == selected->allocation && row->heap == selected->heap;
    if (row->event < 0 || selected->event < 0 || row->event == selected->event)
        return row->event >= 0 && row->event == selected->event;
    const StsActivity *activity = request->data->activity;
    const StsEvent *a = sts_activity_get_event(activity, row->event);
    const StsEvent *b = sts_activity_get_event(activity, selected->event);
    if (request->kind == STS_TABLE_LINES)
        return a->step >= 0 && a->step == b->step;
    return a->name == b->name && (request->kind != STS_TABLE_SHAPES ||
                                  sts_activity_get_detail(activity, a->detail)->shapes ==
                                      sts_activity_get_detail(activity, b->detail)->shapes);
}

static void mark_selection(StsTablesPane *self) {
    if (!is_shown_current(self))
        return;
    sts_report_view_mark(self->table, stands_for_selection, self);
    if (self->shown->segments != NULL)
        sts_pen_area_redraw(self->map);
}

static void on_chosen(StsTablesPane *self, const StsLandmark *landmark, gboolean activated) {
    if (!is_shown_current(self))
        return;
    StsLandmark chosen = *landmark;
    if (sts_table_is_of_moment(self->shown->request.kind))
        chosen.moment = -1;
    sts_profile_model_select(self->model, chosen,
                             activated ? STS_SELECT_AND_ZOOM : STS_SELECT_AND_PAN);
}

/* The drawn parts */

static const StsHeap *get_shown_heap(StsTablesPane *self) {
    return self->shown->request.data->heaps[self->shown->request.heap].heap;
}

static double draw_splits(gpointer data, const StsPen *pen, double width) {
    StsTablesPane *self = data;
    bool has_splits = self->shown != NULL && self->shown->splits != NULL;
    if (!has_splits)
        return 0;
    double height = sts_split_bars_draw(pen, self->shown->splits, width);
    return height + sts_phase_bar_draw(pen, &self->shown->phases, (StsRect){0, height, width, 0});
}

static double draw_map(gpointer data, const StsPen *pen, double width) {
    StsTablesPane *self = data;
    if (!is_shown_current(self) || self->shown->segments == NULL)
        return 0;
    return sts_segment_map_draw(pen, get_shown_heap(self), self->shown->segments,
                                sts_profile_model_get_focus(self->model)->selected.allocation,
                                width);
}

static gboolean on_map_tooltip(StsTablesPane *self, int x, int y, gboolean by_keyboard,
                               GtkTooltip *tooltip) {
    int block = (int)sts_pen_area_pick(self->map, x, y);
    if (block < 0)
        return FALSE;
    const StsSegmentState *state = self->shown->segments;
    int allocation = g_array_index(state->blocks, StsHeapBlock, block).allocation;
    g_auto(StsAllocationLabel) label = {0};
    if (allocation >= 0)
        sts_memory_labels_get(self->shown->request.data->labels, get_shown_heap(self), allocation,
                              &label);
    g_autofree char *text =
        sts_segment_state_describe(state, get_shown_heap(self), block, label.name);
    gtk_tooltip_set_text(tooltip, text);
    return TRUE;
}

static void on_map_clicked(StsTablesPane *self, int count, double x, double y) {
    int64_t block = sts_pen_area_pick(self->map, x, y);
    int allocation =
        block >= 0 ? g_array_index(self->shown->segments->blocks, StsHeapBlock, block).allocation
                   : -1;
    if (allocation < 0)
        return;
    const StsTableRequest *request = &self->shown->request;
    StsLandmark landmark =
        sts_landmark_of_allocation(request->data->recording, request->heap, allocation);
    on_chosen(self, &landmark, count > 1);
}

/* Working tables out */

static void show_scope(StsTablesPane *self, const StsTableRequest *request) {
    bool has_range = request->period.end != STS_MAX_TIME_NS && request->kind != STS_TABLE_TRAFFIC;
    bool has_cursor = !isnan(sts_profile_model_get_focus(self->model)->cursor);
    if (sts_table_is_of_moment(request->kind))
        gtk_label_set_text(self->scope, has_cursor ? _("At the cursor") : _("At the peak"));
    else if (request->kind >= STS_TABLE_CHANGED_TOTALS)
        gtk_label_set_text(self->scope, _("From the other recording to this one"));
    else if (has_range)
        sts_label_printf(
            self->scope, _("In the selected %s"),
            sts_duration_text((double)(request->period.end - request->period.start)).text);
    else
        gtk_label_set_text(self->scope, _("In the whole recording"));
    gtk_widget_set_visible(self->clear_range,
                           has_range || (has_cursor && sts_table_is_of_moment(request->kind)));
}

/* Takes @job, which may be NULL. */
static void show_job(StsTablesPane *self, StsTableJob *job) {
    g_autoptr(StsTableJob) old = self->shown;
    bool has_map = job != NULL && job->segments != NULL;
    bool has_splits = job != NULL && job->splits != NULL && job->splits->len > 0;
    self->shown = job;
    sts_report_view_set_report(self->table, job != NULL ? job->report : NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->table), !has_map);
    gtk_widget_set_visible(self->search, !has_map);
    gtk_widget_set_visible(self->map_scroller, has_map);
    gtk_widget_set_visible(GTK_WIDGET(self->splits), has_splits);
    gtk_label_set_text(self->summary, has_map ? job->segments->summary : "");
    g_autofree char *splits = has_splits ? sts_splits_describe(job->splits) : g_strdup("");
    sts_widget_set_tooltip(self->splits, splits);
    sts_widget_set_label(GTK_WIDGET(self->splits), splits);
    sts_pen_area_redraw(self->splits);
    sts_pen_area_redraw(self->map);
    mark_selection(self);
}

static void update(StsTablesPane *self);

static void work(GTask *task, gpointer source, gpointer job, GCancellable *cancellable) {
    sts_table_job_run(job);
    g_task_return_pointer(task, job, (GDestroyNotify)sts_table_job_free);
}

/* Where the GPU did nothing, what the CPU did is the answer, unless the user chose otherwise. */
static void leave_idle_table(StsTablesPane *self) {
    const StsTableJob *job = self->shown;
    if (self->wanted != STS_N_TABLES || job == NULL || job->request.kind != STS_TABLE_KERNELS ||
        job->report == NULL || sts_report_get_n_rows(job->report) > 0)
        return;
    self->listing = true;
    for (int i = 0; i < self->n_kinds; i++)
        if (self->kinds[i] == STS_TABLE_OPS)
            gtk_drop_down_set_selected(self->chooser, i);
    self->listing = false;
}

static void on_worked(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(StsTablesPane) self = data;
    g_autoptr(StsTableJob) job = g_task_propagate_pointer(G_TASK(result), NULL);
    self->working = false;
    if (self->model == NULL)
        return;
    if (job->request.data == sts_profile_model_get_data(self->model))
        show_job(self, g_steal_pointer(&job));
    leave_idle_table(self);
    update(self);
}

static void update(StsTablesPane *self) {
    guint position = gtk_drop_down_get_selected(self->chooser);
    g_clear_handle_id(&self->settle_source, g_source_remove);
    if (position >= (guint)self->n_kinds)
        return;
    StsTableRequest request = make_request(self, self->kinds[position]);
    bool is_shown = self->shown != NULL && sts_table_request_equal(&request, &self->shown->request);
    gtk_widget_set_sensitive(GTK_WIDGET(self->scope), is_shown);
    if (is_shown)
        show_scope(self, &request);
    if (is_shown || self->working)
        return;
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_worked, g_object_ref(self));
    self->working = true;
    g_task_set_task_data(task, sts_table_job_new(&request), NULL);
    g_task_run_in_thread(task, work);
}

static void on_settled(gpointer data) {
    StsTablesPane *self = data;
    self->settle_source = 0;
    update(self);
}

static void on_focus_changed(StsTablesPane *self) {
    mark_selection(self);
    g_clear_handle_id(&self->settle_source, g_source_remove);
    self->settle_source = g_timeout_add_once(SETTLE_MS, on_settled, self);
}

static void on_kind_chosen(StsTablesPane *self) {
    guint position = gtk_drop_down_get_selected(self->chooser);
    if (self->listing || position >= (guint)self->n_kinds)
        return;
    self->wanted = self->kinds[position];
    update(self);
}

/* A new baseline brings its comparison to the front. */
static StsTableKind choose_kind(StsTablesPane *self, const StsTableRequest *request) {
    if (request->baseline != NULL && request->baseline != self->last_baseline)
        self->wanted = STS_TABLE_CHANGED_TOTALS;
    self->last_baseline = request->baseline;
    return self->wanted;
}

static void list_kinds(StsTablesPane *self) {
    g_autoptr(GtkStringList) titles = gtk_string_list_new(NULL);
    StsTableRequest request = make_request(self, 0);
    StsTableKind wanted = choose_kind(self, &request);
    guint position = 0;
    self->n_kinds = 0;
    for (; request.data != NULL && request.kind < STS_N_TABLES; request.kind++) {
        if (!sts_table_request_is_possible(&request))
            continue;
        position = request.kind == wanted ? (guint)self->n_kinds : position;
        self->kinds[self->n_kinds++] = request.kind;
        gtk_string_list_append(titles, sts_table_kind_get_title(request.kind));
    }
    self->listing = true;
    gtk_drop_down_set_model(self->chooser, G_LIST_MODEL(titles));
    gtk_drop_down_set_selected(self->chooser, position);
    self->listing = false;
    if (self->n_kinds == 0)
        show_job(self, NULL);
    gtk_widget_set_visible(GTK_WIDGET(self), self->n_kinds > 0);
    sts_pen_area_redraw(self->map);
    update(self);
}

static void on_search_changed(StsTablesPane *self) {
    sts_report_view_set_search(self->table, gtk_editable_get_text(GTK_EDITABLE(self->search)));
}

static void on_clear_range(StsTablesPane *self) {
    sts_profile_model_set_range(self->model, NAN, NAN);
    sts_profile_model_set_cursor(self->model, NAN);
}

StsTablesPane *sts_tables_pane_new(StsProfileModel *model) {
    StsTablesPane *self = g_object_new(STS_TYPE_TABLES_PANE, NULL);
    self->model = g_object_ref(model);
    g_object_connect(model, "swapped-object-signal::data-changed", list_kinds, self,
                     "swapped-object-signal::focus-changed", on_focus_changed, self, NULL);
    return self;
}

static void sts_tables_pane_dispose(GObject *object) {
    StsTablesPane *self = STS_TABLES_PANE(object);
    if (self->model != NULL)
        g_signal_handlers_disconnect_by_data(self->model, self);
    self->n_kinds = 0;
    g_clear_handle_id(&self->settle_source, g_source_remove);
    g_clear_object(&self->model);
    g_clear_pointer(&self->shown, sts_table_job_free);
    G_OBJECT_CLASS(sts_tables_pane_parent_class)->dispose(object);
}

static void sts_tables_pane_class_init(StsTablesPaneClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sts_tables_pane_dispose;
    g_type_ensure(STS_TYPE_REPORT_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("profile/sts-tables-pane.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsTablesPane, chooser);
    gtk_widget_class_bind_template_child(widget_class, StsTablesPane, scope);
    gtk_widget_class_bind_template_child(widget_class, StsTablesPane, summary);
    gtk_widget_class_bind_template_child(widget_class, StsTablesPane, search);
    gtk_widget_class_bind_template_child(widget_class, StsTablesPane, clear_range);
    gtk_widget_class_bind_template_child(widget_class, StsTablesPane, map_scroller);
    gtk_widget_class_bind_template_child(widget_class, StsTablesPane, body);
    gtk_widget_class_bind_template_child(widget_class, StsTablesPane, map_box);
    gtk_widget_class_bind_template_child(widget_class, StsTablesPane, table);
    gtk_widget_class_bind_template_callback(widget_class, on_kind_chosen);
    gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_clear_range);
    gtk_widget_class_bind_template_callback(widget_class, on_chosen);
}

static void sts_tables_pane_init(StsTablesPane *self) {
    self->wanted = STS_N_TABLES;
    gtk_widget_init_template(GTK_WIDGET(self));
    self->splits = sts_pen_area_new(draw_splits, self);
    gtk_box_insert_child_after(self->body, GTK_WIDGET(self->splits),
                               gtk_widget_get_first_child(GTK_WIDGET(self->body)));
    self->map = sts_pen_area_new(draw_map, self);
    gtk_box_append(self->map_box, GTK_WIDGET(self->map));
    gtk_widget_set_name(GTK_WIDGET(self->map), "segment_map");
    sts_widget_set_label(GTK_WIDGET(self->map), sts_table_kind_get_title(STS_TABLE_SEGMENT_MAP));
    gtk_widget_set_has_tooltip(GTK_WIDGET(self->map), TRUE);
    g_signal_connect_swapped(self->map, "query-tooltip", G_CALLBACK(on_map_tooltip), self);
    gtk_widget_add_controller(GTK_WIDGET(self->map),
                              g_object_connect(gtk_gesture_click_new(), "swapped-signal::released",
                                               on_map_clicked, self, NULL));
}
