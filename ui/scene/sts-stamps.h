/* Outlines that are turned into pixels once and then stamped. A grid is hundreds of cells of one
 * size, and tracing the round corners of each takes several times as long as copying them. */
#pragma once

#include <cairo.h>
#include <stdbool.h>

#include "ui/scene/sts-drawing.h"

#define STS_N_STAMPS 16

/* A rounded box, filled or with a `line_width` outlined on its inside. */
typedef struct {
    StsRect box;
    double radius, line_width;
} StsStampShape;

typedef void (*StsStampPainter)(cairo_t *cr, const StsStampShape *shape);

typedef struct {
    bool is_usable;          /* the target is pixels, and neither turned nor stretched */
    cairo_matrix_t matrix;   /* from the user's space to those pixels */
    cairo_matrix_t unscaled; /* makes the user's space those pixels */
    struct {
        StsStampShape shape;   /* in pixels, within one of the origin */
        cairo_pattern_t *mask; /* NULL until the shape comes a second time */
    } known[STS_N_STAMPS];
    int n_seen;
} StsStamps;

/* For as long as the matrix of @cr stays as it is. */
void sts_stamps_init(StsStamps *self, cairo_t *cr);
void sts_stamps_clear(StsStamps *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StsStamps, sts_stamps_clear)

/* Paints @shape in the source of @cr as @paint would, which is always the same function. */
void sts_stamps_paint(StsStamps *self, cairo_t *cr, StsStampShape shape, StsStampPainter paint);
