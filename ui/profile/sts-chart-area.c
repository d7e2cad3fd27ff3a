#include "ui/profile/sts-chart-area-private.h"

#include <glib/gi18n-lib.h>

#include "ui/panes/sts-pane.h"
#include "ui/scene/profile/sts-details.h"

#define LEAST_WIDTH 300
#define LEAST_HEIGHT 110
#define NORMAL_DPI (96.0 * 1024)

G_DEFINE_FINAL_TYPE(StsChartArea, sts_chart_area, GTK_TYPE_WIDGET)

const StsChart *sts_chart_area_get_chart(StsChartArea *self) {
    StsChartData *data = sts_profile_model_get_data(self->model);
    GtkWidget *widget = GTK_WIDGET(self);
    if (self->chart == NULL && data != NULL && gtk_widget_get_height(widget) > 0) {
        StsChartOptions options = {floor(gtk_widget_get_width(widget) / self->zoom),
                                   floor(gtk_widget_get_height(widget) / self->zoom),
                                   STS_CHART_BOTH,
                                   sts_current_palette(),
                                   self->typesetter,
                                   .is_interactive = true};
        self->chart = sts_chart_new(data, sts_profile_model_get_view(self->model), &options);
    }
    return self->chart;
}

static void forget_chart(StsChartArea *self) {
    g_clear_pointer(&self->chart, sts_chart_free);
    g_clear_pointer(&self->still, gsk_render_node_unref);
}

static void invalidate(StsChartArea *self) {
    forget_chart(self);
    gtk_widget_queue_allocate(GTK_WIDGET(self));
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static char *describe(StsChartArea *self, const StsChartData *data) {
    g_autofree char *title =
        sts_chart_data_dup_title(data, sts_profile_model_get_view(self->model)->heap);
    /* Translators: %s is such as "9.0 ms, peak 432 MiB". */
    return g_strdup_printf(_("Timeline and memory chart: %s. The arrow keys go through it."),
                           title);
}

static void on_focus_changed(StsChartArea *self) {
    StsChartData *data = sts_profile_model_get_data(self->model);
    const StsLandmark *selected = &sts_profile_model_get_focus(self->model)->selected;
    int heap = sts_profile_model_get_view(self->model)->heap;
    g_autofree char *markup =
        data == NULL           ? NULL
        : selected->event >= 0 ? sts_event_dup_tip(data, selected->event)
        : selected->allocation >= 0
            ? sts_allocation_dup_tip(data, selected->heap, selected->allocation)
        : heap >= 0
            ? sts_moment_dup_tip(data->heaps[heap].heap, sts_profile_model_get_moment(self->model))
            : NULL;
    g_autofree char *spoken = NULL;
    if (markup != NULL)
        pango_parse_markup(markup, -1, 0, NULL, &spoken, NULL, NULL);
    g_autofree char *description = data != NULL ? describe(self, data) : g_strdup("");
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   spoken != NULL ? spoken : _("Timeline and memory chart"),
                                   GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, description, -1);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void reveal_selection(StsChartArea *self) {
    const StsChart *chart = sts_chart_area_get_chart(self);
    int index = sts_profile_model_get_focus(self->model)->selected.event, lane = 0;
    if (chart == NULL || index < 0 || chart->rows->len == 0)
        return;
    const StsEvent *event = sts_activity_get_event(chart->data->activity, index);
    while (lane < chart->data->n_lanes && chart->data->lanes[lane].number != event->track)
        lane++;
    if (lane == chart->data->n_lanes)
        return;
    bool is_folded_away;
    sts_chart_find_row(chart, lane, event->row, &is_folded_away);
    if (is_folded_away)
        sts_profile_model_toggle_lane(self->model, lane);
    chart = sts_chart_area_get_chart(self);
    int row = sts_chart_find_row(chart, lane, event->row, &is_folded_away);
    int n_shown = (int)chart->rows->len;
    if (row < chart->view.first_row || row >= chart->view.first_row + n_shown)
        sts_profile_model_scroll(self->model, MAX(row - n_shown / 3, 0));
}

static void on_scrolled(StsChartArea *self) {
    sts_profile_model_scroll(self->model, (int)lround(gtk_adjustment_get_value(self->rows)));
}

/* As pixels, so that a hover does not paint every event again. */
static GskRenderNode *render_still(StsChartArea *self, int width, int height) {
    int scale = gtk_widget_get_scale_factor(GTK_WIDGET(self));
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, width * scale, height * scale);
    cairo_surface_set_device_scale(image, scale, scale);
    cairo_t *cr = cairo_create(image);
    sts_colour_use(self->chart->options.palette->canvas, cr);
    cairo_paint(cr);
    cairo_scale(cr, self->zoom, self->zoom);
    sts_drawing_paint(self->chart->still, NULL, cr);
    cairo_destroy(cr);

    GskRenderNode *node = gsk_cairo_node_new(&GRAPHENE_RECT_INIT(0, 0, width, height));
    cr = gsk_cairo_node_get_draw_context(node);
    cairo_set_source_surface(cr, image, 0, 0);
    cairo_paint(cr);
    cairo_destroy(cr);
    cairo_surface_destroy(image);
    return node;
}

static void sts_chart_area_snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
    StsChartArea *self = STS_CHART_AREA(widget);
    int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget);
    if (sts_chart_area_get_chart(self) == NULL)
        return;
    if (self->still == NULL)
        self->still = render_still(self, width, height);
    gtk_snapshot_append_node(snapshot, self->still);

    StsChartFocus focus = *sts_profile_model_get_focus(self->model);
    focus.has_pointer = self->has_pointer && (self->drag == STS_DRAG_NONE);
    focus.pointer = self->pointer;
    g_autoptr(StsDrawing) marks = sts_chart_draw_focus(self->chart, &focus);
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(0, 0, width, height));
    cairo_scale(cr, self->zoom, self->zoom);
    sts_drawing_paint(marks, NULL, cr);
    cairo_destroy(cr);
    gtk_widget_snapshot_child(widget, self->scrollbar, snapshot);
}

static void place_scrollbar(StsChartArea *self, const StsChart *chart, int width) {
    int bar_width, bar_height, page = chart->n_rows - chart->last_first_row;
    g_signal_handlers_block_by_func(self->rows, on_scrolled, self);
    double value = gtk_adjustment_get_value(self->rows);
    gtk_adjustment_configure(self->rows,
                             lround(value) == chart->view.first_row ? value : chart->view.first_row,
                             0, chart->n_rows, 1, page, page);
    g_signal_handlers_unblock_by_func(self->rows, on_scrolled, self);
    gtk_widget_measure(self->scrollbar, GTK_ORIENTATION_HORIZONTAL, -1, &bar_width, NULL, NULL,
                       NULL);
    gtk_widget_measure(self->scrollbar, GTK_ORIENTATION_VERTICAL, -1, &bar_height, NULL, NULL,
                       NULL);
    GtkAllocation place = {width - bar_width, (int)(chart->timeline.y * self->zoom), bar_width,
                           MAX((int)(chart->timeline.height * self->zoom), bar_height)};
    gtk_widget_size_allocate(self->scrollbar, &place, -1);
}

static void sts_chart_area_size_allocate(GtkWidget *widget, int width, int height, int baseline) {
    StsChartArea *self = STS_CHART_AREA(widget);
    int dpi = 0;
    g_object_get(gtk_widget_get_settings(widget), "gtk-xft-dpi", &dpi, NULL);
    self->zoom = fmax(fmin(dpi / NORMAL_DPI, (double)width / LEAST_WIDTH), 1);
    if (self->chart != NULL && (self->chart->options.width != floor(width / self->zoom) ||
                                self->chart->options.height != floor(height / self->zoom)))
        forget_chart(self);
    const StsChart *chart = sts_chart_area_get_chart(self);
    bool scrolls = chart != NULL && chart->last_first_row > 0;
    gtk_widget_set_child_visible(self->scrollbar, scrolls);
    if (scrolls)
        place_scrollbar(self, chart, width);
}

static void sts_chart_area_measure(GtkWidget *widget, GtkOrientation orientation, int for_size,
                                   int *minimum, int *natural, int *minimum_baseline,
                                   int *natural_baseline) {
    *minimum = *natural = orientation == GTK_ORIENTATION_HORIZONTAL ? LEAST_WIDTH : LEAST_HEIGHT;
}

GtkWidget *sts_chart_area_new(StsProfileModel *model) {
    StsChartArea *self = g_object_new(STS_TYPE_CHART_AREA, NULL);
    self->model = g_object_ref(model);
    /* Other handlers of the first signal must not find a chart of the old data. */
    g_object_connect(model, "swapped-object-signal::data-changed", invalidate, self,
                     "swapped-object-signal-after::data-changed", on_focus_changed, self,
                     "swapped-object-signal::view-changed", invalidate, self,
                     "swapped-object-signal::focus-changed", on_focus_changed, self,
                     "swapped-object-signal::revealed", reveal_selection, self, NULL);
    sts_style_follow(self, G_CALLBACK(invalidate));
    g_signal_connect(self, "notify::scale-factor", G_CALLBACK(invalidate), NULL);
    return GTK_WIDGET(self);
}

static void sts_chart_area_dispose(GObject *object) {
    StsChartArea *self = STS_CHART_AREA(object);
    forget_chart(self);
    g_clear_pointer(&self->scrollbar, gtk_widget_unparent);
    g_clear_pointer(&self->typesetter, sts_typesetter_unref);
    G_OBJECT_CLASS(sts_chart_area_parent_class)->dispose(object);
    g_clear_object(&self->model);
}

static void sts_chart_area_class_init(StsChartAreaClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sts_chart_area_dispose;
    widget_class->snapshot = sts_chart_area_snapshot;
    widget_class->measure = sts_chart_area_measure;
    widget_class->size_allocate = sts_chart_area_size_allocate;
    gtk_widget_class_set_css_name(widget_class, "chart");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void sts_chart_area_init(StsChartArea *self) {
    self->zoom = 1;
    self->drag = STS_DRAG_NONE;
    self->typesetter = sts_typesetter_new(NULL);
    self->rows = gtk_adjustment_new(0, 0, 0, 1, 1, 0);
    self->scrollbar = gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, self->rows);
    gtk_widget_set_parent(self->scrollbar, GTK_WIDGET(self));
    g_signal_connect_object(self->rows, "value-changed", G_CALLBACK(on_scrolled), self,
                            G_CONNECT_SWAPPED);
    gtk_widget_set_focusable(GTK_WIDGET(self), TRUE);
    sts_chart_area_add_controllers(self);
}
