#include <adwaita.h>
#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/canvas/sts-canvas-private.h"
#include "ui/sts-style.h"

#define MIN_HEIGHT 160
#define NORMAL_DPI (96.0 * 1024)
#define CAPTION_LINE 22
#define DIMMED_OPACITY 0.45
/* Beyond this a scene is not kept as pixels; only a tensor of dozens of axes gets there. */
#define MAX_CACHED_SIDE 8192
#define MAX_REPLAYED_ITEMS 150

G_DEFINE_FINAL_TYPE(StsCanvas, sts_canvas, GTK_TYPE_WIDGET)

enum { AXES_REORDERED, EDIT_CELL, AXIS_HOVERED, TENSOR_SELECTED, SUBJECT_CHOSEN, N_SIGNALS };
static guint signals[N_SIGNALS];

static graphene_rect_t to_widget(StsCanvas *self, StsRect box) {
    double zoom = self->zoom, scrolled = round(gtk_adjustment_get_value(self->scroll));
    return GRAPHENE_RECT_INIT(box.x * zoom, box.y * zoom - scrolled, box.width * zoom,
                              box.height * zoom);
}

void sts_canvas_scroll_to(StsCanvas *self, StsRect box) {
    gtk_adjustment_clamp_page(self->scroll, box.y * self->zoom, sts_rect_bottom(box) * self->zoom);
}

static void on_reorder(void *self, int tensor, const int *order) {
    g_signal_emit(self, signals[AXES_REORDERED], 0, tensor, order);
}

static void on_edit(void *self, int tensor, const int64_t *index, StsRect cell) {
    sts_canvas_scroll_to(self, cell);
    graphene_rect_t box = to_widget(self, cell);
    GdkRectangle rectangle = {(int)box.origin.x, (int)box.origin.y, (int)ceilf(box.size.width),
                              (int)ceilf(box.size.height)};
    g_signal_emit(self, signals[EDIT_CELL], 0, tensor, index, &rectangle);
}

static void on_hover_axis(void *self, int tensor, int dim) {
    g_signal_emit(self, signals[AXIS_HOVERED], 0, tensor, dim);
}

static void on_select(void *self, int tensor) {
    g_signal_emit(self, signals[TENSOR_SELECTED], 0, tensor);
}

static void on_choose(void *self, const StsSubject *subject) {
    sts_canvas_sync(self);
    g_signal_emit(self, signals[SUBJECT_CHOSEN], 0, subject);
}

static void on_act(void *self, const char *action) {
    gtk_widget_activate_action(self, action, NULL);
}

static const StsViewerHandlers handlers = {on_reorder, on_edit,   on_hover_axis,
                                           on_select,  on_choose, on_act};

/* After the frame, so that those who follow the pointer do not hold the diagram up. */
static void tell_element(gpointer data) {
    StsCanvas *self = data;
    self->element_source = 0;
    if (gtk_widget_get_width(GTK_WIDGET(self)) > 0)
        g_signal_emit_by_name(self, "element-shown", sts_viewer_get_shown_element(self->viewer));
}

void sts_canvas_sync(StsCanvas *self) {
    if (self->element_source == 0)
        self->element_source = g_idle_add_once(tell_element, self);
    /* Until it has a size, a layout would be thrown away. */
    bool has_size = gtk_widget_get_width(GTK_WIDGET(self)) > 0;
    if (has_size && sts_viewer_is_stale(self->viewer))
        sts_viewer_get_scene(self->viewer);
    for (StsLayer layer = 0; layer < STS_N_LAYERS; layer++) {
        if (has_size && self->versions[layer] == sts_viewer_get_version(self->viewer, layer))
            continue;
        if (layer == STS_LAYER_STILL && self->stage_zoom > 0)
            gtk_widget_queue_resize(GTK_WIDGET(self));
        else if (layer == STS_LAYER_STILL)
            gtk_widget_queue_allocate(GTK_WIDGET(self));
        gtk_widget_queue_draw(GTK_WIDGET(self));
    }
}

void sts_canvas_announce(StsCanvas *self) {
    const StsSubject *subject = sts_viewer_get_subject(self->viewer);
    g_autofree char *caption = NULL;
    if (subject != NULL) {
        g_autofree char *markup = sts_subject_dup_caption(subject);
        pango_parse_markup(markup, -1, 0, NULL, &caption, NULL, NULL);
    }
    g_autofree char *cursor = sts_viewer_describe_cursor(self->viewer);
    /* Readers speak a label when it changes, and the description on arrival. */
    gtk_accessible_update_property(
        GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL, cursor != NULL ? cursor : _("Diagram"),
        GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, caption != NULL ? caption : "", -1);
}

typedef struct {
    const StsDrawing *drawing, *under;
    graphene_rect_t bounds; /* in the widget's pixels */
    bool is_opaque;         /* it lies on the background */
} Layer;

static void paint_layer(StsCanvas *self, const Layer *layer, cairo_t *cr) {
    cairo_scale(cr, self->zoom, self->zoom);
    if (layer->is_opaque) {
        sts_colour_use(sts_current_palette()->canvas, cr);
        cairo_paint(cr);
    }
    sts_drawing_paint(layer->drawing, layer->under, cr);
}

/* A cairo node records what is painted, and plays it again for every frame. That is slower than
 * keeping the pixels for all but a few items. */
static GskRenderNode *render_layer(StsCanvas *self, const Layer *layer) {
    int scale = gtk_widget_get_scale_factor(GTK_WIDGET(self));
    graphene_point_t origin = layer->bounds.origin;
    int width = (int)layer->bounds.size.width, height = (int)layer->bounds.size.height;
    GskRenderNode *node = gsk_cairo_node_new(&layer->bounds);
    cairo_t *cr = gsk_cairo_node_get_draw_context(node);
    if (MAX(width, height) > MAX_CACHED_SIDE / scale ||
        (!layer->is_opaque && layer->drawing->items->len <= MAX_REPLAYED_ITEMS)) {
        paint_layer(self, layer, cr);
    } else {
        cairo_surface_t *image =
            cairo_image_surface_create(layer->is_opaque ? CAIRO_FORMAT_RGB24 : CAIRO_FORMAT_ARGB32,
                                       width * scale, height * scale);
        cairo_surface_set_device_scale(image, scale, scale);
        cairo_t *on_image = cairo_create(image);
        cairo_translate(on_image, -origin.x, -origin.y);
        paint_layer(self, layer, on_image);
        cairo_destroy(on_image);
        cairo_set_source_surface(cr, image, origin.x, origin.y);
        cairo_paint(cr);
        /* Were the image to go first, the node would have to copy it. */
        static const cairo_user_data_key_t key;
        cairo_surface_set_user_data(cairo_get_target(cr), &key, image,
                                    (cairo_destroy_func_t)cairo_surface_destroy);
    }
    cairo_destroy(cr);
    return node;
}

GskRenderNode *sts_canvas_render_pixels(StsCanvas *self, const StsDrawing *drawing, StsRect area) {
    double zoom = self->zoom;
    return render_layer(
        self, &(Layer){drawing, NULL,
                       GRAPHENE_RECT_INIT(0, 0, ceil(area.width * zoom), ceil(area.height * zoom)),
                       true});
}

/* No larger than what it holds, so that GTK repaints no more of the window than that. */
GskRenderNode *sts_canvas_render_overlay(StsCanvas *self, const StsDrawing *drawing,
                                         const StsDrawing *under) {
    double zoom = self->zoom;
    StsRect bounds = sts_drawing_get_bounds(drawing);
    if (bounds.width <= 0)
        return NULL;
    bounds = sts_rect_grow(bounds, 2, 2);
    return render_layer(self,
                        &(Layer){drawing, under,
                                 GRAPHENE_RECT_INIT(floor(bounds.x * zoom), floor(bounds.y * zoom),
                                                    ceil(bounds.width * zoom) + 1,
                                                    ceil(bounds.height * zoom) + 1)});
}

static void refresh_nodes(StsCanvas *self, const StsScene *scene) {
    int scale = gtk_widget_get_scale_factor(GTK_WIDGET(self));
    bool is_hover =
        scene != NULL && scene->map == NULL && !sts_viewer_is_dragging(self->viewer) &&
        self->versions[STS_LAYER_STILL] == sts_viewer_get_version(self->viewer, STS_LAYER_STILL);
    for (StsLayer layer = 0; layer < STS_N_LAYERS; layer++) {
        unsigned version = sts_viewer_get_version(self->viewer, layer);
        if (version == self->versions[layer] && scale == self->node_scale)
            continue;
        self->versions[layer] = version;
        if (layer == STS_LAYER_FOCUS)
            sts_canvas_fade_focus(self, is_hover);
        g_clear_pointer(&self->nodes[layer], gsk_render_node_unref);
        if (scene != NULL)
            self->nodes[layer] =
                layer == STS_LAYER_STILL
                    ? sts_canvas_render_pixels(self, scene->layers[layer],
                                               (StsRect){0, 0, scene->options.width, scene->height})
                    : sts_canvas_render_overlay(self, scene->layers[layer],
                                                scene->layers[STS_LAYER_STILL]);
    }
    self->node_scale = scale;
}

static void append_colour(GtkSnapshot *snapshot, StsColour colour, const graphene_rect_t *box) {
    GdkRGBA rgba = {colour.red, colour.green, colour.blue, colour.alpha};
    gtk_snapshot_append_color(snapshot, &rgba, box);
}

static void snapshot_layers(StsCanvas *self, GtkSnapshot *snapshot) {
    refresh_nodes(self, sts_viewer_get_scene(self->viewer));
    for (StsLayer layer = 0; layer < STS_LAYER_FOCUS; layer++)
        if (self->nodes[layer] != NULL)
            gtk_snapshot_append_node(snapshot, self->nodes[layer]);
    sts_canvas_snapshot_focus(self, snapshot);
}

static void sts_canvas_snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
    StsCanvas *self = STS_CANVAS(widget);
    graphene_rect_t all =
        GRAPHENE_RECT_INIT(0, 0, gtk_widget_get_width(widget), gtk_widget_get_height(widget));
    StsColour background = sts_current_palette()->canvas;
    append_colour(snapshot, background, &all);
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot,
                           &GRAPHENE_POINT_INIT(0, -round(gtk_adjustment_get_value(self->scroll))));
    if (!sts_canvas_snapshot_transition(self, snapshot))
        snapshot_layers(self, snapshot);
    gtk_snapshot_restore(snapshot);
    if (self->is_dimmed)
        append_colour(snapshot, sts_colour_fade(background, 1 - DIMMED_OPACITY), &all);
    gtk_widget_snapshot_child(widget, self->scrollbar, snapshot);
}

static void sts_canvas_measure(GtkWidget *widget, GtkOrientation orientation, int for_size,
                               int *minimum, int *natural, int *minimum_baseline,
                               int *natural_baseline) {
    bool is_width = orientation == GTK_ORIENTATION_HORIZONTAL;
    *minimum = is_width ? STS_SCENE_MIN_WIDTH - STS_SCENE_MARGIN : MIN_HEIGHT;
    *natural = is_width ? 790 : 760;
}

/* Large text enlarges the whole diagram, as far as its narrowest layout still fits. */
static double choose_zoom(GtkWidget *widget, int width) {
    int dpi = 0;
    g_object_get(gtk_widget_get_settings(widget), "gtk-xft-dpi", &dpi, NULL);
    return fmax(fmin(dpi / NORMAL_DPI, (double)width / STS_SCENE_MIN_WIDTH), 1);
}

static void sts_canvas_size_allocate(GtkWidget *widget, int width, int height, int baseline) {
    StsCanvas *self = STS_CANVAS(widget);
    self->zoom = self->stage_zoom > 0 ? self->stage_zoom : choose_zoom(widget, width);
    /* A caption that takes one more line must not move the diagram; its margin gives way. */
    if (width != self->laid_width || ABS(height - self->laid_height) > CAPTION_LINE * self->zoom)
        self->laid_height = height;
    self->laid_width = width;
    if (self->stage_zoom == 0)
        sts_viewer_set_size(self->viewer, floor(width / self->zoom),
                            floor(self->laid_height / self->zoom));
    const StsScene *scene = sts_viewer_get_scene(self->viewer);
    /* A scene that lacks only its bottom margin is not worth a scrollbar. */
    double needed = scene != NULL ? scene->height * self->zoom : 0;
    double extent = needed - CAPTION_LINE * self->zoom > height ? needed : height;
    gtk_adjustment_configure(self->scroll, gtk_adjustment_get_value(self->scroll), 0, extent, 48,
                             height * 0.9, height);
    gtk_widget_set_child_visible(self->scrollbar, extent > height);

    int bar_width, bar_height;
    gtk_widget_measure(self->scrollbar, GTK_ORIENTATION_HORIZONTAL, -1, &bar_width, NULL, NULL,
                       NULL);
    gtk_widget_measure(self->scrollbar, GTK_ORIENTATION_VERTICAL, -1, &bar_height, NULL, NULL,
                       NULL);
    gtk_widget_size_allocate(
        self->scrollbar, &(GtkAllocation){width - bar_width, 0, bar_width, MAX(height, bar_height)},
        -1);
    /* An editor for a cell may have been attached. */
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child != NULL;
         child = gtk_widget_get_next_sibling(child))
        if (GTK_IS_POPOVER(child))
            gtk_popover_present(GTK_POPOVER(child));
}

static void update_style(StsCanvas *self) {
    g_autofree char *font = NULL;
    g_object_get(gtk_widget_get_settings(GTK_WIDGET(self)), "gtk-font-name", &font, NULL);
    PangoFontDescription *description =
        pango_font_description_from_string(font != NULL ? font : "");
    sts_viewer_set_style(self->viewer, sts_current_palette(),
                         pango_font_description_get_family(description));
    pango_font_description_free(description);
    sts_canvas_sync(self);
}

static void sts_canvas_dispose(GObject *object) {
    g_clear_handle_id(&STS_CANVAS(object)->element_source, g_source_remove);
    g_clear_pointer(&STS_CANVAS(object)->scrollbar, gtk_widget_unparent);
    G_OBJECT_CLASS(sts_canvas_parent_class)->dispose(object);
}

static void sts_canvas_finalize(GObject *object) {
    StsCanvas *self = STS_CANVAS(object);
    for (StsLayer layer = 0; layer < STS_N_LAYERS; layer++)
        g_clear_pointer(&self->nodes[layer], gsk_render_node_unref);
    sts_canvas_clear_motion(self);
    g_object_unref(self->scroll);
    sts_viewer_free(self->viewer);
    G_OBJECT_CLASS(sts_canvas_parent_class)->finalize(object);
}

#define NEW_SIGNAL(name, ...)                                                                      \
    g_signal_new(name, STS_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,       \
                 __VA_ARGS__)

static void sts_canvas_class_init(StsCanvasClass *klass) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(klass);
    G_OBJECT_CLASS(klass)->dispose = sts_canvas_dispose;
    G_OBJECT_CLASS(klass)->finalize = sts_canvas_finalize;
    widget_class->snapshot = sts_canvas_snapshot;
    widget_class->measure = sts_canvas_measure;
    widget_class->size_allocate = sts_canvas_size_allocate;
    gtk_widget_class_set_css_name(widget_class, "canvas");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);

    signals[AXES_REORDERED] = NEW_SIGNAL("axes-reordered", 2, G_TYPE_INT, G_TYPE_POINTER);
    signals[EDIT_CELL] = NEW_SIGNAL("edit-cell", 3, G_TYPE_INT, G_TYPE_POINTER, GDK_TYPE_RECTANGLE);
    signals[AXIS_HOVERED] = NEW_SIGNAL("axis-hovered", 2, G_TYPE_INT, G_TYPE_INT);
    signals[TENSOR_SELECTED] = NEW_SIGNAL("tensor-selected", 1, G_TYPE_INT);
    signals[SUBJECT_CHOSEN] = NEW_SIGNAL("subject-chosen", 1, G_TYPE_POINTER);
    NEW_SIGNAL("element-shown", 1, G_TYPE_INT64);
    NEW_SIGNAL("step-requested", 1, G_TYPE_INT);
    NEW_SIGNAL("play-toggled", 0);
    NEW_SIGNAL("settled", 0);
}

static void sts_canvas_init(StsCanvas *self) {
    GtkWidget *widget = GTK_WIDGET(self);
    self->viewer = sts_viewer_new(&handlers, self);
    self->zoom = 1;
    self->scroll = g_object_ref_sink(gtk_adjustment_new(0, 0, 0, 0, 0, 0));
    self->scrollbar = gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, self->scroll);
    gtk_widget_add_css_class(self->scrollbar, "overlay-indicator");
    gtk_widget_set_parent(self->scrollbar, widget);
    gtk_widget_set_focusable(widget, TRUE);
    gtk_widget_set_overflow(widget, GTK_OVERFLOW_HIDDEN);
    gtk_widget_set_hexpand(widget, TRUE);
    gtk_widget_set_vexpand(widget, TRUE);
    sts_canvas_add_controllers(self);

    g_signal_connect_object(self->scroll, "value-changed", G_CALLBACK(gtk_widget_queue_draw), self,
                            G_CONNECT_SWAPPED);
    sts_style_follow(self, G_CALLBACK(update_style));
    g_signal_connect_object(gtk_widget_get_settings(widget), "notify::gtk-font-name",
                            G_CALLBACK(update_style), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(gtk_widget_get_settings(widget), "notify::gtk-xft-dpi",
                            G_CALLBACK(update_style), self, G_CONNECT_SWAPPED);
    update_style(self);
    sts_canvas_announce(self);
}

GtkWidget *sts_canvas_new(void) { return g_object_new(STS_TYPE_CANVAS, NULL); }

void sts_canvas_set_subject(StsCanvas *self, const StsSubject *subject) {
    sts_canvas_depart(self, subject);
    sts_viewer_set_subject(self->viewer, subject);
    sts_canvas_sync(self);
    sts_canvas_announce(self);
}

const StsSubject *sts_canvas_get_subject(StsCanvas *self) {
    return sts_viewer_get_subject(self->viewer);
}

void sts_canvas_values_changed(StsCanvas *self) {
    sts_viewer_values_changed(self->viewer);
    sts_canvas_sync(self);
}

void sts_canvas_set_dimmed(StsCanvas *self, gboolean dimmed) {
    self->is_dimmed = dimmed;
    sts_viewer_set_can_edit(self->viewer, !dimmed);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void sts_canvas_set_hides_result(StsCanvas *self, gboolean hides_result) {
    sts_viewer_set_hides_result(self->viewer, hides_result);
    sts_canvas_sync(self);
}

void sts_canvas_light_axis(StsCanvas *self, int dim) {
    sts_viewer_light_axis(self->viewer, dim);
    sts_canvas_sync(self);
}

static bool locate(StsCanvas *self, StsTargetKind kind, int dim, int64_t value, StsRect *box) {
    const StsSubject *subject = sts_viewer_get_subject(self->viewer);
    return subject != NULL &&
           sts_viewer_locate(self->viewer, (StsTarget){kind, subject->tensor, dim, value}, box);
}

static bool locate_cell(StsCanvas *self, const int64_t *index, StsRect *box) {
    const StsScene *scene = sts_viewer_get_scene(self->viewer);
    return scene != NULL && scene->figure != NULL &&
           locate(self, STS_TARGET_CELL, 0, sts_index_to_element(scene->figure->tensor, index),
                  box);
}

static gboolean report(StsCanvas *self, bool is_found, const StsRect *found, graphene_rect_t *box) {
    if (is_found)
        *box = to_widget(self, *found);
    return is_found;
}

gboolean sts_canvas_find_chip(StsCanvas *self, int dim, graphene_rect_t *box) {
    StsRect found;
    return report(self, locate(self, STS_TARGET_CHIP, dim, 0, &found), &found, box);
}

gboolean sts_canvas_find_cell(StsCanvas *self, const int64_t *index, graphene_rect_t *box) {
    StsRect found;
    return report(self, locate_cell(self, index, &found), &found, box);
}

char *sts_canvas_dup_cell_text(StsCanvas *self, const int64_t *index) {
    StsRect box;
    return locate_cell(self, index, &box)
               ? sts_scene_dup_texts(sts_viewer_get_scene(self->viewer), &box)
               : NULL;
}

char *sts_canvas_dup_texts(StsCanvas *self) {
    const StsScene *scene = sts_viewer_get_scene(self->viewer);
    return scene != NULL ? sts_scene_dup_texts(scene, NULL) : g_strdup("");
}

char *sts_canvas_describe_cursor(StsCanvas *self) {
    return sts_viewer_describe_cursor(self->viewer);
}
