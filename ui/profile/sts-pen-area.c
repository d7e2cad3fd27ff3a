#include "ui/profile/sts-pen-area.h"

#include <math.h>

#include "ui/panes/sts-pane.h"

#define LEAST_WIDTH 240

struct _StsPenArea {
    GtkWidget parent;
    StsPenFunc draw;
    gpointer owner;
    StsTypesetter *typesetter;
    StsDrawing *drawing; /* (nullable) */
    int width, height;   /* of that drawing */
};

G_DEFINE_FINAL_TYPE(StsPenArea, sts_pen_area, GTK_TYPE_WIDGET)

static const StsDrawing *lay_out(StsPenArea *self, int width) {
    if (self->drawing != NULL && self->width == width)
        return self->drawing;
    g_clear_pointer(&self->drawing, sts_drawing_free);
    sts_typesetter_trim(self->typesetter);
    self->drawing = sts_drawing_new();
    self->width = width;
    StsPen pen = {self->drawing, sts_current_palette(), self->typesetter};
    self->height = (int)ceil(self->draw(self->owner, &pen, width));
    return self->drawing;
}

void sts_pen_area_redraw(StsPenArea *self) {
    g_clear_pointer(&self->drawing, sts_drawing_free);
    gtk_widget_queue_resize(GTK_WIDGET(self));
}

int64_t sts_pen_area_pick(StsPenArea *self, double x, double y) {
    const StsRegion *region =
        sts_drawing_hit(lay_out(self, gtk_widget_get_width(GTK_WIDGET(self))), x, y);
    return region != NULL ? region->target.value : -1;
}

bool sts_pen_area_locate(StsPenArea *self, int64_t value, StsRect *box) {
    int width = gtk_widget_get_width(GTK_WIDGET(self));
    const StsRegion *region =
        width > 0
            ? sts_drawing_find(lay_out(self, width), (StsTarget){STS_TARGET_BUTTON, .value = value})
            : NULL;
    if (region != NULL)
        *box = region->box;
    return region != NULL;
}

static GtkSizeRequestMode sts_pen_area_get_request_mode(GtkWidget *widget) {
    return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
}

static void sts_pen_area_measure(GtkWidget *widget, GtkOrientation orientation, int for_size,
                                 int *minimum, int *natural, int *minimum_baseline,
                                 int *natural_baseline) {
    StsPenArea *self = STS_PEN_AREA(widget);
    if (orientation == GTK_ORIENTATION_VERTICAL && for_size > 0)
        lay_out(self, for_size);
    *minimum = *natural = orientation == GTK_ORIENTATION_HORIZONTAL ? LEAST_WIDTH
                          : for_size > 0                            ? self->height
                                                                    : 0;
}

static void sts_pen_area_snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
    int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget);
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(0, 0, width, height));
    sts_drawing_paint(lay_out(STS_PEN_AREA(widget), width), NULL, cr);
    cairo_destroy(cr);
}

StsPenArea *sts_pen_area_new(StsPenFunc draw, gpointer owner) {
    StsPenArea *self = g_object_new(STS_TYPE_PEN_AREA, NULL);
    self->draw = draw;
    self->owner = owner;
    return self;
}

static void sts_pen_area_finalize(GObject *object) {
    StsPenArea *self = STS_PEN_AREA(object);
    g_clear_pointer(&self->drawing, sts_drawing_free);
    sts_typesetter_unref(self->typesetter);
    G_OBJECT_CLASS(sts_pen_area_parent_class)->finalize(object);
}

static void sts_pen_area_class_init(StsPenAreaClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = sts_pen_area_finalize;
    widget_class->get_request_mode = sts_pen_area_get_request_mode;
    widget_class->measure = sts_pen_area_measure;
    widget_class->snapshot = sts_pen_area_snapshot;
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void sts_pen_area_init(StsPenArea *self) {
    self->typesetter = sts_typesetter_new(NULL);
    sts_style_follow(self, G_CALLBACK(sts_pen_area_redraw));
}
