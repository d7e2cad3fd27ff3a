/* One warp: a row of its threads, and below it the sectors of memory that they touch. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/sts-grid-plan.h"
#include "ui/scene/threads/sts-threads-private.h"

#define LANE_HEIGHT 22
#define LINK_HEIGHT 54
#define SECTOR_HEIGHT 24
#define WIDEST_LANE 30
#define LANE_FONT STS_SANS(10)
#define LABEL_GAP 6

/* The dim of a cell's target, which tells these from the cell in the grid. */
enum { AS_LANE = 1, AS_SLOT };

typedef struct {
    const StsFigure *figure;
    const StsPen *pen;
    const StsWarp *warp;
    int slots_per_sector;
    StsRect first_lane; /* with its gutter */
    StsRect sectors[STS_WARP_SIZE];
} Panel;

/* Sectors that are full are as wide as their lanes, so that the links then run straight down. */
static void place_sectors(Panel *self, StsRect row) {
    const StsWarp *warp = self->warp;
    const double jump = fmin(10, row.width / STS_WARP_SIZE / 4);
    double room = row.width;
    for (int i = 1; i < warp->n_sectors; i++)
        room -= warp->sectors[i] > warp->sectors[i - 1] + 1 ? jump : 0;
    const double pitch =
        fmin(room / warp->n_sectors, self->slots_per_sector * self->first_lane.width);
    double x = row.x;
    for (int i = 0; i < warp->n_sectors; i++, x += pitch) {
        x += i > 0 && warp->sectors[i] > warp->sectors[i - 1] + 1 ? jump : 0;
        self->sectors[i] = (StsRect){x, row.y, pitch - STS_GRID_GUTTER, SECTOR_HEIGHT};
    }
}

static StsRect locate_lane(const Panel *self, int lane) {
    StsRect box = self->first_lane;
    box.x += lane * box.width;
    box.width -= STS_GRID_GUTTER;
    return box;
}

static StsRect locate_slot(const Panel *self, int64_t slot) {
    int at = 0;
    while (self->warp->sectors[at] != slot / self->slots_per_sector)
        at++;
    StsRect box = self->sectors[at];
    box.width /= self->slots_per_sector;
    box.x += (double)(slot % self->slots_per_sector) * box.width;
    return box;
}

static void add_region(const Panel *self, StsRect box, int appearance, int lane) {
    sts_drawing_add_region(self->pen->drawing, box,
                           (StsTarget){STS_TARGET_CELL, self->figure->tensor->index, appearance,
                                       self->warp->elements[lane]});
}

static void draw_link(const Panel *self, int lane, bool is_chosen) {
    const StsRect from = locate_lane(self, lane), to = locate_slot(self, self->warp->slots[lane]);
    const StsPalette *palette = self->pen->palette;
    sts_pen_link(self->pen, (StsPoint){sts_rect_middle_x(from), sts_rect_bottom(from) + 1},
                 (StsPoint){sts_rect_middle_x(to), to.y - 1},
                 is_chosen ? palette->ink : sts_colour_fade(palette->dim, 0.6),
                 is_chosen ? STS_LINE_PLAIN : STS_LINE_THIN);
}

static void draw_lane(const Panel *self, int lane, StsColour colour, bool has_number) {
    const StsPen *pen = self->pen;
    const StsRect box = locate_lane(self, lane);
    if (self->warp->elements[lane] == STS_NO_ELEMENT) {
        sts_pen_outline(pen, box, 3, pen->palette->dim, 1, true);
        return;
    }
    sts_pen_fill(pen, box, 3, colour);
    if (has_number)
        sts_pen_put_inside(
            pen, sts_pen_printf(pen, LANE_FONT, "%d", self->warp->number * STS_WARP_SIZE + lane),
            box, pen->palette->on_cell);
    add_region(self, box, AS_LANE, lane);
    const StsRect slot = locate_slot(self, self->warp->slots[lane]);
    const double gutter = slot.width >= 8 ? 0.5 : 0;
    sts_pen_fill(pen, sts_rect_grow(slot, -gutter, 0), 0, colour);
    add_region(self, slot, AS_SLOT, lane);
    draw_link(self, lane, false);
}

/* Numbers that would touch the one before are left out. */
static void draw_sector_numbers(const Panel *self, StsRect area) {
    const StsPen *pen = self->pen;
    double free_from = area.x;
    for (int i = 0; i < self->warp->n_sectors; i++) {
        const long long sector = self->warp->sectors[i];
        StsText text = sts_pen_printf(pen, STS_TICK_FONT, _("sector %lld"), sector);
        if (text.width + LABEL_GAP > self->sectors[i].width)
            text = sts_pen_printf(pen, STS_TICK_FONT, "%lld", sector);
        const double centred = sts_rect_middle_x(self->sectors[i]) - text.width / 2;
        const double x = i == 0 ? fmax(centred, area.x) : centred;
        if (x < free_from || x + text.width > sts_rect_right(area))
            continue;
        sts_pen_put(pen, text, x, sts_rect_bottom(self->sectors[i]) + 11, STS_LEFT,
                    pen->palette->dim);
        free_from = x + text.width + LABEL_GAP;
    }
}

void sts_warp_panel_draw(const StsScene *scene, const StsPen *pen, StsRect area,
                         const StsThreadMap *map, const StsThread *thread, const StsWarp *warp) {
    const double pitch = fmin((area.width + STS_GRID_GUTTER) / STS_WARP_SIZE, WIDEST_LANE);
    Panel self = {scene->figure,
                  pen,
                  warp,
                  STS_SECTOR_BYTES / (int)sts_dtype_size(map->tensor->dtype),
                  {area.x, area.y, pitch, LANE_HEIGHT}};
    place_sectors(&self,
                  (StsRect){area.x, area.y + LANE_HEIGHT + LINK_HEIGHT, pitch * STS_WARP_SIZE});
    for (int i = 0; i < warp->n_sectors; i++)
        sts_pen_fill(pen, self.sectors[i], 0, sts_colour_fade(pen->palette->ink, 0.07));
    const int last = warp->number * STS_WARP_SIZE + warp->n_lanes - 1;
    const bool has_numbers = sts_pen_printf(pen, LANE_FONT, "%d", last).width + 3 <= pitch;
    /* The paler shade would hardly show on an empty sector. */
    const StsColour colour = sts_thread_colour(
        map, &(StsThread){{thread->block[0], thread->block[1], thread->block[2]}});
    for (int lane = 0; lane < warp->n_lanes; lane++)
        draw_lane(&self, lane, colour, has_numbers);
    for (int i = 0; i < warp->n_sectors; i++)
        sts_pen_outline(pen, self.sectors[i], 0, pen->palette->dim, 1, false);
    draw_sector_numbers(&self, area);

    const int chosen = sts_thread_map_get_rank(map, thread) % STS_WARP_SIZE;
    draw_link(&self, chosen, true);
    sts_pen_ring(pen, locate_lane(&self, chosen));
}
