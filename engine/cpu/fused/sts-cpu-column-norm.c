/* Batch norm of interleaved data: a matrix with a column for each statistic. Blocks of rows are
 * summed while they are in a cache, and the blocks' sums are then joined as doubles. */
#include "engine/cpu/fused/sts-cpu-fused.h"

#include <math.h>
#include <string.h>

#include "engine/cpu/sts-cpu-primitives.h"

/* Few enough for a sum in floats to stay accurate. */
#define BLOCK_ROWS 64
#define SUMS_OF_BLOCK 3

typedef struct {
    const StsFusedNorm *norm;
    int64_t rows, width, n_blocks;
    const float *grad;
    float *output;
    float *sums; /* SUMS_OF_BLOCK rows for each block */
    /* A row each: see StsCpuColumnMap. */
    float *slopes, *offsets, *gains;
    double *totals; /* two rows */
} Sweep;

/* Free `totals` as scratch, which holds the other arrays too. */
static gboolean start_sweep(Sweep *self, const StsFusedNorm *norm, GError **error) {
    *self = (Sweep){norm, norm->samples * norm->places, norm->groups};
    self->n_blocks = sts_ceil_div(self->rows, BLOCK_ROWS);
    const int64_t width = self->width;
    const size_t column_bytes =
        2 * sizeof(double) + (3 + SUMS_OF_BLOCK * self->n_blocks) * sizeof(float);
    self->totals = sts_cpu_allocate_scratch(width, column_bytes, error);
    if (self->totals == NULL)
        return FALSE;
    memset(self->totals, 0, 2 * width * sizeof(double));
    self->slopes = (float *)(self->totals + 2 * width);
    self->offsets = self->slopes + width;
    self->gains = self->offsets + width;
    self->sums = self->gains + width;
    return TRUE;
}

static StsCpuColumns get_block(const Sweep *self, int64_t block, const float *centres) {
    const int64_t first = block * BLOCK_ROWS;
    return (StsCpuColumns){self->norm->input + first * self->width,
                           MIN(BLOCK_ROWS, self->rows - first), self->width, centres};
}

static float *get_sums(const Sweep *self, int64_t block) {
    return self->sums + SUMS_OF_BLOCK * block * self->width;
}

static void for_each_block(Sweep *self, StsCpuTask task) {
    sts_cpu_parallel_for(self->n_blocks, BLOCK_ROWS * self->width, task, self);
}

static void measure_blocks(void *context, int64_t first, int64_t end) {
    const Sweep *self = context;
    for (int64_t block = first; block < end; block++) {
        float *means = get_sums(self, block);
        sts_cpu_level->floats->measure_columns(means, means + self->width, means + 2 * self->width,
                                               get_block(self, block, NULL));
    }
}

/* A block's mean is rounded, and its rest makes up for that: data far from 0 would lose digits. */
static void measure(Sweep *self) {
    for_each_block(self, measure_blocks);
    const int64_t width = self->width;
    double *mean = self->totals, *squares = mean + width;
    for (int64_t block = 0; block < self->n_blocks; block++) {
        const double rows = (double)get_block(self, block, NULL).rows;
        const float *own = get_sums(self, block), *rests = own + width;
        for (int64_t i = 0; i < width; i++)
            mean[i] += rows * own[i] + (isinf(own[i]) ? 0 : rests[i]);
    }
    for (int64_t i = 0; i < width; i++)
        mean[i] /= (double)self->rows;
    for (int64_t block = 0; block < self->n_blocks; block++) {
        const double rows = (double)get_block(self, block, NULL).rows;
        const float *own = get_sums(self, block), *rests = own + width;
        for (int64_t i = 0; i < width; i++) {
            const double away = own[i] - mean[i];
            squares[i] += own[2 * width + i] + away * (2.0 * rests[i] + rows * away);
        }
    }
    for (int64_t i = 0; i < width; i++) {
        self->norm->mean[i] = (float)mean[i];
        self->norm->variance[i] = (float)(squares[i] < 0 ? 0 : squares[i] / (double)self->rows);
    }
}

static float get_gain(const StsFusedNorm *norm, int64_t column) {
    return norm->inverse_deviation[column] * (norm->weight != NULL ? norm->weight[column] : 1);
}

static void map_blocks(void *context, int64_t first, int64_t end) {
    const Sweep *self = context;
    /* With given statistics the input plays no part in its gradient, not even an infinite one. */
    const bool is_flat = self->grad != NULL && self->norm->is_given;
    const StsCpuColumnMap map = {is_flat ? NULL : self->slopes, self->offsets, self->gains};
    for (int64_t block = first; block < end; block++) {
        const int64_t at = block * BLOCK_ROWS * self->width;
        sts_cpu_level->floats->map_columns(self->output + at,
                                           self->grad != NULL ? self->grad + at : NULL,
                                           get_block(self, block, self->norm->mean), map);
    }
}

gboolean sts_cpu_column_norm(const StsFusedNorm *norm, float *output, GError **error) {
    Sweep self;
    if (!start_sweep(&self, norm, error))
        return FALSE;
    self.output = output;
    if (!norm->is_given)
        measure(&self);
    for (int64_t i = 0; i < self.width; i++) {
        norm->inverse_deviation[i] = 1 / sqrtf(norm->variance[i] + (float)norm->eps);
        self.slopes[i] = get_gain(norm, i);
        self.offsets[i] = norm->bias != NULL ? norm->bias[i] : -0.0f;
    }
    for_each_block(&self, map_blocks);
    sts_cpu_free_scratch(self.totals);
    return TRUE;
}

static void sum_blocks(void *context, int64_t first, int64_t end) {
    const Sweep *self = context;
    for (int64_t block = first; block < end; block++) {
        float *sums = get_sums(self, block);
        sts_cpu_level->floats->sum_column_pulls(sums, sums + self->width,
                                                self->grad + block * BLOCK_ROWS * self->width,
                                                get_block(self, block, self->norm->mean));
    }
}

gboolean sts_cpu_column_norm_backward(const StsFusedNorm *norm, const float *grad, float *to_input,
                                      float *to_weight, float *to_bias, GError **error) {
    Sweep self;
    if (!start_sweep(&self, norm, error))
        return FALSE;
    self.grad = grad;
    self.output = to_input;
    for_each_block(&self, sum_blocks);
    for (int64_t block = 0; block < self.n_blocks; block++) {
        const float *own = get_sums(&self, block);
        for (int64_t i = 0; i < 2 * self.width; i++)
            self.totals[i] += own[i];
    }
    for (int64_t i = 0; i < self.width; i++) {
        const double inverse = norm->inverse_deviation[i];
        const double pull = self.totals[i], leverage = self.totals[self.width + i] * inverse;
        if (to_weight != NULL)
            to_weight[i] = (float)leverage;
        if (to_bias != NULL)
            to_bias[i] = (float)pull;
        /* What would only scale or shift the input is undone by its statistics. */
        self.gains[i] = get_gain(norm, i);
        self.slopes[i] = (float)(-leverage / (double)self.rows * inverse * self.gains[i]);
        self.offsets[i] = (float)(-pull / (double)self.rows * self.gains[i]);
    }
    if (to_input != NULL)
        for_each_block(&self, map_blocks);
    sts_cpu_free_scratch(self.totals);
    return TRUE;
}
