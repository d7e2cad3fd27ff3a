#include "ui/scene/sts-palette.h"

#include <math.h>

#include "engine/explain/sts-captions.h"

#define RGB(rgb)                                                                                   \
    { ((rgb) >> 16) / 255.0, (((rgb) >> 8) & 0xff) / 255.0, ((rgb)&0xff) / 255.0, 1 }

static const StsPalette light = {
    .axes = {RGB(0x044baf), RGB(0xbe5601), RGB(0x00865d), RGB(0x872465), RGB(0x5b3a01),
             RGB(0x1f0e67)},
    .grey_axis = RGB(0x66656f),
    .canvas = RGB(0xffffff),
    .panel = RGB(0xf6f5f8),
    .rule = RGB(0xd8d7dd),
    .ink = RGB(0x24232b),
    .dim = RGB(0x66656f),
    .on_chip = RGB(0xffffff),
    .on_cell = RGB(0x24232b),
    .error = RGB(0xc01c28),
    .warning = RGB(0x8f6200),
    .success = RGB(0x1b7a48),
    .current = RGB(0xe5a50a),
};

static const StsPalette dark = {
    .is_dark = true,
    .axes = {RGB(0x5b98fb), RGB(0xfeb349), RGB(0x53e9b1), RGB(0xe663af), RGB(0xf9ff9d),
             RGB(0xb8c8ff)},
    .grey_axis = RGB(0xa8a8b0),
    .canvas = RGB(0x1e1e1e),
    .panel = RGB(0x2a2a2d),
    .rule = RGB(0x44444a),
    .ink = RGB(0xf2f2f4),
    .dim = RGB(0xa8a8b0),
    .on_chip = RGB(0x1e1e1e),
    .on_cell = RGB(0x24232b),
    .error = RGB(0xff7b72),
    .warning = RGB(0xf8d05c),
    .success = RGB(0x8ff0a4),
    .current = RGB(0xe5a50a),
};

static const StsPalette strong_light = {
    .is_strong = true,
    .axes = {RGB(0x0041a8), RGB(0x8c3a00), RGB(0x005c3d), RGB(0x8a0c63), RGB(0x402800),
             RGB(0x1f0e67)},
    .grey_axis = RGB(0x45444d),
    .canvas = RGB(0xffffff),
    .panel = RGB(0xf6f5f8),
    .rule = RGB(0x77767f),
    .ink = RGB(0x000000),
    .dim = RGB(0x35343c),
    .on_chip = RGB(0xffffff),
    .on_cell = RGB(0x000000),
    .error = RGB(0xa00c18),
    .warning = RGB(0x6b4800),
    .success = RGB(0x0b5a30),
    .current = RGB(0xb57600),
};

static const StsPalette strong_dark = {
    .is_dark = true,
    .is_strong = true,
    .axes = {RGB(0x8cb9ff), RGB(0xfeb349), RGB(0x53e9b1), RGB(0xff97d4), RGB(0xf9ff9d),
             RGB(0xd9dfff)},
    .grey_axis = RGB(0xcfcfd6),
    .canvas = RGB(0x1e1e1e),
    .panel = RGB(0x2a2a2d),
    .rule = RGB(0x9a9aa2),
    .ink = RGB(0xffffff),
    .dim = RGB(0xdedee4),
    .on_chip = RGB(0x000000),
    .on_cell = RGB(0x000000),
    .error = RGB(0xffa39c),
    .warning = RGB(0xf8d05c),
    .success = RGB(0x8ff0a4),
    .current = RGB(0xf5c211),
};

const StsPalette *sts_palette_get(bool is_dark) { return is_dark ? &dark : &light; }

const StsPalette *sts_palette_get_strong(bool is_dark) {
    return is_dark ? &strong_dark : &strong_light;
}

StsColour sts_palette_axis(const StsPalette *self, int colour) {
    return colour < 0 ? self->grey_axis : self->axes[colour % STS_N_AXIS_COLOURS];
}

StsColour sts_colour_from_rgb(uint32_t rgb) { return (StsColour)RGB(rgb); }

StsColour sts_colour_fade(StsColour colour, double alpha) {
    colour.alpha *= alpha;
    return colour;
}

StsColour sts_colour_mix(StsColour a, StsColour b, double amount) {
    return (StsColour){a.red + (b.red - a.red) * amount, a.green + (b.green - a.green) * amount,
                       a.blue + (b.blue - a.blue) * amount, a.alpha + (b.alpha - a.alpha) * amount};
}

StsColour sts_colour_on_ramp(const uint32_t *stops, int n_stops, double position) {
    double along = fmin(fmax(position, 0), 1) * (n_stops - 1);
    int before = MIN((int)along, n_stops - 2);
    return sts_colour_mix(sts_colour_from_rgb(stops[before]),
                          sts_colour_from_rgb(stops[before + 1]), along - before);
}

StsColour sts_colour_of_slot(int64_t slot, int64_t n_slots) {
    static const uint32_t stops[] = {0xfff8dc, 0xfbd9c4, 0xe7b4d8, 0xa99be8};
    return sts_colour_on_ramp(stops, G_N_ELEMENTS(stops),
                              n_slots > 1 ? (double)slot / (double)(n_slots - 1) : 0);
}

void sts_colour_use(StsColour colour, cairo_t *cr) {
    cairo_set_source_rgba(cr, colour.red, colour.green, colour.blue, colour.alpha);
}

uint32_t sts_colour_to_rgb(StsColour colour) {
    return (uint32_t)lround(colour.red * 255) << 16 | (uint32_t)lround(colour.green * 255) << 8 |
           (uint32_t)lround(colour.blue * 255);
}

StsColourText sts_colour_text(StsColour colour) {
    StsColourText hex;
    g_snprintf(hex.text, sizeof hex.text, "#%06x", sts_colour_to_rgb(colour));
    return hex;
}

static void append_numbers(GString *markup, const StsPalette *self, int rank,
                           const int64_t *numbers, const StsAxis *axes) {
    for (int dim = 0; dim < rank; dim++) {
        StsColour colour = sts_palette_axis(self, axes != NULL ? axes[dim].colour : STS_AXIS_GREY);
        g_string_append_printf(markup, "%s<span weight=\"bold\" foreground=\"%s\">%lld</span>",
                               dim > 0 ? ", " : "", sts_colour_text(colour).text,
                               STS_LL(numbers[dim]));
    }
}

char *sts_palette_shape_markup(const StsPalette *self, int rank, const int64_t *sizes,
                               const StsAxis *axes) {
    GString *markup = g_string_new("<span allow_breaks=\"false\">(");
    append_numbers(markup, self, rank, sizes, axes);
    g_string_append(markup, rank == 1 ? ",)</span>" : ")</span>");
    return g_string_free(markup, FALSE);
}

char *sts_palette_index_markup(const StsPalette *self, const char *name, int rank,
                               const int64_t *index, const StsAxis *axes) {
    g_autofree char *escaped = g_markup_escape_text(name, -1);
    GString *markup = g_string_new(escaped);
    if (rank > 0) {
        g_string_append_c(markup, '[');
        append_numbers(markup, self, rank, index, axes);
        g_string_append_c(markup, ']');
    }
    return g_string_free(markup, FALSE);
}

char *sts_palette_layout_note(const StsPalette *self, const StsRecording *recording,
                              StsLineage *lineage, int tensor) {
    const StsTensorRecord *record = sts_recording_get_tensor(recording, tensor);
    StsLayout dense;
    sts_layout_init(&dense, record->rank, record->shape);
    g_autofree char *strides = sts_palette_shape_markup(self, dense.rank, dense.strides,
                                                        sts_lineage_get_axes(lineage, tensor));
    return sts_caption_layout(recording, tensor, strides);
}
