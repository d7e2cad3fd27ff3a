/* The parts of the quantized scene. Those that draw from @y return where they end. */
#pragma once

#include "engine/explain/compounds/sts-rounding.h"
#include "ui/scene/compounds/sts-compound-scene.h"

#define STS_NUMBER_LINE_HEIGHT 152
#define STS_MAX_DOTS 256

typedef struct {
    StsScene scene;
    StsPartReader reader;
    StsPartReader *original; /* (nullable): `reader`, if the floats before are known */
    double line_top, bands_top;
    StsRect panel;
} StsQuantizedScene;

static inline bool sts_quantized_scene_read(StsQuantizedScene *self, int64_t element,
                                            StsRounding *rounding) {
    return sts_rounding_read(self->scene.figure->unpacked, self->original, element, rounding);
}

/* The cells as they were, as they are stored and as they read, and their errors. */
double sts_quantized_draw_cards(StsQuantizedScene *self, const StsPen *pen, double y,
                                int64_t reveal);
/* All the integers of @element's channel with what they stand for, and below them the few around
 * its own. */
void sts_quantized_draw_line(StsQuantizedScene *self, const StsPen *pen, StsRect area,
                             int64_t element);
