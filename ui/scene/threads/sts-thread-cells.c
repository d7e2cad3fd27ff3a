/* A tensor's cells, each with the number of its thread in the colour of its block. */
#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#include "ui/scene/sts-grid-plan.h"
#include "ui/scene/sts-pages.h"
#include "ui/scene/threads/sts-threads-private.h"

#define CELL_FONT STS_SANS(11)
/* A row of 32 then fits the canvas of the default window. */
#define LEAST_CELL_WIDTH 22
#define ROOMY_CELL_WIDTH 36
#define CELL_HEIGHT 24
#define N_HUES 6
#define SWATCH 12
#define EXAMPLE_LANE 5

typedef struct {
    StsScene *scene;
    const StsThreadMap *map;
    int example_rating;
    /* The first blocks that were drawn, for the legend. */
    StsThread blocks[N_HUES];
    int n_blocks;
    bool has_more_blocks, has_untaken;
} Cells;

static StsColour colour_of(const int64_t *block, bool is_pale) {
    static const uint32_t hues[N_HUES] = {0x9CC7FB, 0xF8D36B, 0x8FDDB0,
                                          0xF5A9CB, 0xC3B4F7, 0xF9B98A};
    /* Neighbours differ along every way, and on the diagonals too. */
    const int64_t hue = block[0] % N_HUES + 2 * (block[1] % N_HUES) + 3 * (block[2] % N_HUES);
    return sts_colour_mix(sts_colour_from_rgb(hues[hue % N_HUES]), sts_colour_from_rgb(0xFFFFFF),
                          is_pale ? 0.55 : 0);
}

StsColour sts_thread_colour(const StsThreadMap *map, const StsThread *thread) {
    return colour_of(thread->block, sts_thread_map_get_rank(map, thread) / STS_WARP_SIZE % 2 == 1);
}

/* "5", or "5,1" in a block of two ways. */
static StsText set_label(const StsPen *pen, const StsThreadMap *map, const int64_t *thread) {
    const int n_ways = map->block[2] > 1 ? 3 : map->block[1] > 1 ? 2 : 1;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int way = 0; way < n_ways; way++)
        g_string_append_printf(text, way > 0 ? ",%lld" : "%lld", STS_LL(thread[way]));
    return sts_pen_text(pen, CELL_FONT, text->str, 0);
}

static void note_block(Cells *self, const StsThread *thread) {
    for (int i = 0; i < self->n_blocks; i++)
        if (memcmp(self->blocks[i].block, thread->block, sizeof thread->block) == 0)
            return;
    if (self->n_blocks < N_HUES)
        self->blocks[self->n_blocks++] = *thread;
    else
        self->has_more_blocks = true;
}

/* A full warp in a block other than the first makes every term of the formula count. */
static int rate_example(const StsThreadMap *map, const StsThread *thread) {
    return 1 + (sts_thread_map_get_rank(map, thread) == EXAMPLE_LANE ? 2 : 0) +
           (thread->block[0] == 1 &&
            map->extents[0] >= map->block[0] + MIN(map->block[0], STS_WARP_SIZE));
}

static void draw_untaken(const StsPen *pen, StsRect box) {
    sts_pen_outline(pen, box, 3, pen->palette->error, 1, true);
}

static void draw_cell(void *data, const StsPen *pen, int64_t element, StsRect box) {
    Cells *self = data;
    StsThread thread;
    int rating = 0;
    if (sts_thread_map_find_thread(self->map, element, &thread)) {
        sts_pen_fill(pen, box, 3, sts_thread_colour(self->map, &thread));
        if (pen->palette->is_strong)
            sts_pen_outline(pen, box, 3, pen->palette->on_cell, 1, false);
        sts_pen_put_inside(pen, set_label(pen, self->map, thread.thread), box,
                           pen->palette->on_cell);
        note_block(self, &thread);
        rating = rate_example(self->map, &thread);
    } else {
        draw_untaken(pen, box);
        self->has_untaken = true;
    }
    sts_drawing_add_region(pen->drawing, box, sts_figure_cell(self->scene->figure, element));
    if (self->scene->example == STS_NO_ELEMENT || rating > self->example_rating) {
        self->scene->example = element;
        self->example_rating = rating;
    }
}

/* A single axis is set a warp to a line, or a half or a quarter of one. */
static double draw_lines(Cells *self, const StsPen *pen, StsRect area, double cell_width,
                         int64_t cursor, double max_height) {
    const StsFigure *figure = self->scene->figure;
    int64_t n_across = STS_WARP_SIZE;
    while (n_across > 1 && (double)n_across * cell_width - STS_GRID_GUTTER > area.width)
        n_across /= 2;
    cell_width = fmin(floor((area.width + STS_GRID_GUTTER) / (double)n_across),
                      fmax(cell_width, ROOMY_CELL_WIDTH));
    const int64_t room = n_across * MAX((int64_t)(max_height / CELL_HEIGHT), 1);
    const int64_t start = cursor - cursor % room, count = MIN(room, figure->numel - start);
    StsRect box = {0, 0, cell_width - STS_GRID_GUTTER, CELL_HEIGHT - STS_GRID_GUTTER};
    for (int64_t i = 0; i < count; i++) {
        const int64_t line = i / n_across;
        box.x = round(area.x) + (double)(i % n_across) * cell_width;
        box.y = round(area.y) + (double)line * CELL_HEIGHT;
        draw_cell(self, pen, start + i, box);
    }
    const double height = sts_rect_bottom(box) - area.y;
    if (count == figure->numel)
        return height;
    g_autofree char *slice =
        g_strdup_printf("%s[%lld:%lld]", figure->name, STS_LL(start), STS_LL(start + count));
    g_autofree char *note = g_markup_printf_escaped(_("Showing %s"), slice);
    area.y += height + 7;
    return height + 7 + sts_pen_paragraph(pen, area, STS_SANS(12), note, 2, pen->palette->dim);
}

static double draw_pages(Cells *self, const StsPen *pen, StsRect area, double cell_width,
                         int64_t cursor, double max_height) {
    const StsFigure *figure = self->scene->figure;
    StsPages pages;
    sts_pages_init(&pages, figure->tensor, figure->axes, figure->name, cell_width);
    pages.cell_height = CELL_HEIGHT;
    sts_pages_fit(&pages, pen, cursor, area.width, max_height);
    return sts_pages_draw(&pages, pen, area.x, area.y, &(StsPagePainter){draw_cell, NULL, self});
}

/* Returns: the room for its swatch, which is @width wide. */
static StsRect put_entry(const StsPen *pen, StsFlow *flow, double width, const char *label) {
    const double indent = width > 0 ? width + 5 : 0;
    StsText text = sts_pen_text(pen, STS_SANS(12), label, flow->area.width - indent - 9);
    StsRect box = sts_flow_place(flow, indent + ceil(text.width) + 8);
    sts_pen_put(pen, text, box.x + indent, sts_rect_middle_y(box), STS_LEFT, pen->palette->dim);
    return (StsRect){box.x, sts_rect_middle_y(box) - SWATCH / 2.0, width, SWATCH};
}

static double draw_legend(const Cells *self, const StsPen *pen, StsRect area) {
    const bool has_warps = sts_thread_map_get_block_size(self->map) > STS_WARP_SIZE;
    StsFlow flow = {area, 16, 4};
    for (int i = 0; i < self->n_blocks; i++) {
        g_autofree char *place = sts_thread_dup_place(self->map, self->blocks[i].block);
        g_autofree char *label = g_strdup_printf(_("block %s"), place);
        StsRect swatch = put_entry(pen, &flow, SWATCH, label);
        sts_pen_fill(pen, swatch, 3, colour_of(self->blocks[i].block, false));
    }
    if (self->has_more_blocks)
        put_entry(pen, &flow, 0, "…");
    if (self->has_untaken)
        draw_untaken(pen, put_entry(pen, &flow, SWATCH, _("no thread")));
    if (self->n_blocks > 0)
        put_entry(pen, &flow, 0,
                  has_warps ? _("Numbers are threadIdx; odd warps are paler.")
                            : _("Numbers are threadIdx."));
    return sts_flow_get_height(&flow);
}

double sts_thread_cells_draw(StsScene *scene, const StsPen *pen, StsRect area,
                             const StsThreadMap *map, int64_t cursor, double max_height) {
    Cells self = {scene, map};
    const int64_t last[] = {map->block[0] - 1, map->block[1] - 1, map->block[2] - 1};
    const double cell_width = fmax(ceil(set_label(pen, map, last).width) + 6, LEAST_CELL_WIDTH);
    cursor = CLAMP(cursor, 0, scene->figure->numel - 1);
    const double height = (map->tensor->rank < 2 ? draw_lines : draw_pages)(
        &self, pen, area, cell_width, cursor, max_height);
    area.y += height + 8;
    return height + 8 + draw_legend(&self, pen, area);
}
