/* What the two pictures of the devices view share. */
#pragma once

#include "engine/explain/devices/sts-exchange.h"
#include "ui/scene/sts-scene.h"

/* How strongly a cell takes the colour of the device or rank that it comes from. */
#define STS_DEVICE_TINT 0.22

typedef struct {
    StsScene scene;
    GPtrArray *figures; /* of the step's tensors that are drawn; `figure` is one of them */
    char *summary;      /* the whole picture in words, for screen readers */
} StsDevicesScene;

static inline StsColour sts_member_colour(const StsPalette *palette, int number) {
    return sts_palette_axis(palette, number < 0 ? STS_AXIS_GREY : number % STS_N_AXIS_COLOURS);
}

/* Both draw from @top down, set the summary, and return the height taken. */
double sts_exchange_draw(StsDevicesScene *self, const StsPen *pen, StsExchange exchange, int stage,
                         double top);
/* @cursor: an element of the tensor shown that must be among those drawn. */
double sts_placement_draw(StsDevicesScene *self, const StsPen *pen, int64_t cursor, double top);
