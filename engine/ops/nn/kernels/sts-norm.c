#include "engine/ops/nn/kernels/sts-norm.h"

#include "engine/ops/nn/kernels/sts-fusion.h"

/* With fewer neighbours that share a weight or a statistic, the primitives are as quick. */
#define LEAST_FUSED_RUN 8

/* The work is cut along the axis whose entries have statistics of their own. */
typedef struct {
    StsWorkArea *work;
    const StsNorm *norm;
    StsDtype dtype;
    int dim;
    int64_t start, length, most; /* of the current block */
    double count;                /* of the elements behind each statistic */
    StsArray input, weight, mean, inverse;
} Sweep;

static StsArray as_data(const Sweep *self, const StsTensor *tensor) {
    return sts_work_area_reshape(self->work, tensor, tensor != NULL ? tensor->dtype : self->dtype,
                                 4, self->norm->shape);
}

static StsArray as_channels(const Sweep *self, const StsTensor *tensor, StsDtype dtype) {
    const int64_t *shape = self->norm->shape;
    return sts_work_area_reshape(self->work, tensor, dtype, STS_DIMS(1, shape[1], shape[2], 1));
}

static StsArray as_statistics(const Sweep *self, const StsTensor *tensor) {
    const int64_t *shape = self->norm->shape;
    return sts_work_area_reshape(self->work, tensor, self->dtype,
                                 STS_DIMS(self->norm->spans_batch ? 1 : shape[0], shape[1], 1, 1));
}

static Sweep start_sweep(StsWorkArea *work, const StsNorm *norm) {
    Sweep self = {work, norm, norm->inverse_deviation->dtype, norm->spans_batch};
    const int64_t *shape = norm->shape;
    self.count = (double)(shape[2] * shape[3] * (norm->spans_batch ? shape[0] : 1));
    self.input = as_data(&self, norm->input);
    self.weight = as_channels(&self, norm->weight, self.dtype);
    self.mean = as_statistics(&self, norm->mean);
    self.inverse = as_statistics(&self, norm->inverse_deviation);
    const int64_t size = shape[self.dim];
    self.most = self.input.strides[self.dim] == 1
                    ? size
                    : sts_work_area_count_block(work, size, norm->input->numel / size);
    return self;
}

static bool next_block(Sweep *self) {
    self->start += self->length;
    self->length = MIN(self->most, self->norm->shape[self->dim] - self->start);
    return self->length > 0 && self->work->call->error == NULL;
}

static StsArray part(const Sweep *self, StsArray array) {
    return array.shape[self->dim] == 1
               ? array
               : sts_array_narrow(array, self->dim, self->start, self->length);
}

static StsArray take_room(const Sweep *self, StsArray model) {
    return sts_work_area_take_like(self->work, self->dtype,
                                   sts_array_narrow(model, self->dim, 0, self->most));
}

static StsArray use_room(const Sweep *self, StsArray room) {
    return sts_array_narrow(room, self->dim, 0, self->length);
}

/* Moves @running towards @scale times the mean of @values over the samples. */
static void follow(const Sweep *self, const StsTensor *running, StsArray values, double scale) {
    if (running == NULL)
        return;
    StsCall *call = self->work->call;
    const StsArray total =
        sts_work_area_take(self->work, self->dtype, STS_DIMS(1, self->norm->shape[1], 1, 1));
    const StsArray kept = as_channels(self, running, running->dtype);
    STS_ARRAY_SUM(call, total, MUL, self->dtype, STS_IN(values),
                  STS_REAL(self->norm->momentum * scale / (double)values.shape[0]));
    STS_ARRAY_MAP(call, kept, ADD_SCALED, self->dtype, STS_IN(total), STS_IN(kept),
                  STS_REAL(1 - self->norm->momentum));
}

/* As sts_array_get_floats(), for data in the order that @fused says. */
static float *get_data(const StsFusedNorm *fused, StsArray data, bool *suits) {
    return sts_array_get_floats(fused->is_interleaved ? sts_array_swap(data, 1, 3) : data, suits);
}

/* Returns: whether the back end has a fused norm, and it suits so far. */
static bool describe(const Sweep *self, StsFusedNorm *fused) {
    const StsNorm *norm = self->norm;
    const int64_t *shape = norm->shape;
    *fused = (StsFusedNorm){shape[0],          shape[1],       shape[2], shape[3],
                            norm->spans_batch, norm->is_given, norm->eps};
    fused->is_interleaved = norm->spans_batch && norm->mean != NULL && shape[2] == 1 &&
                            shape[1] > 1 && self->input.strides[1] == 1;
    const int64_t contiguous_run = shape[3] > 1 ? shape[3] : shape[2];
    bool suits = (fused->is_interleaved ? shape[1] : contiguous_run) >= LEAST_FUSED_RUN;
    fused->input = get_data(fused, self->input, &suits);
    fused->weight = sts_array_get_floats(self->weight, &suits);
    fused->mean = sts_array_get_floats(self->mean, &suits);
    fused->inverse_deviation = sts_array_get_floats(self->inverse, &suits);
    return suits && sts_call_get_fused(self->work->call) != NULL;
}

static bool try_fused(const Sweep *self, StsArray result, StsArray bias, StsArray variance) {
    StsFusedNorm fused;
    bool suits = describe(self, &fused);
    fused.bias = sts_array_get_floats(bias, &suits);
    fused.variance = sts_array_get_floats(variance, &suits);
    float *output = get_data(&fused, result, &suits);
    StsCall *call = self->work->call;
    if (suits)
        sts_call_get_fused(call)->norm(&fused, output, &call->error);
    return suits;
}

gboolean sts_norm_forward(StsCall *call, const StsNorm *norm, const StsTensor *output) {
    if (output->numel == 0)
        return TRUE;
    g_auto(StsWorkArea) work = {call};
    Sweep self = start_sweep(&work, norm);
    const StsDtype dtype = self.dtype;
    const StsArray result = as_data(&self, output), bias = as_channels(&self, norm->bias, dtype);
    const StsArray variance = sts_work_area_take_like(&work, dtype, self.inverse);
    if (norm->is_given) {
        sts_array_copy(call, self.mean, as_channels(&self, norm->running_mean, dtype));
        sts_array_copy(call, variance, as_channels(&self, norm->running_var, dtype));
    }
    const bool is_fused = try_fused(&self, result, bias, variance);
    const StsArray room = is_fused ? (StsArray){0} : take_room(&self, self.input);
    while (!is_fused && next_block(&self)) {
        const StsArray x = part(&self, self.input), mean = part(&self, self.mean);
        const StsArray spread = part(&self, variance), inverse = part(&self, self.inverse);
        const StsArray centred = norm->mean != NULL ? use_room(&self, room) : x;
        if (norm->mean != NULL && !norm->is_given) {
            STS_ARRAY_SUM(call, mean, IDENTITY, dtype, STS_IN(x));
            STS_ARRAY_MAP(call, mean, DIV, dtype, STS_IN(mean), STS_REAL(self.count));
        }
        if (norm->mean != NULL)
            STS_ARRAY_MAP(call, centred, SUB, dtype, STS_IN(x), STS_IN(mean));
        if (!norm->is_given) {
            STS_ARRAY_SUM(call, spread, SQUARE, dtype, STS_IN(centred));
            STS_ARRAY_MAP(call, spread, DIV, dtype, STS_IN(spread), STS_REAL(self.count));
        }
        STS_ARRAY_MAP(call, inverse, ADD, dtype, STS_IN(spread), STS_REAL(norm->eps));
        STS_ARRAY_MAP(call, inverse, RSQRT, dtype, STS_IN(inverse));
        STS_ARRAY_MAP(
            call, part(&self, result), ADD_PRODUCT, dtype,
            norm->bias != NULL ? STS_IN(part(&self, bias)) : STS_REAL(-0.0), STS_IN(centred),
            norm->weight != NULL ? STS_IN(part(&self, self.weight)) : STS_REAL(1), STS_IN(inverse));
    }
    if (!norm->is_given) {
        follow(&self, norm->running_mean, self.mean, 1);
        follow(&self, norm->running_var, variance, self.count / (self.count - 1));
    }
    return call->error == NULL;
}

/* The gradient of a weight or a bias, summed block by block. */
typedef struct {
    const StsTensor *result; /* (nullable) */
    StsArray total, term;
} Total;

static Total start_total(const Sweep *self, const StsTensor *result) {
    if (result == NULL)
        return (Total){0};
    const int64_t *shape = self->norm->shape;
    const StsArray both =
        sts_work_area_take(self->work, self->dtype, STS_DIMS(2, shape[1], shape[2], 1));
    sts_array_fill(self->work->call, both, 0);
    return (Total){result, sts_array_narrow(both, 0, 0, 1), sts_array_narrow(both, 0, 1, 1)};
}

static void add_to_total(const Sweep *self, const Total *total, const StsFormula *terms) {
    if (total->result == NULL)
        return;
    sts_array_reduce(self->work->call, part(self, total->term), STS_FN_ADD, terms);
    sts_array_accumulate(self->work->call, part(self, total->total), part(self, total->term));
}

static void finish_total(const Sweep *self, const Total *total) {
    if (total->result != NULL)
        sts_array_copy(self->work->call, as_channels(self, total->result, total->result->dtype),
                       total->total);
}

static bool try_fused_backward(const Sweep *self, StsArray arriving, StsArray leaving,
                               const StsTensor *to_weight, const StsTensor *to_bias) {
    StsFusedNorm fused;
    bool suits = describe(self, &fused);
    const float *grad = get_data(&fused, arriving, &suits);
    float *to_input = get_data(&fused, leaving, &suits), *totals[2] = {NULL, NULL};
    const StsTensor *results[] = {to_weight, to_bias};
    for (int i = 0; i < 2; i++) {
        if (results[i] != NULL)
            totals[i] =
                sts_array_get_floats(as_channels(self, results[i], results[i]->dtype), &suits);
    }
    StsCall *call = self->work->call;
    if (suits && call->error == NULL)
        sts_call_get_fused(call)->norm_backward(&fused, grad, to_input, totals[0], totals[1],
                                                &call->error);
    return suits;
}

gboolean sts_norm_backward(StsCall *call, const StsNorm *norm, const StsTensor *grad,
                           const StsTensor *to_input, const StsTensor *to_weight,
                           const StsTensor *to_bias) {
    if (grad->numel == 0)
        return TRUE;
    g_auto(StsWorkArea) work = {call};
    Sweep self = start_sweep(&work, norm);
    const StsDtype dtype = self.dtype;
    const StsArray arriving = as_data(&self, grad), leaving = as_data(&self, to_input);
    if (try_fused_backward(&self, arriving, leaving, to_weight, to_bias))
        return call->error == NULL;
    const StsArray normal_room = take_room(&self, self.input);
    const StsArray pull_room = take_room(&self, self.input);
    const StsArray sum_room = take_room(&self, self.inverse);
    const Total weight = start_total(&self, to_weight), bias = start_total(&self, to_bias);
    while (next_block(&self)) {
        const StsArray g = part(&self, arriving), inverse = part(&self, self.inverse);
        const StsArray normal = use_room(&self, normal_room), pull = use_room(&self, pull_room);
        const StsArray sum = use_room(&self, sum_room);
        STS_ARRAY_MAP(call, normal, SUB, dtype, STS_IN(part(&self, self.input)),
                      norm->mean != NULL ? STS_IN(part(&self, self.mean)) : STS_REAL(0));
        STS_ARRAY_MAP(call, normal, MUL, dtype, STS_IN(normal), STS_IN(inverse));
        add_to_total(&self, &weight, STS_FORMULA(STS_FN_MUL, dtype, STS_IN(g), STS_IN(normal)));
        add_to_total(&self, &bias, STS_FORMULA(STS_FN_IDENTITY, dtype, STS_IN(g)));
        if (to_input == NULL)
            continue;
        STS_ARRAY_MAP(call, pull, MUL, dtype, STS_IN(g),
                      norm->weight != NULL ? STS_IN(part(&self, self.weight)) : STS_REAL(1));
        /* What would only scale or shift the input is undone by its statistics. */
        if (!norm->is_given) {
            STS_ARRAY_SUM(call, sum, MUL, dtype, STS_IN(pull), STS_IN(normal));
            STS_ARRAY_MAP(call, normal, ADD_PRODUCT, dtype, STS_IN(pull), STS_IN(normal),
                          STS_IN(sum), STS_REAL(-1 / self.count));
        }
        if (!norm->is_given && norm->mean != NULL) {
            STS_ARRAY_SUM(call, sum, IDENTITY, dtype, STS_IN(pull));
            STS_ARRAY_MAP(call, normal, ADD_SCALED, dtype, STS_IN(normal), STS_IN(sum),
                          STS_REAL(-1 / self.count));
        }
        STS_ARRAY_MAP(call, part(&self, leaving), MUL, dtype,
                      STS_IN(norm->is_given ? pull : normal), STS_IN(inverse));
    }
    finish_total(&self, &weight);
    finish_total(&self, &bias);
    return call->error == NULL;
}
