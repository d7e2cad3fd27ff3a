#include "ui/scene/sts-grid.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* Everything here is drawn with the first cell at the origin, and moved at the end. */
typedef struct {
    const StsGridPlan *plan;
    const StsPen *pen;
    GArray *places[STS_N_TRACKS + 2];
    double frame;
} Grid;

static const StsGridPlace *place_at(const Grid *grid, int k, guint i) {
    return &g_array_index(grid->places[k], StsGridPlace, i);
}

static StsColour track_colour(const Grid *grid, int k) {
    return sts_figure_axis_colour(grid->plan->figure, grid->pen->palette,
                                  grid->plan->tracks[k].dim);
}

static StsLineFlags track_line(const Grid *grid, int k) {
    const StsTrack *track = &grid->plan->tracks[k];
    bool repeats = grid->plan->figure->tensor->strides[track->dim] == 0 && track->size > 1;
    return repeats ? STS_LINE_DASHED : STS_LINE_PLAIN;
}

/* The length of one entry, without the space after it. */
static double entry_extent(const StsTrack *track) { return track->pitch - track->spacing; }

static StsPoint point_on(int k, double along, double beside) {
    return k % 2 == 0 ? (StsPoint){along, beside} : (StsPoint){beside, along};
}

static void mark_axis(const Grid *grid, int k, StsRect box) {
    sts_drawing_add_region(grid->pen->drawing, box,
                           sts_figure_axis(grid->plan->figure, grid->plan->tracks[k].dim));
}

static void mark_line(const Grid *grid, int k, double from, double to, double beside) {
    StsPoint corner = point_on(k, from, beside - 5), size = point_on(k, to - from, 10);
    mark_axis(grid, k, (StsRect){corner.x, corner.y, size.x, size.y});
}

static StsCellStyle style_of(const StsGridPlan *plan, int64_t slot, bool repeats) {
    if (plan->selection != NULL && sts_slot_to_element(plan->selection, slot) == STS_NO_ELEMENT)
        return STS_CELL_UNUSED;
    return repeats ? STS_CELL_REPEAT : STS_CELL_STORED;
}

/* A cell of a sparse tensor has the tint of its entry, and is faded without one. */
static void draw_sparse_cell(StsCellPen cells, StsRect box, StsUnpacked *tensor, int64_t element,
                             const StsScalar *value) {
    const int64_t *entries, count = sts_unpacked_find_entries(tensor, element, &entries);
    cells.n_slots = tensor->n_entries;
    cells.role = STS_PIECE_NONE;
    sts_cell_pen_draw(&cells, box, count > 0 ? entries[0] : 0,
                      count > 0 ? STS_CELL_STORED : STS_CELL_UNUSED, value);
}

static void draw_cells(const Grid *grid) {
    const StsGridPlan *plan = grid->plan;
    StsFigure *figure = plan->figure;
    int64_t index[STS_MAX_RANK] = {0};
    bool page_repeats = false;
    for (int dim = 0; dim < plan->n_fixed; dim++) {
        index[dim] = plan->index[dim];
        page_repeats |= index[dim] > 0 && figure->tensor->strides[dim] == 0;
    }
    int64_t first = sts_index_to_element(figure->tensor, index);
    StsCellPen cells = sts_cell_pen(grid->pen, figure, plan->needed_width, plan->tracks[0].pitch,
                                    plan->tracks[1].pitch);
    for (guint y = 0; y < grid->places[1]->len; y++) {
        for (guint x = 0; x < grid->places[0]->len; x++) {
            const StsGridPlace *row = place_at(grid, 1, y), *column = place_at(grid, 0, x);
            int64_t element = first + row->element + column->element;
            StsRect box = {column->at, row->at, entry_extent(&plan->tracks[0]),
                           entry_extent(&plan->tracks[1])};
            bool repeats = page_repeats || row->is_repeat || column->is_repeat;
            if (repeats && plan->hides_repeats)
                continue;
            StsScalar value;
            bool has_value = sts_figure_read_element(figure, element, &value);
            int64_t slot = sts_element_to_slot(figure->tensor, element);
            if (figure->unpacked != NULL && sts_unpacked_is_sparse(figure->unpacked))
                draw_sparse_cell(cells, box, figure->unpacked, element, has_value ? &value : NULL);
            else
                sts_cell_pen_draw(&cells, box, slot, style_of(plan, slot, repeats),
                                  has_value ? &value : NULL);
            sts_drawing_add_region(grid->pen->drawing, box, sts_figure_cell(figure, element));
        }
    }
}

/* Blocks are framed in the colour of the outermost axis. */
static void draw_frames(const Grid *grid) {
    const StsTrack *tracks = grid->plan->tracks;
    StsColour colour = track_colour(grid, tracks[5].dim >= 0 ? 5 : 4);
    for (guint y = 0; y < grid->places[5]->len; y++) {
        for (guint x = 0; x < grid->places[4]->len; x++) {
            StsRect block = {place_at(grid, 4, x)->at, place_at(grid, 5, y)->at, tracks[2].extent,
                             tracks[3].extent};
            sts_pen_outline(grid->pen, sts_rect_grow(block, grid->frame, grid->frame), 8, colour,
                            1.5, false);
        }
    }
}

static void draw_gap(const Grid *grid, int k, double along, double beside, double room) {
    const StsPen *pen = grid->pen;
    StsText text = sts_track_gap_text(&grid->plan->tracks[k], pen);
    StsPoint at = point_on(k, along, beside + room / 2);
    if (k % 2 == 0 && grid->plan->counts_gaps) {
        sts_pen_dots(pen, at.x, at.y - 7, false);
        sts_pen_put(pen, text, at.x, at.y + 5, STS_CENTRE, pen->palette->dim);
    } else if (k % 2 == 1 && text.width + 12 <= room) {
        sts_pen_dots(pen, at.x - text.width / 2 - 3, at.y, true);
        sts_pen_put(pen, text, at.x + 4, at.y, STS_CENTRE, pen->palette->dim);
    } else {
        sts_pen_dots(pen, at.x, at.y, k % 2 == 1);
    }
}

static void draw_gaps(const Grid *grid, int k) {
    const StsTrack *track = &grid->plan->tracks[k], *cross = &grid->plan->tracks[k ^ 1];
    double middle = (double)track->head * track->pitch + (track->gap - track->spacing) / 2;
    /* Between cells a gap is marked once for each grid; between grids, once for each row of them.
     */
    int lanes = k < 2 ? (k ^ 1) + 2 : k ^ 1;
    double room = (k < 2 ? (double)cross->head : 1) * cross->pitch - cross->spacing;
    for (guint outer = 0; outer < grid->places[k + 2]->len; outer++)
        for (guint lane = 0; lane < grid->places[lanes]->len; lane++)
            draw_gap(grid, k, place_at(grid, k + 2, outer)->at + middle,
                     place_at(grid, lanes, lane)->at, room);
}

static void draw_ticks(const Grid *grid, int k) {
    const StsTrack *track = &grid->plan->tracks[k];
    double beside = -grid->frame - (k == 0 ? STS_GRID_TICK_BAND / 2.0 + 2 : 7);
    for (guint i = 0; i < grid->places[k]->len; i++) {
        const StsGridPlace *place = place_at(grid, k, i);
        StsPoint at = point_on(k, place->at + entry_extent(track) / 2, beside);
        sts_pen_put(grid->pen,
                    sts_pen_printf(grid->pen, STS_TICK_FONT, "%lld", STS_LL(place->index)), at.x,
                    at.y, k == 0 ? STS_CENTRE : STS_RIGHT, track_colour(grid, k));
    }
}

static void draw_arrow(const Grid *grid, int k, double from, double to, double beside) {
    sts_pen_line(grid->pen, point_on(k, from, beside), point_on(k, to, beside),
                 track_colour(grid, k), track_line(grid, k) | STS_LINE_ARROW);
}

/* Pages of a rank 3 tensor are labelled as they would be indexed, if there is room. */
static StsText page_label(const Grid *grid, int k, int64_t index, StsColour *colour) {
    const StsGridPlan *plan = grid->plan;
    if (plan->style == STS_GRID_FULL && plan->figure->tensor->rank == 3) {
        const StsPalette *palette = grid->pen->palette;
        int64_t last = plan->tracks[k].size - 1;
        g_autofree char *longest = sts_figure_dup_index_markup(plan->figure, palette, 1, &last);
        g_autofree char *markup = sts_figure_dup_index_markup(plan->figure, palette, 1, &index);
        if (sts_pen_markup(grid->pen, STS_MONO(13), longest, 0, 1).width + 36 <=
            plan->tracks[0].extent) {
            *colour = palette->ink;
            return sts_pen_markup(grid->pen, STS_MONO(13), markup, 0, 1);
        }
    }
    *colour = track_colour(grid, k);
    return sts_pen_printf(grid->pen, STS_AXIS_FONT, "%lld", STS_LL(index));
}

/* An arrow that breaks off for the index of each page that it passes. */
static void draw_indexed_arrows(const Grid *grid, int k, double beside) {
    const StsTrack *track = &grid->plan->tracks[k];
    guint count = track->head + track->tail;
    for (guint outer = 0; outer < grid->places[k + 2]->len; outer++) {
        double start = place_at(grid, k + 2, outer)->at, from = start;
        for (guint i = 0; i < count; i++) {
            const StsGridPlace *place = place_at(grid, k, outer * count + i);
            StsColour colour;
            StsText text = page_label(grid, k, place->index, &colour);
            double middle = place->at + entry_extent(track) / 2;
            double half = k % 2 == 0 ? text.width / 2 + 6 : text.height / 2 + 3;
            StsPoint at = point_on(k, middle, beside);
            sts_pen_put(grid->pen, text, at.x, at.y, STS_CENTRE, colour);
            if (middle - half > from + 3)
                sts_pen_line(grid->pen, point_on(k, from, beside),
                             point_on(k, middle - half, beside), track_colour(grid, k),
                             track_line(grid, k));
            from = middle + half;
        }
        draw_arrow(grid, k, from, fmax(start + track->extent, from + 10), beside);
        mark_line(grid, k, start, start + track->extent, beside);
    }
}

static void draw_name(const Grid *grid, int k, double x, double y, StsAlign align) {
    if (grid->plan->tracks[k].label.layout == NULL)
        return;
    mark_axis(
        grid, k,
        sts_pen_put(grid->pen, grid->plan->tracks[k].label, x, y, align, track_colour(grid, k)));
}

static void draw_axis_across(const Grid *grid, int k) {
    const StsGridPlan *plan = grid->plan;
    const StsTrack *track = &plan->tracks[k];
    int bands_below = k / 2;
    double y = -grid->frame - STS_GRID_TICK_BAND / 2.0 - 1 - bands_below * STS_GRID_BAND;
    if (k > 0 && plan->style != STS_GRID_COMPACT) {
        draw_indexed_arrows(grid, k, y);
        draw_name(grid, k, -10, y, STS_RIGHT);
        return;
    }
    double end = track->extent;
    if (plan->style == STS_GRID_FULL) {
        y = plan->tracks[5].extent + grid->frame + 13;
        draw_name(grid, k, fmax(end, track->label.width) / 2, y + 14, STS_CENTRE);
    } else {
        if (track->label.layout != NULL)
            end = fmin(end, plan->width - plan->left - track->label.width - 6);
        draw_name(grid, k, end + 6, y, STS_LEFT);
    }
    draw_arrow(grid, k, 0, end, y);
    mark_line(grid, k, 0, end, y);
}

/* @right is the right edge of the track's band. */
static void draw_axis_down(const Grid *grid, int k, double right) {
    const StsTrack *track = &grid->plan->tracks[k];
    double half_index = fmax(track->index_width, 8) / 2;
    double x = round(k == 1 ? right - track->index_width - (track->index_width > 0 ? 15 : 11)
                            : right - 9 - half_index);
    if (k > 1 && grid->plan->style != STS_GRID_COMPACT) {
        draw_indexed_arrows(grid, k, x);
    } else {
        draw_arrow(grid, k, 0, track->extent, x);
        mark_line(grid, k, 0, track->extent, x);
    }
    double name_right = x - (k == 1 ? 5 : half_index + 4);
    if (!track->label_is_upright) {
        draw_name(grid, k, name_right, track->extent / 2, STS_RIGHT);
        return;
    }
    mark_axis(grid, k,
              sts_pen_put_upright(grid->pen, track->label, name_right - track->label.height / 2,
                                  fmax(track->extent, track->label.width) / 2,
                                  track_colour(grid, k)));
}

void sts_grid_draw(const StsGridPlan *plan, const StsPen *pen, double x, double y) {
    Grid grid = {plan, pen, .frame = plan->tracks[4].dim >= 0 ? STS_GRID_FRAME : 0};
    for (int k = 0; k < STS_N_TRACKS + 2; k++)
        grid.places[k] = sts_grid_plan_list_places(plan, k);
    StsMark mark = sts_drawing_mark(pen->drawing);

    if (grid.frame > 0)
        draw_frames(&grid);
    double right = -grid.frame;
    for (int k = 0; k < STS_N_TRACKS && plan->tracks[k].dim >= 0; k++) {
        if (k % 2 == 0)
            draw_axis_across(&grid, k);
        else
            draw_axis_down(&grid, k, right);
        right -= plan->tracks[k].band;
        if (k < 2 && plan->style == STS_GRID_FULL)
            draw_ticks(&grid, k);
        if (sts_track_is_elided(&plan->tracks[k]))
            draw_gaps(&grid, k);
    }
    draw_cells(&grid);

    sts_drawing_move(pen->drawing, mark, round(x + plan->left), round(y + plan->top));
    for (int k = 0; k < STS_N_TRACKS + 2; k++)
        g_array_unref(grid.places[k]);
}

void sts_grid_draw_empty(const StsPen *pen, double x, double y) {
    StsRect box = {round(x), round(y), STS_EMPTY_GRID_WIDTH, STS_EMPTY_GRID_HEIGHT};
    sts_pen_outline(pen, box, 6, pen->palette->dim, 1.5, true);
    sts_pen_put_inside(pen, sts_pen_text(pen, STS_SANS(13), _("no elements"), box.width - 8), box,
                       pen->palette->dim);
}
