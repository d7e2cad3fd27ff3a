#include "ui/panes/sts-chip-row.h"

#include <math.h>

#define GAP 4
#define LEAST_WIDTH 32

typedef struct {
    char text[24];
    int colour;
    int width;
} Chip;

struct _StsChipRow {
    GtkWidget parent;
    StsChipStyle style;
    int count;
    Chip chips[STS_MAX_RANK];
    int hovered;
};

G_DEFINE_FINAL_TYPE(StsChipRow, sts_chip_row, GTK_TYPE_WIDGET)

static guint axis_hovered_signal;

void sts_chip_row_set(StsChipRow *self, StsChipStyle style, int count, const int64_t *numbers,
                      const StsAxis *axes) {
    /* A new size has the whole window laid out again. */
    bool keeps_size = self->count == count;
    self->style = style;
    self->count = count;
    for (int i = 0; i < count; i++) {
        Chip *chip = &self->chips[i];
        g_snprintf(chip->text, sizeof chip->text, "%lld", STS_LL(numbers[i]));
        chip->colour = axes[i].colour;
        int width = (int)ceil(sts_chip_measure(chip->text));
        keeps_size &= chip->width == MAX(width, LEAST_WIDTH);
        chip->width = MAX(width, LEAST_WIDTH);
    }
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   sts_sizes_text(count, numbers).text, -1);
    if (keeps_size)
        gtk_widget_queue_draw(GTK_WIDGET(self));
    else
        gtk_widget_queue_resize(GTK_WIDGET(self));
}

/* Fills in a box for each chip, and returns the height of all. */
static int lay_out(const StsChipRow *self, int width, StsRect *boxes) {
    int y = 0;
    for (int first = 0, end = 0; first < self->count; first = end) {
        int used = self->chips[first].width;
        for (end = first + 1; end < self->count && used + GAP + self->chips[end].width <= width;)
            used += GAP + self->chips[end++].width;
        for (int i = first, x = width - used; i < end; x += self->chips[i++].width + GAP)
            boxes[i] = (StsRect){x, y, self->chips[i].width, STS_CHIP_HEIGHT};
        y += STS_CHIP_HEIGHT + GAP;
    }
    return MAX(y - GAP, STS_CHIP_HEIGHT);
}

static GtkSizeRequestMode sts_chip_row_get_request_mode(GtkWidget *widget) {
    return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
}

static void sts_chip_row_measure(GtkWidget *widget, GtkOrientation orientation, int for_size,
                                 int *minimum, int *natural, int *minimum_baseline,
                                 int *natural_baseline) {
    StsChipRow *self = STS_CHIP_ROW(widget);
    StsRect boxes[STS_MAX_RANK];
    *minimum = *natural = LEAST_WIDTH;
    if (orientation == GTK_ORIENTATION_VERTICAL)
        *minimum = *natural = lay_out(self, for_size < 0 ? G_MAXINT16 : for_size, boxes);
    else
        for (int i = 0; i < self->count; i++)
            *minimum = *natural = MAX(*minimum, self->chips[i].width);
}

static void sts_chip_row_snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
    StsChipRow *self = STS_CHIP_ROW(widget);
    StsRect boxes[STS_MAX_RANK];
    int width = gtk_widget_get_width(widget), height = lay_out(self, width, boxes);
    cairo_t *cr =
        gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(-1, -1, width + 2, height + 2));
    for (int i = 0; i < self->count; i++)
        sts_paint_chip(cr, sts_current_palette(), boxes[i], self->style, self->chips[i].colour,
                       self->chips[i].text);
    if (self->count == 0)
        sts_paint_chip(cr, sts_current_palette(),
                       (StsRect){width - LEAST_WIDTH, 0, LEAST_WIDTH, STS_CHIP_HEIGHT},
                       STS_CHIP_PADDED, STS_AXIS_GREY, "( )");
    cairo_destroy(cr);
}

static void set_hovered(StsChipRow *self, int dim) {
    if (self->hovered == dim)
        return;
    self->hovered = dim;
    g_signal_emit(self, axis_hovered_signal, 0, dim);
}

static void on_motion(StsChipRow *self, double x, double y) {
    StsRect boxes[STS_MAX_RANK];
    lay_out(self, gtk_widget_get_width(GTK_WIDGET(self)), boxes);
    int dim = self->count - 1;
    while (dim >= 0 && !sts_rect_contains(boxes[dim], x, y))
        dim--;
    set_hovered(self, dim);
}

static void on_leave(StsChipRow *self) { set_hovered(self, -1); }

static void sts_chip_row_class_init(StsChipRowClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->get_request_mode = sts_chip_row_get_request_mode;
    widget_class->measure = sts_chip_row_measure;
    widget_class->snapshot = sts_chip_row_snapshot;
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
    axis_hovered_signal = g_signal_new("axis-hovered", STS_TYPE_CHIP_ROW, G_SIGNAL_RUN_LAST, 0,
                                       NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_INT);
}

static void sts_chip_row_init(StsChipRow *self) {
    self->hovered = -1;
    GtkEventController *motion = gtk_event_controller_motion_new();
    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), self);
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), self);
    gtk_widget_add_controller(GTK_WIDGET(self), motion);
}
