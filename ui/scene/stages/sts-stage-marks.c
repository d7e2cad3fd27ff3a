#include "ui/scene/stages/sts-stage-marks.h"

#include "ui/scene/sts-pages.h"

#include <math.h>

#define NUMBER_DISC 22
#define OUTCOME_RADIUS 8
#define MAX_LINES 6

double sts_stage_draw_heading(const StsPen *pen, StsRect area, int number, const char *title,
                              const char *note) {
    StsRect disc = {area.x, area.y, NUMBER_DISC, NUMBER_DISC};
    sts_pen_fill(pen, disc, NUMBER_DISC, pen->palette->ink);
    sts_drawing_rank_last(pen->drawing, STS_RANK_SECTION);
    sts_pen_put_inside(pen, sts_pen_printf(pen, STS_BOLD(13), "%d", number), disc,
                       pen->palette->canvas);
    area.x += NUMBER_DISC + 8;
    area.width -= NUMBER_DISC + 8;
    if (note != NULL)
        return sts_pen_heading(pen, area, title, note);
    sts_pen_put(pen, sts_pen_text(pen, STS_BOLD(15), title, area.width), area.x,
                sts_rect_middle_y(disc), STS_LEFT, pen->palette->ink);
    return NUMBER_DISC;
}

void sts_stage_mark_section(const StsPen *pen, StsRect area) {
    sts_pen_fill(pen, area, 0, (StsColour){0});
    sts_drawing_rank_last(pen->drawing, STS_RANK_SECTION);
}

void sts_stage_draw_outcome(const StsPen *pen, StsPoint centre, bool is_good, StsColour colour) {
    static const StsPoint strokes[2][4] = {
        {{-3.2, -3.2}, {3.2, 3.2}, {3.2, -3.2}, {-3.2, 3.2}},
        {{-4.2, 0}, {-0.8, 3.6}, {-1.8, 3.4}, {4.2, -3.2}},
    };
    sts_pen_fill(pen, sts_rect_grow((StsRect){centre.x, centre.y}, OUTCOME_RADIUS, OUTCOME_RADIUS),
                 OUTCOME_RADIUS, colour);
    for (const StsPoint *at = strokes[is_good]; at < strokes[is_good] + 4; at += 2)
        sts_pen_line(pen, (StsPoint){centre.x + at[0].x, centre.y + at[0].y},
                     (StsPoint){centre.x + at[1].x, centre.y + at[1].y}, pen->palette->canvas,
                     STS_LINE_PLAIN);
}

double sts_stage_draw_paragraph(const StsPen *pen, StsRect area, StsFont font, const char *markup,
                                StsColour colour) {
    return sts_pen_paragraph(pen, area, font, markup, MAX_LINES, colour);
}

double sts_stage_draw_verdict(const StsPen *pen, StsRect area, bool is_good, StsColour colour,
                              const char *markup) {
    sts_stage_draw_outcome(pen, (StsPoint){area.x + OUTCOME_RADIUS, area.y + OUTCOME_RADIUS + 1},
                           is_good, colour);
    area.x += 3 * OUTCOME_RADIUS;
    area.width -= 3 * OUTCOME_RADIUS;
    area.y += 1;
    return 2 + fmax(sts_stage_draw_paragraph(pen, area, STS_SANS(14), markup, pen->palette->ink),
                    2 * OUTCOME_RADIUS);
}

void sts_stage_light_axis(const StsDrawing *still, const StsPen *pen, StsTarget axis) {
    for (guint i = 0; i < still->regions->len && sts_target_is_axis(axis); i++) {
        const StsRegion *region = sts_drawing_region(still, i);
        if (sts_target_equal(region->target, axis))
            sts_pen_fill(pen, sts_rect_grow(region->box, 3, 3), 9,
                         sts_colour_fade(pen->palette->ink, 0.12));
    }
}
