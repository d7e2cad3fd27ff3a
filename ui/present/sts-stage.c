#include "ui/present/sts-stage.h"

#include <adwaita.h>
#include <math.h>

#include "ui/canvas/sts-canvas-private.h"
#include "ui/scene/sts-slides.h"

#define PAN_MS 400
#define ZOOM_STEP 1.15
#define FILL_STEP 1.08
#define LARGEST_ZOOM 4.0
#define SMALLEST_ZOOM 0.4
/* Below this width a scene stacks its parts, and enlarging it further gains nothing. */
#define ROOMY_WIDTH 620
/* Scenes are laid out for a little more than the stage, which leaves out their title. */
#define TITLE_ALLOWANCE 70

struct _StsStage {
    GtkWidget parent;
    StsCanvas *canvas;
    bool is_whole;
    int slide;
    GArray *slides; /* NULL until the stage has a size and a scene */
    /* What the slides were cut for. */
    int width, height;
    unsigned version;
    AdwAnimation *pan;
    StsSlide pan_from, shown;
};

G_DEFINE_FINAL_TYPE(StsStage, sts_stage, GTK_TYPE_WIDGET)

static guint slides_changed;

StsCanvas *sts_stage_get_canvas(StsStage *self) { return self->canvas; }

double sts_stage_get_zoom(StsStage *self) { return self->canvas->stage_zoom; }

/* Returns: the number of slides at @zoom, of a scene that may fill @fill times the stage. */
static guint try_layout(StsStage *self, double zoom, double fill) {
    StsCanvas *canvas = self->canvas;
    canvas->stage_zoom = zoom;
    sts_viewer_set_size(canvas->viewer, floor(self->width / zoom),
                        floor(fill * self->height / zoom) + TITLE_ALLOWANCE);
    const StsScene *scene = sts_viewer_get_scene(canvas->viewer);
    g_clear_pointer(&self->slides, g_array_unref);
    if (scene == NULL)
        return 1;
    self->slides = sts_scene_cut_into_slides(scene, self->height / zoom);
    return self->slides->len;
}

static guint try_zoom(StsStage *self, double zoom) { return try_layout(self, zoom, 1); }

static guint count_overlaps(const GArray *slides) {
    guint count = 0;
    for (guint i = 1; i < slides->len; i++)
        count +=
            g_array_index(slides, StsSlide, i).top < g_array_index(slides, StsSlide, i - 1).bottom;
    return count;
}

/* A tensor shrinks its cells to fit one slide. Where even that fails they grow again, as long as
 * it costs no further slide and linked sections are still seen together. */
static void fill_slides(StsStage *self, double zoom) {
    guint count = self->slides->len, overlaps = count_overlaps(self->slides);
    double fill = 1;
    while (fill < count && try_layout(self, zoom, fill * FILL_STEP) == count &&
           count_overlaps(self->slides) == overlaps)
        fill *= FILL_STEP;
    try_layout(self, zoom, fill);
}

static void choose_zoom(StsStage *self) {
    double least = fmin(STS_SLIDE_ZOOM, fmax((double)self->width / STS_SCENE_MIN_WIDTH, 1));
    double most = fmin(LARGEST_ZOOM, (double)self->width / ROOMY_WIDTH), zoom = least;
    if (try_zoom(self, zoom) == 1) {
        while (zoom * ZOOM_STEP <= most && try_zoom(self, zoom * ZOOM_STEP) == 1)
            zoom *= ZOOM_STEP;
        try_zoom(self, zoom);
        return;
    }
    if (!self->is_whole && sts_viewer_get_subject(self->canvas->viewer)->view == STS_VIEW_TENSOR)
        fill_slides(self, zoom);
    while (self->is_whole && zoom > SMALLEST_ZOOM && try_zoom(self, zoom /= ZOOM_STEP) > 1)
        continue;
}

static void cut(StsStage *self, int width, int height) {
    StsViewer *viewer = self->canvas->viewer;
    if (width <= 0 || height <= 0 ||
        (width == self->width && height == self->height && !sts_viewer_is_stale(viewer) &&
         sts_viewer_get_version(viewer, STS_LAYER_STILL) == self->version))
        return;
    self->width = width;
    self->height = height;
    choose_zoom(self);
    if (self->slides != NULL)
        sts_slides_keep_part(self->slides, sts_viewer_get_scene(viewer));
    self->version = sts_viewer_get_version(viewer, STS_LAYER_STILL);
}

int sts_stage_count_slides(StsStage *self) {
    cut(self, gtk_widget_get_width(GTK_WIDGET(self)), gtk_widget_get_height(GTK_WIDGET(self)));
    return self->slides != NULL ? (int)self->slides->len : 1;
}

int sts_stage_get_slide(StsStage *self) {
    return MIN(self->slide, sts_stage_count_slides(self) - 1);
}

void sts_stage_show_slide(StsStage *self, int slide, bool animate) {
    self->pan_from = self->shown;
    self->slide = slide;
    if (animate)
        adw_animation_play(self->pan);
    else
        adw_animation_skip(self->pan);
    gtk_widget_queue_allocate(GTK_WIDGET(self));
}

void sts_stage_set_whole(StsStage *self, bool whole) {
    self->is_whole = whole;
    self->width = 0;
    sts_stage_show_slide(self, 0, false);
}

static StsRect find_opening(StsStage *self) {
    double height = ceil((self->shown.bottom - self->shown.top) * self->canvas->stage_zoom);
    /* Above the middle, so that the diagram stays near its line of code. */
    return (StsRect){0, floor(fmax(self->height - height, 0) / 3), self->width, height};
}

static void sts_stage_size_allocate(GtkWidget *widget, int width, int height, int baseline) {
    StsStage *self = STS_STAGE(widget);
    cut(self, width, height);
    const StsScene *scene = sts_viewer_get_scene(self->canvas->viewer);
    double zoom = self->canvas->stage_zoom, done = adw_animation_get_value(self->pan);
    self->shown = (StsSlide){0};
    if (self->slides != NULL) {
        int last = (int)self->slides->len - 1;
        StsSlide to = g_array_index(self->slides, StsSlide, MIN(self->slide, last));
        self->shown = (StsSlide){adw_lerp(self->pan_from.top, to.top, done),
                                 adw_lerp(self->pan_from.bottom, to.bottom, done)};
    }
    int least_width, least_height;
    GtkWidget *canvas = GTK_WIDGET(self->canvas);
    gtk_widget_measure(canvas, GTK_ORIENTATION_HORIZONTAL, -1, &least_width, NULL, NULL, NULL);
    gtk_widget_measure(canvas, GTK_ORIENTATION_VERTICAL, -1, &least_height, NULL, NULL, NULL);
    GtkAllocation place = {0, (int)(find_opening(self).y - round(self->shown.top * zoom)),
                           MAX(width, least_width),
                           MAX(scene != NULL ? (int)ceil(scene->height * zoom) : 0, least_height)};
    gtk_widget_size_allocate(canvas, &place, -1);
    gtk_widget_queue_draw(widget);
    g_signal_emit(self, slides_changed, 0);
}

static void sts_stage_snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
    StsRect opening = find_opening(STS_STAGE(widget));
    gtk_snapshot_push_clip(
        snapshot, &GRAPHENE_RECT_INIT(opening.x, opening.y, opening.width, opening.height));
    gtk_widget_snapshot_child(widget, GTK_WIDGET(STS_STAGE(widget)->canvas), snapshot);
    gtk_snapshot_pop(snapshot);
}

static void sts_stage_dispose(GObject *object) {
    StsStage *self = STS_STAGE(object);
    g_clear_object(&self->pan);
    g_clear_pointer(&self->slides, g_array_unref);
    if (self->canvas != NULL)
        gtk_widget_unparent(GTK_WIDGET(g_steal_pointer(&self->canvas)));
    G_OBJECT_CLASS(sts_stage_parent_class)->dispose(object);
}

static void sts_stage_class_init(StsStageClass *class) {
    G_OBJECT_CLASS(class)->dispose = sts_stage_dispose;
    GTK_WIDGET_CLASS(class)->size_allocate = sts_stage_size_allocate;
    GTK_WIDGET_CLASS(class)->snapshot = sts_stage_snapshot;
    slides_changed = g_signal_new("slides-changed", STS_TYPE_STAGE, G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 0);
}

static void on_panned(double value, gpointer self) { gtk_widget_queue_allocate(self); }

static void sts_stage_init(StsStage *self) {
    GtkWidget *widget = GTK_WIDGET(self);
    self->canvas = STS_CANVAS(sts_canvas_new());
    self->canvas->stage_zoom = STS_SLIDE_ZOOM;
    sts_viewer_put_on_stage(self->canvas->viewer);
    gtk_widget_set_parent(GTK_WIDGET(self->canvas), widget);
    gtk_widget_set_overflow(widget, GTK_OVERFLOW_HIDDEN);
    self->pan = adw_timed_animation_new(widget, 0, 1, PAN_MS,
                                        adw_callback_animation_target_new(on_panned, self, NULL));
    adw_timed_animation_set_easing(ADW_TIMED_ANIMATION(self->pan), ADW_EASE_IN_OUT_CUBIC);
    adw_animation_skip(self->pan);
}
