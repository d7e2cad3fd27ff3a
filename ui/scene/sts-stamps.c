#include "ui/scene/sts-stamps.h"

#include <math.h>

#define MAX_SIDE 128
/* Cairo places a point no more finely than this. */
#define SUBPIXELS 256.0

void sts_stamps_init(StsStamps *self, cairo_t *cr) {
    *self = (StsStamps){0};
    cairo_surface_t *target = cairo_get_group_target(cr);
    double x_scale, y_scale;
    cairo_surface_get_device_scale(target, &x_scale, &y_scale);
    cairo_get_matrix(cr, &self->matrix);
    cairo_matrix_init_scale(&self->unscaled, x_scale, y_scale);
    cairo_matrix_multiply(&self->matrix, &self->matrix, &self->unscaled);
    cairo_matrix_invert(&self->unscaled);
    self->is_usable = cairo_surface_get_type(target) == CAIRO_SURFACE_TYPE_IMAGE &&
                      self->matrix.xy == 0 && self->matrix.yx == 0 && self->matrix.xx > 0 &&
                      self->matrix.xx == self->matrix.yy;
}

void sts_stamps_clear(StsStamps *self) {
    for (int i = 0; i < STS_N_STAMPS; i++)
        cairo_pattern_destroy(self->known[i].mask);
}

static double snap(double pixels) { return round(pixels * SUBPIXELS) / SUBPIXELS; }

static bool is_same(const StsStampShape *a, const StsStampShape *b) {
    return a->box.x == b->box.x && a->box.y == b->box.y && a->box.width == b->box.width &&
           a->box.height == b->box.height && a->radius == b->radius &&
           a->line_width == b->line_width;
}

static cairo_pattern_t *new_mask(const StsStampShape *shape, StsStampPainter paint) {
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_A8, (int)ceil(sts_rect_right(shape->box)),
                                   (int)ceil(sts_rect_bottom(shape->box)));
    cairo_t *cr = cairo_create(image);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    paint(cr, shape);
    cairo_destroy(cr);
    cairo_pattern_t *mask = cairo_pattern_create_for_surface(image);
    cairo_surface_destroy(image);
    return mask;
}

/* Returns: (transfer none) (nullable) */
static cairo_pattern_t *find_mask(StsStamps *self, const StsStampShape *shape,
                                  StsStampPainter paint) {
    for (int i = 0; i < MIN(self->n_seen, STS_N_STAMPS); i++) {
        if (!is_same(&self->known[i].shape, shape))
            continue;
        if (self->known[i].mask == NULL)
            self->known[i].mask = new_mask(shape, paint);
        return self->known[i].mask;
    }
    int oldest = self->n_seen++ % STS_N_STAMPS;
    g_clear_pointer(&self->known[oldest].mask, cairo_pattern_destroy);
    self->known[oldest].shape = *shape;
    return NULL;
}

void sts_stamps_paint(StsStamps *self, cairo_t *cr, StsStampShape shape, StsStampPainter paint) {
    double scale = self->matrix.xx;
    double x = snap(shape.box.x * scale + self->matrix.x0),
           y = snap(shape.box.y * scale + self->matrix.y0);
    StsStampShape pixels = {
        {x - floor(x), y - floor(y), snap(shape.box.width * scale), snap(shape.box.height * scale)},
        shape.radius * scale,
        shape.line_width * scale};
    bool is_worth_it = self->is_usable && shape.radius > 0 &&
                       fmin(pixels.box.width, pixels.box.height) > 2 * pixels.line_width &&
                       fmax(pixels.box.width, pixels.box.height) <= MAX_SIDE;
    cairo_pattern_t *mask = is_worth_it ? find_mask(self, &pixels, paint) : NULL;
    if (mask == NULL) {
        paint(cr, &shape);
        return;
    }
    cairo_matrix_t usual, place;
    cairo_get_matrix(cr, &usual);
    cairo_matrix_init_translate(&place, -floor(x), -floor(y));
    cairo_pattern_set_matrix(mask, &place);
    cairo_set_matrix(cr, &self->unscaled);
    cairo_mask(cr, mask);
    cairo_set_matrix(cr, &usual);
}
