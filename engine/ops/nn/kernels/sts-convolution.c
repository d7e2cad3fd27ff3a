/* A block of the grid at a time, the windows are laid out as the columns of a matrix, which turns
 * each product into a GEMM per group. */
#include "engine/ops/nn/kernels/sts-convolution.h"

#include "engine/ops/nn/kernels/sts-fusion.h"

/* A fused product takes one sample at a time, which must have a few vectors' worth of places. */
#define LEAST_FUSED_PLACES 16
/* With fewer columns, a GEMM spends its time on packing the weights. */
#define LEAST_COLUMNS 256
/* In elements: a copy of no more than this is working memory, and no storage. */
#define MOST_STAGED ((int64_t)8 << 20)

typedef enum { IMAGE, WEIGHT, GRID, BIAS, N_PARTS } Part;

typedef struct {
    StsStencil window;
    int64_t groups;
    StsArray image, grid;
    int64_t samples_per_block, rows_per_block;
    StsDtype dtype, sum_dtype;
    StsArray column_room, product_room;
    int64_t zeroed_for; /* the number of whole samples whose padding is 0 in the columns */
} Plan;

/* Some samples, or some rows of one. */
typedef struct {
    int64_t sample, row, n_samples, n_rows;
    StsStencil window;
    StsArray image, grid;
    /* The same two buffers by their axes, and as a matrix for each group. */
    StsArray columns, products;
    StsArray column_matrices, product_matrices;
} Block;

static Plan make_plan(StsWorkArea *work, const StsConvolution *self) {
    Plan plan = {self->window, self->groups, sts_image_of(self->image, self->window.rank),
                 sts_image_of(self->grid, self->window.rank)};
    plan.sum_dtype = sts_dtype_widen_half(self->weight->dtype);
    /* A GPU multiplies half types faster, and sums them in float32 by itself. */
    plan.dtype = sts_call_is_on_real_gpu(work->call) ? self->weight->dtype : plan.sum_dtype;

    const int64_t *grid = plan.grid.shape;
    const int64_t height = plan.image.shape[1] * sts_stencil_count_taps(&self->window);
    const int64_t row = grid[3] * grid[4], sample = grid[2] * row;
    const int64_t n_columns =
        MAX(sts_work_area_count_block(work, grid[0] * sample, MAX(height, grid[1])), LEAST_COLUMNS);
    plan.samples_per_block = CLAMP(n_columns / sample, 1, grid[0]);
    plan.rows_per_block = sample > 4 * n_columns ? CLAMP(n_columns / row, 1, grid[2]) : grid[2];
    const int64_t width = plan.samples_per_block * plan.rows_per_block * row;
    plan.column_room = sts_work_area_take(work, plan.dtype, STS_DIMS(height, width));
    plan.product_room = sts_work_area_take(work, plan.dtype, STS_DIMS(grid[1], width));
    return plan;
}

/* Start from {0}. */
static bool next_block(const StsCall *call, const Plan *plan, Block *block) {
    const int64_t *grid = plan->grid.shape;
    block->row += block->n_rows;
    if (block->row == grid[2]) {
        block->row = 0;
        block->sample += block->n_samples;
    }
    if (block->sample == grid[0] || call->error != NULL)
        return false;
    const int64_t n = block->n_samples = MIN(plan->samples_per_block, grid[0] - block->sample);
    const int64_t rows = block->n_rows = MIN(plan->rows_per_block, grid[2] - block->row);
    block->window = sts_stencil_cut_band(&plan->window, block->row, rows);
    block->image = sts_array_narrow(plan->image, 0, block->sample, n);
    block->grid =
        sts_array_narrow(sts_array_narrow(plan->grid, 0, block->sample, n), 2, block->row, rows);

    const int64_t channels = plan->image.shape[1], taps = sts_stencil_count_taps(&plan->window);
    const int64_t width = n * rows * grid[3] * grid[4], groups = plan->groups;
    const StsArray columns =
        sts_array_cut(plan->column_room, STS_DIMS(channels, taps, n, rows, grid[3], grid[4]));
    block->columns = sts_array_swap(sts_array_swap(columns, 1, 2), 0, 1);
    block->products = sts_array_swap(
        sts_array_cut(plan->product_room, STS_DIMS(grid[1], n, rows, grid[3], grid[4])), 0, 1);
    block->column_matrices =
        sts_array_cut(plan->column_room, STS_DIMS(groups, channels / groups * taps, width));
    block->product_matrices =
        sts_array_cut(plan->product_room, STS_DIMS(groups, grid[1] / groups, width));
    return true;
}

static void unfold_block(StsCall *call, Plan *plan, const Block *block) {
    if (block->n_samples != plan->zeroed_for && sts_stencil_is_clipped(&block->window))
        sts_array_fill(call, block->column_matrices, 0);
    plan->zeroed_for = block->n_rows == plan->grid.shape[2] ? block->n_samples : 0;
    sts_stencil_unfold(call, &block->window, block->columns, block->image);
}

static StsArray pack_weight(StsWorkArea *work, const StsConvolution *self, StsDtype dtype) {
    const int64_t rows = self->weight->shape[0];
    return sts_work_area_reshape(
        work, self->weight, dtype,
        STS_DIMS(self->groups, rows / self->groups, self->weight->numel / rows));
}

/* Writes the bias, or 0, to every place of @image. */
static void fill_with_bias(StsCall *call, const StsConvolution *self, StsArray image) {
    if (self->bias == NULL)
        sts_array_fill(call, image, 0);
    else
        sts_array_copy(call, sts_array_swap(image, 1, 4), sts_array_of(self->bias));
}

static bool has_terms(const StsConvolution *self) {
    return self->image->numel > 0 && self->grid->numel > 0;
}

static StsFusedConvolution describe(const StsConvolution *self, StsArray image, StsArray grid) {
    StsFusedConvolution fused = {image.shape[0], self->groups, image.shape[1] / self->groups,
                                 grid.shape[1] / self->groups};
    /* The axes that the tensors lack go first here, so that the last is a whole line. */
    for (int place = 0; place < STS_FUSED_AXES; place++) {
        const StsStencilAxis *axis =
            &self->window.axes[(place + self->window.rank) % STS_STENCIL_AXES];
        fused.axes[place] = (StsFusedAxis){axis->size,   axis->count,    axis->kernel,
                                           axis->stride, axis->dilation, axis->before};
    }
    return fused;
}

static bool can_fuse(const StsCall *call, const StsArray parts[N_PARTS], bool may_stage) {
    const int64_t *grid = parts[GRID].shape;
    bool suits =
        sts_call_get_fused(call) != NULL && grid[2] * grid[3] * grid[4] >= LEAST_FUSED_PLACES;
    for (int i = 0; i < N_PARTS; i++)
        suits &=
            sts_array_suits_fusing(parts[i], 0) || (may_stage && parts[i].dtype == STS_FLOAT32 &&
                                                    sts_array_numel(parts[i]) <= MOST_STAGED);
    return suits;
}

/* Fusing pays for contiguous copies of tensors in another order, such as channels last, unless the
 * window has one tap: the composed product then copies no more than that.
 * Returns: whether the back end has fused products, and they suit. */
static bool try_fused(StsCall *call, const StsConvolution *self, Part made) {
    const int rank = self->window.rank;
    const StsArray parts[] = {sts_image_of(self->image, rank), sts_array_of(self->weight),
                              sts_image_of(self->grid, rank), sts_array_of(self->bias)};
    const bool is_depthwise = made == GRID && parts[IMAGE].shape[1] == self->groups;
    if (!can_fuse(call, parts, is_depthwise || sts_stencil_count_taps(&self->window) > 1))
        return false;
    g_auto(StsWorkArea) work = {call};
    StsArray packed[N_PARTS];
    for (Part i = 0; i < N_PARTS; i++) {
        packed[i] = parts[i];
        if (sts_array_suits_fusing(parts[i], 0))
            continue;
        packed[i] = sts_work_area_take(&work, STS_FLOAT32, parts[i].rank, parts[i].shape);
        if (i != made)
            sts_array_copy(call, packed[i], parts[i]);
    }
    StsFusedConvolution fused = describe(self, parts[IMAGE], parts[GRID]);
    fused.image = (float *)packed[IMAGE].data;
    fused.weight = (float *)packed[WEIGHT].data;
    fused.grid = (float *)packed[GRID].data;
    fused.bias = (float *)packed[BIAS].data;
    const StsFusedBackend *backend = sts_call_get_fused(call);
    if (backend != NULL)
        (made == GRID    ? backend->make_grid
         : made == IMAGE ? backend->make_image
                         : backend->make_weight)(&fused, &call->error);
    if (packed[made].data != parts[made].data)
        sts_array_copy(call, parts[made], packed[made]);
    return true;
}

gboolean sts_convolution_make_grid(StsCall *call, const StsConvolution *self) {
    if (!has_terms(self)) {
        fill_with_bias(call, self, sts_image_of(self->grid, self->window.rank));
        return call->error == NULL;
    }
    if (try_fused(call, self, GRID))
        return call->error == NULL;
    g_auto(StsWorkArea) work = {call};
    Plan plan = make_plan(&work, self);
    const StsArray weight = pack_weight(&work, self, plan.dtype);
    const StsArray bias =
        sts_work_area_reshape(&work, self->bias, plan.dtype, STS_DIMS(plan.grid.shape[1], 1, 1, 1));
    for (Block block = {0}; next_block(call, &plan, &block);) {
        unfold_block(call, &plan, &block);
        sts_array_multiply(call, block.product_matrices, weight, block.column_matrices);
        if (self->bias == NULL)
            sts_array_copy(call, block.grid, block.products);
        else
            STS_ARRAY_MAP(call, block.grid, ADD, plan.dtype, STS_IN(block.products), STS_IN(bias));
    }
    return call->error == NULL;
}

gboolean sts_convolution_make_image(StsCall *call, const StsConvolution *self) {
    const StsArray result = sts_image_of(self->image, self->window.rank);
    if (!has_terms(self)) {
        fill_with_bias(call, self, result);
        return call->error == NULL;
    }
    if (try_fused(call, self, IMAGE))
        return call->error == NULL;
    g_auto(StsWorkArea) work = {call};
    Plan plan = make_plan(&work, self);
    const StsArray weight = sts_array_swap(pack_weight(&work, self, plan.dtype), 1, 2);
    const bool is_widened = plan.sum_dtype != result.dtype;
    const StsArray sum_room =
        is_widened ? sts_work_area_take_like(&work, plan.sum_dtype,
                                             sts_array_narrow(result, 0, 0, plan.samples_per_block))
                   : result;
    for (Block block = {0}; next_block(call, &plan, &block);) {
        const StsArray sums =
            is_widened ? sts_array_narrow(sum_room, 0, 0, block.n_samples) : block.image;
        if (block.row == 0)
            fill_with_bias(call, self, sums);
        sts_array_copy(call, block.products, block.grid);
        sts_array_multiply(call, block.column_matrices, weight, block.product_matrices);
        sts_stencil_fold(call, &block.window, sums, block.columns);
        if (is_widened && block.row + block.n_rows == plan.grid.shape[2])
            sts_array_copy(call, block.image, sums);
    }
    return call->error == NULL;
}

gboolean sts_convolution_make_weight(StsCall *call, const StsConvolution *self) {
    const StsArray result = sts_array_of(self->weight);
    if (!has_terms(self)) {
        sts_array_fill(call, result, 0);
        return call->error == NULL;
    }
    if (try_fused(call, self, WEIGHT))
        return call->error == NULL;
    g_auto(StsWorkArea) work = {call};
    Plan plan = make_plan(&work, self);
    const int64_t shape[] = {self->groups, result.shape[0] / self->groups,
                             self->weight->numel / result.shape[0]};
    const StsArray total = sts_work_area_take(&work, plan.sum_dtype, 3, shape);
    const StsArray part = sts_work_area_take(&work, plan.dtype, 3, shape);
    sts_array_fill(call, total, 0);
    for (Block block = {0}; next_block(call, &plan, &block);) {
        unfold_block(call, &plan, &block);
        sts_array_copy(call, block.products, block.grid);
        sts_array_multiply(call, part, block.product_matrices,
                           sts_array_swap(block.column_matrices, 1, 2));
        sts_array_accumulate(call, total, part);
    }
    sts_array_copy(call, result, sts_array_cut(total, result.rank, result.shape));
    return call->error == NULL;
}
