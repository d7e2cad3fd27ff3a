#include "ui/scene/sts-pen.h"

#include <math.h>

#define ICON_WIDTH 14
#define ICON_HEIGHT 12
#define BADGE_PADDING 8
#define BADGE_FONT STS_BOLD(12)
#define HEADING_HEIGHT 22

StsText sts_pen_text(const StsPen *self, StsFont font, const char *text, double max_width) {
    return sts_typesetter_set(self->typesetter, font, text, false, max_width, 1);
}

StsText sts_pen_printf(const StsPen *self, StsFont font, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return sts_pen_text(self, font, text, 0);
}

StsText sts_pen_markup(const StsPen *self, StsFont font, const char *markup, double max_width,
                       int max_lines) {
    return sts_typesetter_set(self->typesetter, font, markup, true, max_width, max_lines);
}

StsRect sts_text_place(StsText text, double x, double y, StsAlign align) {
    return (StsRect){x - text.width * (int)align / 2, y - text.height / 2, text.width, text.height};
}

static StsRect add_text(const StsPen *self, StsText text, StsRect box, StsColour colour,
                        bool upright) {
    sts_drawing_add(self->drawing,
                    (StsItem){STS_ITEM_TEXT, box, colour,
                              .text = {g_object_ref(text.layout), text.top, upright}});
    return box;
}

StsRect sts_pen_put(const StsPen *self, StsText text, double x, double y, StsAlign align,
                    StsColour colour) {
    return add_text(self, text, sts_text_place(text, x, y, align), colour, false);
}

StsRect sts_pen_put_upright(const StsPen *self, StsText text, double middle_x, double middle_y,
                            StsColour colour) {
    StsRect box = {middle_x - text.height / 2, middle_y - text.width / 2, text.height, text.width};
    return add_text(self, text, box, colour, true);
}

void sts_pen_put_inside(const StsPen *self, StsText text, StsRect box, StsColour colour) {
    sts_pen_put(self, text, sts_rect_middle_x(box), sts_rect_middle_y(box), STS_CENTRE, colour);
}

void sts_pen_fill(const StsPen *self, StsRect box, double radius, StsColour fill) {
    sts_drawing_add(self->drawing, (StsItem){STS_ITEM_BOX, box, fill, .radius = radius});
}

void sts_pen_outline(const StsPen *self, StsRect box, double radius, StsColour stroke,
                     double line_width, bool dashed) {
    sts_drawing_add(self->drawing,
                    (StsItem){STS_ITEM_BOX, box, .stroke = stroke, .line_width = line_width,
                              .dashed = dashed, .radius = radius});
}

void sts_pen_panel(const StsPen *self, StsMark mark, StsRect box) {
    const StsPalette *palette = self->palette;
    sts_drawing_add_behind(self->drawing, mark,
                           (StsItem){STS_ITEM_BOX, box, palette->panel,
                                     sts_colour_fade(palette->rule, palette->is_strong),
                                     palette->is_strong, .radius = STS_PANEL_RADIUS,
                                     .rank = STS_RANK_SECTION});
}

void sts_pen_funnel(const StsPen *self, StsRect box, double left, double right, StsColour fill) {
    double x = fmin(box.x, left), end = sts_rect_right(box);
    sts_drawing_add(self->drawing, (StsItem){STS_ITEM_FUNNEL,
                                             {x, box.y, fmax(end, right) - x, box.height},
                                             fill,
                                             .funnel = {box.x - x, end - x, left - x, right - x}});
}

void sts_pen_ring(const StsPen *self, StsRect cell) {
    /* Cells are pale in both styles, so a pale ring needs a dark edge to part it from them. */
    if (self->palette->is_dark)
        sts_pen_outline(self, sts_rect_grow(cell, 3.5, 3.5), 8, self->palette->canvas, 5.5, false);
    sts_pen_outline(self, sts_rect_grow(cell, 2, 2), 7, self->palette->ink, 2.5, false);
}

void sts_pen_dots(const StsPen *self, double x, double y, bool is_column) {
    for (int i = -1; i <= 1; i++) {
        StsRect centre = {x + (is_column ? 0 : i * 4.5), y + (is_column ? i * 4.5 : 0), 0, 0};
        sts_pen_fill(self, sts_rect_grow(centre, 1.2, 1.2), 1.2, self->palette->dim);
    }
}

void sts_pen_curve(const StsPen *self, const StsPoint points[4], StsColour colour,
                   StsLineFlags flags) {
    StsItem item = {
        STS_ITEM_CURVE, .stroke = colour, .line_width = flags & STS_LINE_THIN ? 1.5 : 2,
        .dashed = flags & STS_LINE_DASHED,
        .curve = {.has_head = flags & STS_LINE_ARROW, .avoids_text = flags & STS_LINE_AVOIDS_TEXT}};
    StsPoint low = points[0], high = points[0];
    for (int i = 0; i < 4; i++) {
        item.curve.points[i] = points[i];
        low = (StsPoint){fmin(low.x, points[i].x), fmin(low.y, points[i].y)};
        high = (StsPoint){fmax(high.x, points[i].x), fmax(high.y, points[i].y)};
    }
    item.box = sts_rect_grow((StsRect){low.x, low.y, high.x - low.x, high.y - low.y}, 4, 4);
    sts_drawing_add(self->drawing, item);
}

void sts_pen_line(const StsPen *self, StsPoint from, StsPoint to, StsColour colour,
                  StsLineFlags flags) {
    sts_pen_curve(self, (StsPoint[]){from, from, from, to}, colour, flags);
}

void sts_pen_link(const StsPen *self, StsPoint from, StsPoint to, StsColour colour,
                  StsLineFlags flags) {
    double drop = to.y - from.y;
    StsPoint points[] = {from, {from.x, from.y + drop * 0.6}, {to.x, from.y + drop * 0.3}, to};
    sts_pen_curve(self, points, colour, flags);
}

static StsText chip_text(const StsPen *self, const char *text, double height, double max_width) {
    return sts_pen_text(self, STS_BOLD((int)lround(height * 0.54)), text, max_width);
}

double sts_pen_chip_width(const StsPen *self, const char *text, double height) {
    return ceil(fmax(chip_text(self, text, height, 0).width + height * 0.6, height * 1.25));
}

void sts_pen_chip(const StsPen *self, StsRect box, StsChipStyle style, int colour,
                  const char *text) {
    StsColour hue =
        style == STS_CHIP_CLASH ? self->palette->error : sts_palette_axis(self->palette, colour);
    bool is_filled = style == STS_CHIP_SIZE;
    sts_drawing_add(self->drawing,
                    (StsItem){STS_ITEM_BOX, box, sts_colour_fade(hue, is_filled ? 1 : 0.1),
                              sts_colour_fade(hue, is_filled ? 0 : 1),
                              style == STS_CHIP_CLASH ? 2 : 1.5, style == STS_CHIP_PADDED,
                              .radius = style == STS_CHIP_STRIDE ? box.height / 2 : 6});
    if (*text != '\0')
        sts_pen_put_inside(self, chip_text(self, text, box.height, box.width - 4), box,
                           is_filled ? self->palette->on_chip : hue);
}

double sts_pen_badge_width(const StsPen *self, const char *text) {
    return ceil(sts_pen_text(self, BADGE_FONT, text, 0).width) + ICON_WIDTH + 4 + 2 * BADGE_PADDING;
}

void sts_pen_badge(const StsPen *self, double x, double y, StsRole role, const char *text) {
    const StsPalette *palette = self->palette;
    StsRect box = {x, y, sts_pen_badge_width(self, text), STS_BADGE_HEIGHT};
    StsColour ink = palette->ink;
    if (role == STS_ROLE_VIEW) {
        sts_pen_outline(self, box, STS_BADGE_HEIGHT, palette->dim, 1, false);
    } else if (role == STS_ROLE_COPY) {
        sts_pen_fill(self, box, 5, sts_colour_fade(ink, 0.88));
        ink = palette->canvas;
    } else {
        ink = role == STS_ROLE_IN_PLACE ? palette->warning : ink;
        sts_pen_fill(self, box, 5, sts_colour_fade(ink, 0.12));
    }
    StsRect icon = {x + BADGE_PADDING, sts_rect_middle_y(box) - ICON_HEIGHT / 2.0, ICON_WIDTH,
                    ICON_HEIGHT};
    sts_drawing_add(self->drawing, (StsItem){STS_ITEM_ICON, icon, ink, .icon = role});
    sts_pen_put(self, sts_pen_text(self, BADGE_FONT, text, 0), sts_rect_right(icon) + 4,
                sts_rect_middle_y(box), STS_LEFT, ink);
}

double sts_pen_heading(const StsPen *self, StsRect area, const char *title, const char *note) {
    double middle = area.y + HEADING_HEIGHT / 2.0;
    StsRect box = sts_pen_put(self, sts_pen_text(self, STS_BOLD(15), title, area.width), area.x,
                              middle, STS_LEFT, self->palette->ink);
    sts_drawing_rank_last(self->drawing, STS_RANK_SECTION);
    StsText text = sts_pen_markup(self, STS_SANS(12), note, area.width, 3);
    if (box.width + 10 + text.width <= area.width && text.height < HEADING_HEIGHT) {
        sts_pen_put(self, text, sts_rect_right(box) + 10, middle + 1, STS_LEFT, self->palette->dim);
        return HEADING_HEIGHT;
    }
    sts_pen_put(self, text, area.x, area.y + HEADING_HEIGHT + 1 + text.height / 2, STS_LEFT,
                self->palette->dim);
    return HEADING_HEIGHT + ceil(text.height) + 4;
}

StsRect sts_flow_place(StsFlow *self, double width) {
    if (self->x > 0 && self->x + width > self->area.width) {
        self->x = 0;
        self->y += self->row_height + self->gap;
    }
    StsRect box = {self->area.x + self->x, self->area.y + self->y, width, self->row_height};
    self->x += width + self->gap;
    return box;
}

double sts_flow_get_height(const StsFlow *self) {
    return self->x > 0 ? self->y + self->row_height : 0;
}
