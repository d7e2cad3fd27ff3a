#include "ui/scene/sts-chip-rows.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define HEADER_HEIGHT 22
#define ARROW_HEIGHT 48
#define LOW_ARROW_HEIGHT 28
#define CHIP_GAP 8
#define ROW_GAP 12
#define MIN_CHIP_WIDTH 40
#define BLOCK_GAP 26
/* Beyond this rank, strides that do not fit beside the sizes are left to the formula. */
#define MAX_STACKED_RANK 5
#define NAME_FONT STS_MONO_BOLD(14)
#define MAX_NAME_WIDTH 90

/* The chips of one tensor. */
typedef struct {
    const StsFigure *figure;
    StsText name;
    double chip_width;
    StsRect boxes[STS_MAX_RANK];
} Row;

/* Either the sizes or the strides. */
typedef struct {
    const StsChipRows *rows;
    const StsPen *pen;
    bool of_strides, has_names;
    double max_width, name_width;
    int n_inputs;
    Row inputs[STS_MAX_SHOWN_INPUTS], output;
} Block;

static char *dup_label(const Block *block, const StsFigure *figure, int dim) {
    return block->of_strides ? g_strdup_printf("%lld", STS_LL(figure->tensor->strides[dim]))
                             : sts_figure_dup_size_label(figure, dim);
}

static void measure_row(Block *block, Row *row, const StsFigure *figure) {
    row->figure = figure;
    row->name = sts_pen_text(block->pen, NAME_FONT, figure->name, MAX_NAME_WIDTH);
    bool is_crowded =
        figure->tensor->rank > 4 || block->rows->n_inputs > 1 || block->max_width < 560;
    row->chip_width = is_crowded ? 0 : MIN_CHIP_WIDTH;
    for (int dim = 0; dim < figure->tensor->rank; dim++) {
        g_autofree char *label = dup_label(block, figure, dim);
        row->chip_width =
            fmax(row->chip_width, sts_pen_chip_width(block->pen, label, STS_CHIP_HEIGHT));
    }
    row->chip_width = fmin(row->chip_width, floor(block->max_width / 2));
    if (block->has_names)
        block->name_width = fmax(block->name_width, ceil(row->name.width) + 14);
}

static StsText no_axes(const StsPen *pen) {
    return sts_pen_text(pen, STS_SANS(12), _("no axes"), 120);
}

static double chips_width(const Block *block, const Row *row) {
    int rank = row->figure->tensor->rank;
    return rank > 0 ? rank * (row->chip_width + CHIP_GAP) - CHIP_GAP
                    : ceil(no_axes(block->pen).width);
}

/* @x is where the chips start, after the name. Returns the far corner. */
static StsPoint draw_row(const Block *block, Row *row, double x, double y, int clash) {
    const StsPen *pen = block->pen;
    const StsFigure *figure = row->figure;
    double middle = y + STS_CHIP_HEIGHT / 2.0;
    if (block->has_names)
        sts_pen_put(pen, row->name, x - 12, middle, STS_RIGHT, pen->palette->ink);
    if (figure->tensor->rank == 0)
        sts_pen_put(pen, no_axes(pen), x, middle, STS_LEFT, pen->palette->dim);

    StsFlow flow = {{x, y, block->max_width - x}, STS_CHIP_HEIGHT, CHIP_GAP};
    bool can_drag = row == &block->output && !block->of_strides;
    for (int dim = 0; dim < figure->tensor->rank; dim++) {
        g_autofree char *label = dup_label(block, figure, dim);
        StsRect box = row->boxes[dim] = sts_flow_place(&flow, row->chip_width);
        StsChipStyle style = dim == clash ? STS_CHIP_CLASH : STS_CHIP_SIZE;
        sts_pen_chip(pen, box, block->of_strides ? STS_CHIP_STRIDE : style,
                     figure->axes[dim].colour, label);
        sts_drawing_add_region(
            pen->drawing, box,
            (StsTarget){can_drag ? STS_TARGET_CHIP : STS_TARGET_AXIS, figure->tensor->index, dim});
    }
    return (StsPoint){fmin(x + chips_width(block, row), block->max_width),
                      y + flow.y + STS_CHIP_HEIGHT};
}

static void draw_arrows(const Block *block, const Row *input) {
    const StsFigure *output = block->output.figure;
    for (int dim = 0; dim < output->tensor->rank; dim++) {
        const StsAxis *axis = &output->axes[dim];
        if (axis->from_tensor != input->figure->tensor->index)
            continue;
        for (int source = 0; source < input->figure->tensor->rank; source++) {
            if ((axis->sources >> source & 1) == 0)
                continue;
            StsRect from = input->boxes[source], to = block->output.boxes[dim];
            sts_pen_link(block->pen, (StsPoint){sts_rect_middle_x(from), sts_rect_bottom(from) + 1},
                         (StsPoint){sts_rect_middle_x(to), to.y - 2},
                         sts_palette_axis(block->pen->palette, axis->colour),
                         STS_LINE_ARROW | STS_LINE_THIN |
                             (axis->from_dim == source ? 0 : STS_LINE_DASHED));
        }
    }
}

/* The room that input @i takes before its chips when the inputs share a line. */
static double lead_of(const Block *block, int i) {
    return i == 0 ? block->name_width : ceil(block->inputs[i].name.width) + 12 + 24;
}

static bool fits_two_lines(const Block *block) {
    double width = 0;
    for (int i = 0; i < block->n_inputs; i++)
        width += lead_of(block, i) + chips_width(block, &block->inputs[i]);
    if (block->output.figure != NULL)
        width = fmax(width, block->name_width + chips_width(block, &block->output));
    return width <= block->max_width;
}

/* Returns the far corner of the inputs' rows. */
static StsPoint draw_inputs(Block *block, bool is_joined) {
    StsPoint end = {0, HEADER_HEIGHT};
    for (int i = 0; i < block->n_inputs; i++) {
        double x = is_joined ? end.x + lead_of(block, i) : block->name_width;
        double y = is_joined || i == 0 ? HEADER_HEIGHT : end.y + ROW_GAP;
        StsPoint corner = draw_row(block, &block->inputs[i], x, y, block->rows->clashes[i]);
        end = (StsPoint){fmax(end.x, corner.x), corner.y};
    }
    return end;
}

/* Under the inputs, whose far corner is @end. Returns the far corner of both. */
static StsPoint draw_output(Block *block, bool is_joined, StsPoint end) {
    double x = block->name_width, y = end.y;
    if (block->n_inputs > 1 && is_joined)
        x += floor(fmax(end.x - x - chips_width(block, &block->output), 0) / 2);
    if (block->n_inputs > 0)
        y += !is_joined ? ROW_GAP : block->rows->is_low ? LOW_ARROW_HEIGHT : ARROW_HEIGHT;
    StsPoint corner = draw_row(block, &block->output, x, y, -1);
    for (int i = 0; i < block->n_inputs && is_joined; i++)
        draw_arrows(block, &block->inputs[i]);
    return (StsPoint){fmax(end.x, corner.x), corner.y};
}

static StsPoint draw_block(const StsChipRows *rows, const StsPen *pen, bool of_strides,
                           bool has_names, double max_width, bool *is_wrapped) {
    Block block = {rows, pen, of_strides, has_names, max_width};
    for (; block.n_inputs < rows->n_inputs; block.n_inputs++)
        measure_row(&block, &block.inputs[block.n_inputs], rows->inputs[block.n_inputs]);
    if (rows->output != NULL)
        measure_row(&block, &block.output, rows->output);
    *is_wrapped = !fits_two_lines(&block);
    StsPoint end = draw_inputs(&block, !*is_wrapped);
    if (block.output.figure != NULL)
        end = draw_output(&block, !*is_wrapped, end);

    StsText header = sts_pen_text(pen, STS_SANS(12), of_strides ? _("strides") : _("shape"), 120);
    end.x = fmax(end.x, block.name_width + ceil(header.width));
    sts_pen_put(pen, header, (block.name_width + end.x) / 2, 8, STS_CENTRE, pen->palette->dim);
    return end;
}

StsPoint sts_chip_rows_draw(const StsChipRows *self, const StsPen *pen, double max_width) {
    bool is_wrapped;
    StsPoint sizes = draw_block(self, pen, false, true, max_width, &is_wrapped);
    /* With several inputs the strides say nothing about the result's, and are left to the formula.
     */
    const StsFigure *any = self->output != NULL ? self->output : self->inputs[0];
    if (self->n_inputs > 1 || any->tensor->rank == 0 || any->unpacked != NULL ||
        (self->n_inputs == 1 && self->inputs[0]->unpacked != NULL))
        return sizes;

    StsMark mark = sts_drawing_mark(pen->drawing);
    double room = max_width - sizes.x - BLOCK_GAP;
    if (!is_wrapped && room > 2 * MIN_CHIP_WIDTH) {
        StsPoint strides = draw_block(self, pen, true, false, room, &is_wrapped);
        if (!is_wrapped && strides.x <= room) {
            sts_drawing_move(pen->drawing, mark, sizes.x + BLOCK_GAP, 0);
            return (StsPoint){sizes.x + BLOCK_GAP + strides.x, sizes.y};
        }
        sts_drawing_rewind(pen->drawing, mark);
    }
    if (any->tensor->rank > MAX_STACKED_RANK)
        return sizes;
    StsPoint strides = draw_block(self, pen, true, true, max_width, &is_wrapped);
    sts_drawing_move(pen->drawing, mark, 0, sizes.y + ROW_GAP);
    return (StsPoint){fmax(sizes.x, strides.x), sizes.y + ROW_GAP + strides.y};
}

void sts_order_after_move(int rank, int dim, int position, int *order) {
    for (int at = 0, next = 0; at < rank; at++) {
        next += next == dim;
        order[at] = at == position ? dim : next++;
    }
}

void sts_chip_rows_draw_drag(const StsFigure *output, const StsPen *pen, const StsDrawing *still,
                             int dim, int position, StsPoint pointer) {
    int order[STS_MAX_RANK] = {0};
    sts_order_after_move(output->tensor->rank, dim, position, order);
    StsRect box = {0};
    for (int at = 0; at < output->tensor->rank; at++) {
        const StsRegion *chip =
            sts_drawing_find(still, (StsTarget){STS_TARGET_CHIP, output->tensor->index, at});
        if (chip == NULL)
            return;
        box = chip->box;
        g_autofree char *label = sts_figure_dup_size_label(output, order[at]);
        sts_pen_fill(pen, sts_rect_grow(box, 1, 1), 0, pen->palette->panel);
        sts_pen_chip(pen, box, at == position ? STS_CHIP_PADDED : STS_CHIP_SIZE,
                     output->axes[order[at]].colour, at == position ? "" : label);
    }
    g_autofree char *label = sts_figure_dup_size_label(output, dim);
    box.x = round(pointer.x - box.width / 2);
    box.y = round(pointer.y - box.height / 2 - 6);
    sts_pen_fill(pen, (StsRect){box.x + 1, box.y + 3, box.width + 1, box.height}, 7,
                 (StsColour){.alpha = 0.25});
    sts_pen_chip(pen, box, STS_CHIP_SIZE, output->axes[dim].colour, label);
}
