/* The colours of diagrams, and markup that uses them. */
#pragma once

#include <cairo.h>

#include "engine/explain/sts-lineage.h"

typedef struct {
    double red, green, blue, alpha;
} StsColour;

typedef struct {
    bool is_dark;
    bool is_strong; /* for high contrast: panels and cells have edges */
    StsColour axes[STS_N_AXIS_COLOURS];
    StsColour grey_axis;
    StsColour canvas, panel, rule;
    StsColour ink, dim, on_chip, on_cell;
    StsColour error, warning, success;
    StsColour current; /* the current expression; opaque, so fade it for a background */
} StsPalette;

/* Returns: (transfer none): lives as long as the process. */
const StsPalette *sts_palette_get(bool dark);
/* The same for high contrast, in which every colour of text has 7:1 against canvas and panel. */
const StsPalette *sts_palette_get_strong(bool dark);
/* @colour: an StsAxis's, so STS_AXIS_GREY too. */
StsColour sts_palette_axis(const StsPalette *self, int colour);
/* The tint of @slot in a storage of @n_slots; the same in light and dark. */
StsColour sts_colour_of_slot(int64_t slot, int64_t n_slots);

StsColour sts_colour_from_rgb(uint32_t rgb);
uint32_t sts_colour_to_rgb(StsColour colour);
StsColour sts_colour_fade(StsColour colour, double alpha);
/* @amount of the way from @a to @b. */
StsColour sts_colour_mix(StsColour a, StsColour b, double amount);
/* @position from 0 to 1 along evenly spaced @stops, which are 0xRRGGBB. */
StsColour sts_colour_on_ramp(const uint32_t *stops, int n_stops, double position);
void sts_colour_use(StsColour colour, cairo_t *cr);

/* "#044baf" */
typedef struct {
    char text[8];
} StsColourText;
StsColourText sts_colour_text(StsColour colour);

/* These return (transfer full) Pango markup. */

/* "(2, 3, 4)" or "(24,)", each number bold in its axis's colour; no line breaks inside it.
 * @sizes may as well be strides. @axes: (nullable): all grey if NULL. */
char *sts_palette_shape_markup(const StsPalette *self, int rank, const int64_t *sizes,
                               const StsAxis *axes);
/* "y[2, 1, 1]", coloured in the same way. @name is plain text. */
char *sts_palette_index_markup(const StsPalette *self, const char *name, int rank,
                               const int64_t *index, const StsAxis *axes);
/* sts_caption_layout(), with its strides in colour. */
char *sts_palette_layout_note(const StsPalette *self, const StsRecording *recording,
                              StsLineage *lineage, int tensor);
