/* Two rulers, each with values above it and the integers that stand for them below. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/compounds/sts-quantized-scene.h"

#define FONT STS_SANS(12)
#define END_WIDTH 64 /* for the labels at either end */
#define OVERHANG 14  /* where the dots of clamped values lie */
#define LABEL_RISE 17
#define WHOLE_Y 26
#define NEAR_Y 116
#define MAX_TICKS 32

typedef struct {
    const StsPen *pen;
    StsScaling scaling;
    double left, right, y;
    double lowest, highest; /* the integers at its ends */
} Ruler;

static double place(const Ruler *self, double integer) {
    double x = self->left + (integer - self->lowest) / (self->highest - self->lowest) *
                                (self->right - self->left);
    return isnan(x) ? self->right + OVERHANG
                    : CLAMP(x, self->left - OVERHANG, self->right + OVERHANG);
}

/* Where a value lies, in integers. */
static double to_steps(const Ruler *self, double value) {
    return value / self->scaling.scale + self->scaling.zero_point;
}

static void draw_tick(const Ruler *self, double integer, double reach, StsColour colour) {
    sts_pen_fill(self->pen,
                 (StsRect){round(place(self, integer)) - 0.75, self->y - reach, 1.5, 2 * reach}, 0,
                 colour);
}

static void draw_dot(const Ruler *self, double x, double radius, StsColour colour) {
    sts_pen_fill(self->pen, sts_rect_grow((StsRect){x, self->y}, radius, radius), radius, colour);
}

static StsText value_text(const Ruler *self, double integer, double max_width) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    double value = sts_scaling_apply(self->scaling, (int64_t)integer);
    return sts_pen_text(self->pen, FONT, g_ascii_formatd(digits, sizeof digits, "%.4g", value),
                        max_width);
}

static StsText integer_text(const Ruler *self, double integer, bool is_bold, double max_width) {
    StsFont font = is_bold ? STS_BOLD(12) : FONT;
    StsText text = sts_pen_text(self->pen, font, sts_real_text(integer).text, 0);
    if (text.width <= max_width)
        return text;
    return sts_pen_text(self->pen, font,
                        sts_number_text(sts_scalar_float(integer), STS_DIGITS_CELL).text,
                        max_width);
}

static void draw_whole(const Ruler *self) {
    const StsPen *pen = self->pen;
    const StsPalette *palette = pen->palette;
    sts_pen_fill(pen, (StsRect){self->left, self->y - 0.75, self->right - self->left, 1.5}, 0,
                 palette->dim);
    const int64_t n_steps = (int64_t)(self->highest - self->lowest);
    for (int64_t i = 1; i < n_steps && n_steps <= MAX_TICKS; i++)
        draw_tick(self, self->lowest + (double)i, 4, palette->dim);
    for (int end = 0; end < 2; end++) {
        double integer = end ? self->highest : self->lowest, x = place(self, integer);
        x += end ? 4 : -4;
        draw_tick(self, integer, 7, palette->ink);
        sts_pen_put(pen, value_text(self, integer, END_WIDTH - 4), x, self->y - LABEL_RISE,
                    end ? STS_LEFT : STS_RIGHT, palette->ink);
        sts_pen_put(pen, integer_text(self, integer, false, END_WIDTH - 4), x, self->y + LABEL_RISE,
                    end ? STS_LEFT : STS_RIGHT, palette->dim);
    }
    const double zero = place(self, self->scaling.zero_point);
    g_autofree char *words =
        g_strdup_printf(_("zero point %s"), sts_real_text(self->scaling.zero_point).text);
    const StsText texts[] = {sts_pen_text(pen, STS_BOLD(12), "0", 0),
                             sts_pen_text(pen, STS_BOLD(12), words, self->right - self->left - 4)};
    draw_tick(self, self->scaling.zero_point, 8, palette->success);
    for (int i = 0; i < 2; i++) {
        double half = texts[i].width / 2 + 1;
        sts_pen_put(pen, texts[i], CLAMP(zero, self->left + half, self->right - half),
                    self->y + (i ? LABEL_RISE : -LABEL_RISE), STS_CENTRE, palette->success);
    }
}

static double get_position(const Ruler *self, const StsRounding *rounding) {
    return rounding->has_original ? to_steps(self, rounding->original) : (double)rounding->integer;
}

static StsColour get_colour(const Ruler *self, const StsRounding *rounding) {
    return rounding->is_clamped ? self->pen->palette->error : self->pen->palette->current;
}

static void draw_dots(StsQuantizedScene *scene, const Ruler *self, int64_t channel) {
    const StsFigure *figure = scene->scene.figure;
    const int axis = figure->unpacked->record->encoding.axis;
    const int64_t n_channels = axis == STS_PER_TENSOR ? 1 : figure->tensor->shape[axis];
    const int64_t run = axis == STS_PER_TENSOR ? figure->numel : figure->tensor->strides[axis];
    for (int64_t i = 0; i < MIN(figure->numel / n_channels, STS_MAX_DOTS); i++) {
        StsRounding rounding;
        if (sts_quantized_scene_read(scene, (i / run * n_channels + channel) * run + i % run,
                                     &rounding))
            draw_dot(self, place(self, get_position(self, &rounding)), 3,
                     sts_colour_fade(get_colour(self, &rounding), 0.6));
    }
}

static void draw_near(const Ruler *self, const StsRounding *rounding) {
    const StsPen *pen = self->pen;
    const StsPalette *palette = pen->palette;
    const int n_steps = (int)(self->highest - self->lowest);
    const double pitch = (self->right - self->left) / n_steps, room = fmin(pitch - 8, 100);
    sts_pen_fill(pen, (StsRect){self->left, self->y - 0.75, self->right - self->left, 1.5}, 0,
                 palette->dim);
    for (int i = 0; i <= n_steps; i++) {
        const double integer = self->lowest + i, x = place(self, integer);
        const bool is_own = integer == (double)rounding->integer;
        draw_tick(self, integer, is_own ? 8 : 6, is_own ? palette->ink : palette->dim);
        sts_pen_put(pen, value_text(self, integer, room), x, self->y - LABEL_RISE, STS_CENTRE,
                    palette->ink);
        sts_pen_put(pen, integer_text(self, integer, is_own, room), x, self->y + LABEL_RISE,
                    STS_CENTRE, is_own ? palette->ink : palette->dim);
    }
    g_autofree char *words =
        g_strdup_printf(_("one step is the scale, %s"), sts_real_text(self->scaling.scale).text);
    sts_pen_put(pen, sts_pen_text(pen, FONT, words, self->right - self->left + END_WIDTH),
                (self->left + self->right) / 2, self->y + 2 * LABEL_RISE, STS_CENTRE, palette->dim);
    const double from = place(self, get_position(self, rounding));
    const double to = place(self, (double)rounding->integer);
    sts_pen_fill(pen, (StsRect){fmin(from, to), self->y - 2, fabs(to - from), 4}, 0,
                 rounding->is_clamped ? palette->error : palette->warning);
    draw_dot(self, from, 5, get_colour(self, rounding));
}

void sts_quantized_draw_line(StsQuantizedScene *self, const StsPen *pen, StsRect area,
                             int64_t element) {
    StsUnpacked *tensor = self->scene.figure->unpacked;
    const StsForm form = tensor->record->encoding.form;
    const int64_t channel = sts_unpacked_get_channel(tensor, element);
    Ruler whole = {pen,
                   .left = area.x + END_WIDTH,
                   .right = sts_rect_right(area) - END_WIDTH,
                   .y = area.y + WHOLE_Y,
                   .lowest = (double)sts_form_get_lowest(form),
                   .highest = (double)sts_form_get_highest(form)};
    if (!sts_unpacked_read_scaling(tensor, channel, &whole.scaling))
        return;
    draw_whole(&whole);
    draw_dots(self, &whole, channel);
    StsRounding rounding;
    if (!sts_quantized_scene_read(self, element, &rounding))
        return;
    const int reach = area.width < 520 ? 1 : 2;
    Ruler near = whole;
    near.y = area.y + NEAR_Y - 6;
    near.lowest = CLAMP((double)rounding.integer - reach, whole.lowest, whole.highest - 2 * reach);
    near.highest = near.lowest + 2 * reach;
    const double top = whole.y + LABEL_RISE + 10, from = place(&whole, near.lowest) - 1;
    sts_pen_funnel(pen,
                   (StsRect){from, top, place(&whole, near.highest) + 1 - from,
                             near.y - LABEL_RISE - 10 - top},
                   near.left, near.right, sts_colour_fade(pen->palette->current, 0.14));
    const double x = place(&whole, get_position(&whole, &rounding));
    draw_dot(&whole, x, 6.5, pen->palette->canvas);
    draw_dot(&whole, x, 5, get_colour(&whole, &rounding));
    draw_near(&near, &rounding);
}
