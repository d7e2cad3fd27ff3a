/* Reductions. The outputs are cut into runs and the folded dims into tiles. A run's tiles are
 * combined as a binary tree, so rounding errors grow with the logarithm of the length. The tree
 * does not depend on the number of threads, and so neither does the result. */
#include "engine/cpu/sts-cpu-primitives.h"

#include <stdlib.h>
#include <string.h>

#include "engine/cpu/sts-cpu-formula.h"
#include "engine/cpu/sts-cpu-iter.h"
#include "engine/cpu/sts-cpu-level.h"
#include "engine/cpu/sts-cpu-pool.h"

#define TILES_PER_LEAF 16
/* With fewer runs than this, each is cut into pieces to give every thread work. */
#define ENOUGH_JOBS 64

typedef struct {
    StsCpuFormula formula;
    int n_inputs;
    StsFunction function;
    StsDtype dtype; /* of the running results */
    int64_t size;
    const StsCpuRow *combine;
    StsCpuFold fold;
    bool folds_rows;   /* whether a tile has an output for each column, rather than for each row */
    bool sums_squares; /* of floats where they lie, with no tile of squares in between */
    int64_t n_pieces;
    char *pieces;      /* the running results of each piece, if there are several to a run */
    StsCpuIter kept;   /* over the inputs, then the output */
    StsCpuIter folded; /* over the inputs */
} Reduction;

/* One thread's work on one run of outputs. */
typedef struct {
    const Reduction *reduction;
    StsCpuPlane planes[STS_MAX_INPUTS + 1];
    int64_t width;
    StsCpuRegisters registers;
    StsCpuBuffer converted, partial;
} Run;

static void combine(const Reduction *self, void *out, const void *a, const void *b, int64_t count) {
    self->combine->run(out, (const void *[]){a, b}, count);
}

/* Lays the lower half of the rows on the upper until one is left. */
static const void *fold_rows(Run *run, const char *values, int64_t rows) {
    const int64_t row_size = run->width * run->reduction->size;
    char *out = run->partial.bytes;
    while (rows > 1) {
        const int64_t moved = rows / 2;
        rows -= moved;
        combine(run->reduction, out, values, values + rows * row_size, moved * run->width);
        if (rows > moved)
            memmove(out + moved * row_size, values + moved * row_size, row_size);
        values = out;
    }
    return values;
}

static const void *sum_squares(Run *run, StsCpuPlane plane, StsCpuExtent extent) {
    float centre, *sums = (float *)run->partial.bytes;
    memcpy(&centre, run->reduction->formula.numbers[1], sizeof centre);
    for (int64_t row = 0; row < extent.rows; row++)
        sums[row] = (float)sts_cpu_level->floats->sum_squares(
            (const float *)(plane.data + row * plane.row_step), extent.columns, centre);
    return sums;
}

/* Returns: what one tile adds to each output of the run. */
static const void *fold_tile(Run *run, int64_t tile) {
    const Reduction *self = run->reduction;
    StsCpuPlane planes[STS_MAX_INPUTS];
    StsCpuExtent extent = sts_cpu_iter_get_tile(&self->folded, tile, planes);
    const int64_t length = extent.rows * extent.columns;
    for (int i = 0; i < self->n_inputs; i++) {
        planes[i].data += run->planes[i].data - self->kept.operands[i].data;
        if (self->kept.numel > 1)
            planes[i].row_step = run->planes[i].step;
        if (self->folds_rows)
            planes[i] = sts_cpu_plane_transposed(planes[i]);
    }
    if (self->kept.numel > 1)
        extent = self->folds_rows ? (StsCpuExtent){length, run->width}
                                  : (StsCpuExtent){run->width, length};
    if (self->sums_squares)
        return sum_squares(run, planes[0], extent);

    const void *values = sts_cpu_formula_evaluate(&self->formula, &run->registers, planes, extent);
    values = sts_cpu_load(sts_cpu_plane_packed(values, self->formula.result, extent.columns),
                          extent, self->dtype, run->converted.bytes);
    if (self->folds_rows)
        return fold_rows(run, values, length);
    self->fold(run->partial.bytes, values, (StsCpuExtent){run->width, length});
    return run->partial.bytes;
}

static void fold_tiles(Run *run, int64_t first, int64_t end, char *totals);

/* Apart from fold_tiles() so that only the levels that split have a buffer on the stack. */
static void fold_halves(Run *run, int64_t first, int64_t end, char *totals) {
    const int64_t middle = first + (end - first) / 2;
    StsCpuBuffer second;
    fold_tiles(run, first, middle, totals);
    fold_tiles(run, middle, end, second.bytes);
    combine(run->reduction, totals, totals, second.bytes, run->width);
}

static void fold_tiles(Run *run, int64_t first, int64_t end, char *totals) {
    if (end - first > TILES_PER_LEAF) {
        fold_halves(run, first, end, totals);
        return;
    }
    memcpy(totals, fold_tile(run, first), run->width * run->reduction->size);
    for (int64_t tile = first + 1; tile < end; tile++)
        combine(run->reduction, totals, totals, fold_tile(run, tile), run->width);
}

static void store_totals(const Reduction *self, StsCpuPlane out, char *totals, int64_t width) {
    static const StsCpuBuffer zeros;
    /* A sum starts from 0, so one of negative zeros is a positive zero. */
    if (self->function == STS_FN_ADD)
        combine(self, totals, totals, zeros.bytes, width);
    sts_cpu_transfer(out, sts_cpu_plane_packed(totals, self->dtype, width),
                     (StsCpuExtent){1, width});
}

static char *piece_totals(const Reduction *self, int64_t job) {
    return self->pieces + job * self->kept.tile.columns * self->size;
}

static void run_jobs(void *context, int64_t first, int64_t end) {
    const Reduction *self = context;
    const int64_t n_tiles = self->folded.n_tiles;
    Run run;
    run.reduction = self;
    sts_cpu_registers_init(&run.registers);
    for (int64_t job = first; job < end; job++) {
        const int64_t piece = job % self->n_pieces;
        StsCpuBuffer totals;
        run.width = sts_cpu_iter_get_tile(&self->kept, job / self->n_pieces, run.planes).columns;
        fold_tiles(&run, piece * n_tiles / self->n_pieces, (piece + 1) * n_tiles / self->n_pieces,
                   totals.bytes);
        if (self->n_pieces > 1)
            memcpy(piece_totals(self, job), totals.bytes, run.width * self->size);
        else
            store_totals(self, run.planes[self->n_inputs], totals.bytes, run.width);
    }
}

static void join_pieces(const Reduction *self) {
    for (int64_t run = 0; run < self->kept.n_tiles; run++) {
        StsCpuPlane planes[STS_MAX_INPUTS + 1];
        const int64_t width = sts_cpu_iter_get_tile(&self->kept, run, planes).columns;
        const int64_t first = run * self->n_pieces;
        for (int64_t gap = 1; gap < self->n_pieces; gap *= 2)
            for (int64_t piece = 0; piece + gap < self->n_pieces; piece += 2 * gap) {
                char *totals = piece_totals(self, first + piece);
                combine(self, totals, totals, piece_totals(self, first + piece + gap), width);
            }
        store_totals(self, planes[self->n_inputs], piece_totals(self, first), width);
    }
}

static bool is_sum_of_squares(const Reduction *self) {
    const StsFormula *formula = self->formula.source;
    return self->function == STS_FN_ADD && self->dtype == STS_FLOAT32 &&
           formula->function == STS_FN_SQUARED_DISTANCE && formula->inputs[1].is_number;
}

/* Whether tiles of any size are folded where they lie, and so need no buffer. */
static bool folds_in_place(const Reduction *self) {
    const StsCpuIter *kept = &self->kept, *folded = &self->folded;
    const StsCpuPlane input = {folded->operands[0].data, folded->operands[0].dtype,
                               kept->operands[0].steps[0], folded->operands[0].steps[0]};
    const bool has_long_rows = kept->numel == 1 || folded->shape[0] > STS_CPU_LARGE_TILE / 2;
    return !self->folds_rows && (self->formula.row == NULL || is_sum_of_squares(self)) &&
           self->formula.source->dtype == self->dtype && folded->shape[0] >= STS_CPU_LONG_ROW &&
           sts_cpu_plane_is_packed(
               input, (StsCpuExtent){has_long_rows ? 1 : kept->shape[0], folded->shape[0]},
               self->dtype) &&
           (kept->numel > 1 || folded->shape[0] >= STS_CPU_TILE);
}

/* A tile is longest in the direction in which the first input lies in memory. */
static void choose_tiles(Reduction *self) {
    const int64_t kept_step = self->kept.operands[0].steps[0];
    const int64_t folded_step = self->folded.operands[0].steps[0];
    self->folds_rows = kept_step != 0 && (kept_step < folded_step || self->folded.numel == 1);
    self->n_pieces = 1;
    self->sums_squares = false;
    if (self->kept.numel * self->folded.numel <= STS_CPU_TILE && self->kept.shape[1] == 1 &&
        self->folded.shape[1] == 1)
        return;
    const int64_t room = folds_in_place(self) ? STS_CPU_LARGE_TILE : STS_CPU_TILE;
    self->sums_squares = room > STS_CPU_TILE && is_sum_of_squares(self);
    if (self->kept.numel > 1 || room > STS_CPU_TILE) {
        StsCpuIter *along = self->folds_rows ? &self->kept : &self->folded;
        StsCpuIter *across = self->folds_rows ? &self->folded : &self->kept;
        sts_cpu_iter_set_tile(along, 1, room);
        sts_cpu_iter_set_tile(across, 1, room / along->tile.columns);
    }
    const int64_t n_pieces =
        MIN(ENOUGH_JOBS / self->kept.n_tiles, self->folded.n_tiles / (STS_CPU_GRAIN / room));
    self->n_pieces = MAX(n_pieces, 1);
}

static void split_dims(Reduction *self, StsOperand out, const StsFormula *formula) {
    StsOperand operands[STS_MAX_INPUTS + 1];
    self->n_inputs = formula->n_inputs;
    sts_cpu_formula_init(&self->formula, formula, operands);
    operands[self->n_inputs] = out;
    int64_t folded[STS_MAX_RANK];
    for (int dim = 0; dim < out.rank; dim++)
        folded[dim] = out.shape[dim] == 1 ? formula->inputs[0].operand.shape[dim] : 1;
    sts_cpu_iter_init(&self->kept, out.rank, out.shape, operands, self->n_inputs + 1,
                      STS_CPU_ANY_ORDER);
    sts_cpu_iter_init(&self->folded, out.rank, folded, operands, self->n_inputs, STS_CPU_ANY_ORDER);
}

gboolean sts_cpu_reduce(StsOperand out, StsFunction fold, StsDtype dtype, const StsFormula *formula,
                        GError **error) {
    const StsOperand *first = &formula->inputs[0].operand;
    if (sts_shape_numel(first->rank, first->shape) == 0)
        return sts_cpu_fill(out, sts_scalar_int(fold == STS_FN_MUL || fold == STS_FN_MINIMUM),
                            error);

    Reduction self;
    self.function = fold;
    self.dtype = sts_dtype_working(dtype);
    self.size = (int64_t)sts_dtype_size(self.dtype);
    self.combine = sts_cpu_find_row(fold, self.dtype);
    self.fold = sts_cpu_find_fold(fold, self.dtype);
    split_dims(&self, out, formula);
    choose_tiles(&self);

    const int64_t n_jobs = self.kept.n_tiles * self.n_pieces;
    const int64_t cost = self.kept.tile.columns * (self.folded.numel / self.n_pieces);
    if (self.n_pieces == 1) {
        sts_cpu_parallel_for(n_jobs, cost, run_jobs, &self);
        return TRUE;
    }
    self.pieces = sts_cpu_allocate_scratch(n_jobs * self.kept.tile.columns, self.size, error);
    if (self.pieces == NULL)
        return FALSE;
    sts_cpu_parallel_for(n_jobs, cost, run_jobs, &self);
    join_pieces(&self);
    sts_cpu_free_scratch(self.pieces);
    return TRUE;
}
