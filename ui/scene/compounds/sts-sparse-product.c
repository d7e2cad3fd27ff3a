/* The dense operand and the result of a product, under the sparse matrix. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/compounds/sts-sparse-scene.h"
#include "ui/scene/sts-pages.h"

#define MAX_HEIGHT 170
#define NAME_HEIGHT 22
#define SIDE_GAP 24

bool sts_sparse_shows_product(const StsSubject *subject) {
    static const char *const ops[] = {"matmul", "mm", "mv", "spmm", "sparse_mm", NULL};
    const StsRecording *recording = subject->recording;
    const StsStep *step = sts_recording_get_step(recording, subject->step);
    if (!g_strv_contains(ops, step->op) || step->n_inputs != 2 ||
        sts_compound_find_shown(subject, true) != step->inputs[0] ||
        subject->tensor == step->inputs[0] ||
        sts_recording_get_parts(recording, step->inputs[1]) != NULL)
        return false;
    const StsTensorRecord *matrix = sts_recording_get_tensor(recording, step->inputs[0]);
    const StsTensorRecord *operand = sts_recording_get_tensor(recording, step->inputs[1]);
    const StsTensorRecord *product = sts_recording_get_tensor(recording, subject->tensor);
    return matrix->rank == 2 && sts_tensor_record_get_stored(recording, matrix)->rank == 1 &&
           operand->rank == product->rank && (operand->rank == 1 || operand->rank == 2) &&
           operand->shape[0] == matrix->shape[1] && product->shape[0] == matrix->shape[0] &&
           sts_tensor_record_get_numel(operand) > 0 && sts_tensor_record_get_numel(product) > 0;
}

typedef struct {
    StsFigure *figure;
    StsCellPen cells;
} Side;

static void draw_cell(void *data, const StsPen *pen, int64_t element, StsRect box) {
    Side *side = data;
    StsScalar value;
    bool has_value = sts_figure_read_element(side->figure, element, &value);
    sts_cell_pen_draw(&side->cells, box, sts_element_to_slot(side->figure->tensor, element),
                      STS_CELL_STORED, has_value ? &value : NULL);
    sts_drawing_add_region(pen->drawing, box, sts_figure_cell(side->figure, element));
}

static int64_t count_columns(const StsFigure *figure) {
    return figure->numel / figure->tensor->shape[0];
}

static double draw_side(const StsPen *pen, StsRect area, StsFigure *figure, int64_t row) {
    sts_pen_put(pen, sts_pen_text(pen, STS_MONO_BOLD(13), figure->name, area.width), area.x,
                area.y + 8, STS_LEFT, pen->palette->ink);
    double needed_width = sts_figure_measure_cell(figure, pen);
    StsPages pages;
    sts_pages_init(&pages, figure->tensor, figure->axes, figure->name, needed_width + 4);
    sts_pages_fit(&pages, pen, row * count_columns(figure), area.width, MAX_HEIGHT);
    Side side = {figure,
                 sts_cell_pen(pen, figure, needed_width, pages.cell_width, pages.cell_height)};
    return NAME_HEIGHT + sts_pages_draw(&pages, pen, area.x, area.y + NAME_HEIGHT,
                                        &(StsPagePainter){draw_cell, NULL, &side});
}

double sts_sparse_draw_product(StsSparseScene *self, const StsPen *pen, double y, int64_t reveal) {
    const StsScene *scene = &self->scene;
    const StsSubject *subject = &scene->subject;
    if (!sts_sparse_shows_product(subject))
        return y;
    const StsStep *step = sts_recording_get_step(subject->recording, subject->step);
    self->operand = sts_figure_new(subject, step->inputs[1], subject->step);
    self->product = sts_figure_new(subject, subject->tensor, subject->step);
    const double width = (double)count_columns(self->operand);
    g_autofree char *note = g_markup_printf_escaped(
        /* Translators: both %s are counts. */
        _("each entry scales the row of its column, and adds that to its own row; "
          "multiplications: %s in place of %s"),
        sts_real_text(width * (double)scene->figure->unpacked->n_entries).text,
        sts_real_text(width * (double)scene->figure->numel).text);
    y += sts_pen_heading(pen, sts_scene_get_row(scene, y, true), _("The product"), note) + 6;
    StsRect half = sts_scene_get_row(scene, y, true);
    half.width = floor((half.width - SIDE_GAP) / 2);
    const int64_t n_columns = scene->figure->tensor->shape[1];
    double height = draw_side(pen, half, self->operand, reveal % n_columns);
    half.x += half.width + SIDE_GAP;
    height = fmax(height, draw_side(pen, half, self->product, reveal / n_columns));
    return y + height + STS_COMPOUND_GAP;
}

static void mark_row(const StsScene *scene, const StsPen *pen, const StsFigure *side, int64_t row,
                     int dim) {
    const StsDrawing *still = scene->layers[STS_LAYER_STILL];
    for (guint i = 0; i < still->regions->len; i++) {
        const StsRegion *region = sts_drawing_region(still, i);
        if (region->target.kind == STS_TARGET_CELL &&
            region->target.tensor == side->tensor->index &&
            region->target.value / count_columns(side) == row)
            sts_pen_outline(pen, sts_rect_grow(region->box, 1, 1), 5,
                            sts_figure_axis_colour(scene->figure, pen->palette, dim), 3, false);
    }
}

void sts_sparse_mark_product(const StsSparseScene *self, const StsPen *pen, int64_t element) {
    const StsScene *scene = &self->scene;
    const int64_t *entries;
    if (self->product == NULL ||
        sts_unpacked_find_entries(scene->figure->unpacked, element, &entries) <= 0)
        return;
    const int64_t n_columns = scene->figure->tensor->shape[1];
    mark_row(scene, pen, self->operand, element % n_columns, 1);
    mark_row(scene, pen, self->product, element / n_columns, 0);
}
