#include "ui/panes/sts-statistics-pane.h"
#include "engine/explain/compounds/sts-compound-facts.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define BAR_GAP 2

struct _StsStatisticsPane {
    StsPane parent;
    GtkWidget *figures;
    GtkLabel *min, *max, *mean, *std, *peak, *low, *high, *remark;
    GtkDrawingArea *histogram;
    StsStatistics statistics;
};

G_DEFINE_FINAL_TYPE(StsStatisticsPane, sts_statistics_pane, STS_TYPE_PANE)

static int64_t find_peak(const StsStatistics *statistics) {
    int64_t peak = 1;
    for (int i = 0; i < statistics->n_bins; i++)
        peak = MAX(peak, statistics->bins[i]);
    return peak;
}

static void draw_histogram(GtkDrawingArea *area, cairo_t *cr, int width, int height,
                           gpointer data) {
    const StsStatistics *statistics = data;
    double peak = (double)find_peak(statistics);
    double pitch = (double)(width + BAR_GAP) / MAX(statistics->n_bins, 1);
    for (int i = 0; i < statistics->n_bins; i++) {
        /* Rounding up keeps a single outlier visible. */
        double bar = ceil(height * (double)statistics->bins[i] / peak);
        double left = round(i * pitch);
        cairo_rectangle(cr, left, height - bar, round((i + 1) * pitch) - left - BAR_GAP, bar);
    }
    sts_colour_use(sts_colour_fade(sts_current_palette()->dim, 0.55), cr);
    cairo_fill(cr);
}

/* With a point whatever the locale, as Python prints it. */
static void show_number(GtkLabel *label, double number) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    const char *format = fabs(number) >= 100 && fabs(number) < 1e6 ? "%.0f" : "%.3g";
    gtk_label_set_text(label,
                       isnan(number) ? "–" : g_ascii_formatd(text, sizeof text, format, number));
    sts_widget_set_tooltip(label, g_ascii_formatd(text, sizeof text, "%.9g", number));
}

static void show_figures(StsStatisticsPane *self) {
    const StsStatistics *statistics = &self->statistics;
    show_number(self->min, statistics->min);
    show_number(self->max, statistics->max);
    show_number(self->mean, statistics->mean);
    show_number(self->std, statistics->std);
    show_number(self->low, statistics->min);
    show_number(self->high, statistics->max);
    show_number(self->peak, (double)find_peak(statistics));
    gtk_widget_queue_draw(GTK_WIDGET(self->histogram));
}

/* Returns: (transfer full) (nullable) */
static char *describe(StsValuesState state, const StsStatistics *statistics, StsDtype dtype) {
    if (state == STS_VALUES_PENDING)
        return g_strdup(_("Reading the values…"));
    if (state == STS_VALUES_NOT_KEPT)
        return g_strdup(_("The recording does not hold these values."));
    if (state == STS_VALUES_SHAPES_ONLY)
        return g_strdup(_("This tensor has a shape but no values."));
    if (statistics->n_nan + statistics->n_infinite > 0)
        return g_strdup_printf(_("Left out: %lld NaN, %lld infinite."), STS_LL(statistics->n_nan),
                               STS_LL(statistics->n_infinite));
    if (statistics->n_finite == 0)
        return g_strdup(_("This tensor has no elements."));
    if (sts_dtype_kind(dtype) == STS_KIND_COMPLEX)
        return g_strdup(_("The figures are of the magnitudes."));
    return NULL;
}

static void sts_statistics_pane_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsStatisticsPane *self = STS_STATISTICS_PANE(pane);
    StsSubject subject = sts_workspace_get_subject(workspace);
    /* A large tensor costs the worker a pass over it, which nobody would see. */
    if (subject.tensor < 0 || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    const StsTensorRecord *tensor = sts_tensor_record_get_stored(
        subject.recording, sts_recording_get_tensor(subject.recording, subject.tensor));
    StsWindow window;
    sts_window_init(&window, tensor, subject.step);
    StsValuesState state = sts_values_get_statistics(subject.values, &window, &self->statistics);
    bool has_figures = state == STS_VALUES_READY && self->statistics.n_finite > 0;
    gtk_widget_set_visible(self->figures, has_figures);
    if (has_figures)
        show_figures(self);
    g_autofree char *remark = describe(state, &self->statistics, tensor->dtype);
    if (remark == NULL && sts_recording_get_parts(subject.recording, subject.tensor) != NULL)
        remark = g_strdup(_("The figures are of the numbers that are stored, not of the cells."));
    gtk_widget_set_visible(GTK_WIDGET(self->remark), remark != NULL);
    gtk_label_set_text(self->remark, remark);
}

static void sts_statistics_pane_bound(StsPane *pane, StsWorkspace *workspace) {
    sts_pane_refresh_on(pane, "values-changed");
    g_signal_connect_after(pane, "map", G_CALLBACK(sts_pane_refresh), NULL);
}

static void sts_statistics_pane_class_init(StsStatisticsPaneClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    STS_PANE_CLASS(class)->bound = sts_statistics_pane_bound;
    STS_PANE_CLASS(class)->refresh = sts_statistics_pane_refresh;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("panes/sts-statistics-pane.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsStatisticsPane, figures);
    gtk_widget_class_bind_template_child(widget_class, StsStatisticsPane, min);
    gtk_widget_class_bind_template_child(widget_class, StsStatisticsPane, max);
    gtk_widget_class_bind_template_child(widget_class, StsStatisticsPane, mean);
    gtk_widget_class_bind_template_child(widget_class, StsStatisticsPane, std);
    gtk_widget_class_bind_template_child(widget_class, StsStatisticsPane, peak);
    gtk_widget_class_bind_template_child(widget_class, StsStatisticsPane, low);
    gtk_widget_class_bind_template_child(widget_class, StsStatisticsPane, high);
    gtk_widget_class_bind_template_child(widget_class, StsStatisticsPane, remark);
    gtk_widget_class_bind_template_child(widget_class, StsStatisticsPane, histogram);
}

static void sts_statistics_pane_init(StsStatisticsPane *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_drawing_area_set_draw_func(self->histogram, draw_histogram, &self->statistics, NULL);
}
