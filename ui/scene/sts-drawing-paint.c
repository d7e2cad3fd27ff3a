#include <math.h>

#include "ui/scene/sts-drawing.h"
#include "ui/scene/sts-stamps.h"

#define HEAD_LENGTH 7.0
#define HEAD_HALF_WIDTH 3.6

static void trace_rounded(cairo_t *cr, StsRect box, double radius) {
    radius = fmin(radius, fmin(box.width, box.height) / 2);
    if (radius <= 0) {
        cairo_rectangle(cr, box.x, box.y, box.width, box.height);
        return;
    }
    StsRect centres = sts_rect_grow(box, -radius, -radius);
    cairo_new_sub_path(cr);
    cairo_arc(cr, sts_rect_right(centres), centres.y, radius, -G_PI_2, 0);
    cairo_arc(cr, sts_rect_right(centres), sts_rect_bottom(centres), radius, 0, G_PI_2);
    cairo_arc(cr, centres.x, sts_rect_bottom(centres), radius, G_PI_2, G_PI);
    cairo_arc(cr, centres.x, centres.y, radius, G_PI, 3 * G_PI_2);
    cairo_close_path(cr);
}

static void stroke(cairo_t *cr, const StsItem *item) {
    static const double dashes[] = {4, 3};
    cairo_set_dash(cr, dashes, item->dashed ? 2 : 0, 0);
    cairo_set_line_width(cr, item->line_width);
    sts_colour_use(item->stroke, cr);
    cairo_stroke(cr);
}

static void trace_outline(cairo_t *cr, const StsStampShape *shape) {
    double inset = shape->line_width / 2;
    trace_rounded(cr, sts_rect_grow(shape->box, -inset, -inset), shape->radius - inset);
}

static void paint_shape(cairo_t *cr, const StsStampShape *shape) {
    trace_outline(cr, shape);
    if (shape->line_width == 0) {
        cairo_fill(cr);
        return;
    }
    cairo_set_dash(cr, NULL, 0, 0);
    cairo_set_line_width(cr, shape->line_width);
    cairo_stroke(cr);
}

static void paint_box(cairo_t *cr, const StsItem *item, StsStamps *stamps) {
    StsStampShape outline = {item->box, item->radius, item->line_width};
    if (item->fill.alpha > 0) {
        sts_colour_use(item->fill, cr);
        sts_stamps_paint(stamps, cr, (StsStampShape){item->box, item->radius}, paint_shape);
    }
    if (item->stroke.alpha <= 0 || item->line_width <= 0)
        return;
    if (item->dashed) {
        trace_outline(cr, &outline);
        stroke(cr, item);
    } else {
        sts_colour_use(item->stroke, cr);
        sts_stamps_paint(stamps, cr, outline, paint_shape);
    }
}

/* Returns: (nullable): all of @layout, if it is one plain run as a cell's number is. */
static PangoGlyphItem *get_only_run(PangoLayout *layout) {
    const GSList *lines = pango_layout_get_lines_readonly(layout);
    const GSList *runs = lines->next == NULL ? ((PangoLayoutLine *)lines->data)->runs : NULL;
    PangoGlyphItem *run = runs != NULL && runs->next == NULL ? runs->data : NULL;
    bool is_plain = run != NULL && run->item->analysis.extra_attrs == NULL && run->y_offset == 0 &&
                    pango_layout_get_alignment(layout) == PANGO_ALIGN_LEFT;
    return is_plain ? run : NULL;
}

static void paint_text(cairo_t *cr, const StsItem *item) {
    /* A baseline between two pixels would blur the glyphs. */
    double baseline = pango_units_to_double(pango_layout_get_baseline(item->text.layout));
    sts_colour_use(item->fill, cr);
    /* Bare glyphs are quicker, but a document must keep its text. */
    bool is_pixels = cairo_surface_get_type(cairo_get_target(cr)) == CAIRO_SURFACE_TYPE_IMAGE;
    PangoGlyphItem *run = is_pixels && !item->text.upright ? get_only_run(item->text.layout) : NULL;
    if (run != NULL) {
        cairo_move_to(cr, round(item->box.x), round(item->box.y - item->text.top + baseline));
        pango_cairo_show_glyph_string(cr, run->item->analysis.font, run->glyphs);
        cairo_new_path(cr);
        return;
    }
    if (!item->text.upright) {
        cairo_move_to(cr, round(item->box.x),
                      round(item->box.y - item->text.top + baseline) - baseline);
        pango_cairo_show_layout(cr, item->text.layout);
        cairo_new_path(cr);
        return;
    }
    cairo_save(cr);
    cairo_translate(cr, round(item->box.x - item->text.top + baseline) - baseline,
                    sts_rect_bottom(item->box));
    cairo_rotate(cr, -G_PI_2);
    pango_cairo_show_layout(cr, item->text.layout);
    cairo_restore(cr);
}

static void paint_curve(cairo_t *cr, const StsItem *item) {
    const StsPoint *points = item->curve.points;
    StsPoint tip = points[3], along = {tip.x - points[2].x, tip.y - points[2].y};
    double length = hypot(along.x, along.y);
    bool has_head = item->curve.has_head && length > 0;
    along = has_head ? (StsPoint){along.x / length, along.y / length} : (StsPoint){0};
    StsPoint neck = {tip.x - along.x * HEAD_LENGTH, tip.y - along.y * HEAD_LENGTH};

    cairo_move_to(cr, points[0].x, points[0].y);
    cairo_curve_to(cr, points[1].x, points[1].y, points[2].x, points[2].y, neck.x + along.x,
                   neck.y + along.y);
    stroke(cr, item);
    if (!has_head)
        return;
    cairo_move_to(cr, tip.x, tip.y);
    cairo_line_to(cr, neck.x - along.y * HEAD_HALF_WIDTH, neck.y + along.x * HEAD_HALF_WIDTH);
    cairo_line_to(cr, neck.x + along.y * HEAD_HALF_WIDTH, neck.y - along.x * HEAD_HALF_WIDTH);
    cairo_fill(cr);
}

static void clip_out_texts(cairo_t *cr, const StsDrawing *drawing, StsRect within) {
    cairo_set_fill_rule(cr, CAIRO_FILL_RULE_EVEN_ODD);
    cairo_rectangle(cr, floor(within.x), floor(within.y), ceil(within.width) + 1,
                    ceil(within.height) + 1);
    for (guint i = 0; i < drawing->items->len; i++) {
        const StsItem *item = sts_drawing_item(drawing, i);
        StsRect box = sts_rect_grow(item->box, 1, 1);
        if (item->kind == STS_ITEM_TEXT && sts_rect_overlaps(box, within))
            cairo_rectangle(cr, round(box.x), round(box.y), ceil(box.width), ceil(box.height));
    }
    cairo_clip(cr);
}

/* Icons are drawn on a field of 14 by 12. */

static void paint_eye(cairo_t *cr) {
    cairo_move_to(cr, 0.5, 6);
    cairo_curve_to(cr, 3.5, 0.7, 10.5, 0.7, 13.5, 6);
    cairo_curve_to(cr, 10.5, 11.3, 3.5, 11.3, 0.5, 6);
    cairo_close_path(cr);
    cairo_stroke(cr);
    cairo_arc(cr, 7, 6, 2.1, 0, 2 * G_PI);
    cairo_fill(cr);
}

static void paint_sheets(cairo_t *cr) {
    cairo_move_to(cr, 3.5, 8.3);
    cairo_line_to(cr, 1.7, 8.3);
    cairo_line_to(cr, 1.7, 0.7);
    cairo_line_to(cr, 9.3, 0.7);
    cairo_line_to(cr, 9.3, 2.5);
    cairo_stroke(cr);
    trace_rounded(cr, (StsRect){4.5, 3.5, 8.5, 8.5}, 1.5);
    cairo_fill(cr);
}

static void paint_slots(cairo_t *cr) {
    for (int i = 0; i < 3; i++)
        trace_rounded(cr, (StsRect){i * 5.0, 2, 4, 8}, 1);
    cairo_fill(cr);
}

static void paint_pencil(cairo_t *cr) {
    static const StsPoint corners[] = {{1.5, 11.5}, {2.3, 8}, {9.8, 0.5}, {12.5, 3.2}, {5, 10.7}};
    for (size_t i = 0; i < G_N_ELEMENTS(corners); i++)
        cairo_line_to(cr, corners[i].x, corners[i].y);
    cairo_fill(cr);
}

static void paint_icon(cairo_t *cr, const StsItem *item) {
    static void (*const painters[])(cairo_t *) = {
        [STS_ROLE_OWNER] = paint_slots,
        [STS_ROLE_VIEW] = paint_eye,
        [STS_ROLE_COPY] = paint_sheets,
        [STS_ROLE_IN_PLACE] = paint_pencil,
    };
    cairo_save(cr);
    cairo_translate(cr, item->box.x, item->box.y);
    cairo_scale(cr, item->box.width / 14, item->box.height / 12);
    cairo_set_dash(cr, NULL, 0, 0);
    cairo_set_line_width(cr, 1.3);
    sts_colour_use(item->fill, cr);
    painters[item->icon](cr);
    cairo_restore(cr);
}

static void paint_image(cairo_t *cr, const StsItem *item) {
    int width = cairo_image_surface_get_width(item->image);
    int height = cairo_image_surface_get_height(item->image);
    if (width == 0 || height == 0)
        return;
    cairo_save(cr);
    if (item->is_photo) {
        trace_rounded(cr, item->box, 7);
        cairo_clip(cr);
    }
    cairo_translate(cr, item->box.x, item->box.y);
    cairo_scale(cr, item->box.width / width, item->box.height / height);
    cairo_set_source_surface(cr, item->image, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cr),
                             item->is_photo ? CAIRO_FILTER_GOOD : CAIRO_FILTER_NEAREST);
    cairo_rectangle(cr, 0, 0, width, height);
    cairo_fill(cr);
    cairo_restore(cr);
}

static void paint_funnel(cairo_t *cr, const StsItem *item) {
    StsRect box = item->box;
    cairo_move_to(cr, box.x + item->funnel.top_left, box.y);
    cairo_line_to(cr, box.x + item->funnel.top_right, box.y);
    cairo_line_to(cr, box.x + item->funnel.bottom_right, sts_rect_bottom(box));
    cairo_line_to(cr, box.x + item->funnel.bottom_left, sts_rect_bottom(box));
    sts_colour_use(item->fill, cr);
    cairo_fill(cr);
}

void sts_drawing_paint(const StsDrawing *self, const StsDrawing *under, cairo_t *cr) {
    static void (*const painters[])(cairo_t *, const StsItem *) = {
        [STS_ITEM_TEXT] = paint_text,     [STS_ITEM_CURVE] = paint_curve,
        [STS_ITEM_ICON] = paint_icon,     [STS_ITEM_IMAGE] = paint_image,
        [STS_ITEM_FUNNEL] = paint_funnel,
    };
    cairo_save(cr);
    cairo_new_path(cr);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    g_auto(StsStamps) stamps;
    sts_stamps_init(&stamps, cr);
    for (guint i = 0; i < self->items->len; i++) {
        const StsItem *item = sts_drawing_item(self, i);
        bool is_clipped = item->kind == STS_ITEM_CURVE && item->curve.avoids_text;
        if (is_clipped) {
            cairo_save(cr);
            clip_out_texts(cr, self, item->box);
            if (under != NULL)
                clip_out_texts(cr, under, item->box);
        }
        if (item->kind == STS_ITEM_BOX)
            paint_box(cr, item, &stamps);
        else
            painters[item->kind](cr, item);
        if (is_clipped)
            cairo_restore(cr);
    }
    cairo_restore(cr);
}
