/* A back end need not have the fused primitives: the ops then compose the same results. */
#include <math.h>

#include "engine/cpu/sts-cpu.h"
#include "engine/ops/nn/kernels/sts-attention.h"
#include "engine/ops/nn/kernels/sts-convolution.h"
#include "engine/ops/nn/kernels/sts-norm.h"
#include "engine/ops/sts-call-private.h"
#include "tests/cpu/sample-floats.h"

#define COUNT 12

static void run_along_rows(const StsBackend *backend, const char *name, double *results) {
    static const int64_t shape[] = {4, 3};
    static const double scores[COUNT] = {1, 800, -2, 3, 801, -2, 0.5, 799, -2, -4, 790, -2};
    sts_backend_register(STS_DEVICE_CPU, backend);
    g_autoptr(StsTensor) input = sts_tensor_new(2, shape, STS_FLOAT64, STS_CPU, NULL);
    g_assert_true(backend->upload(0, sts_tensor_get_data(input), scores, sizeof scores, NULL));

    StsCall call;
    const StsValue args[] = {STS_TENSOR(input), STS_INT(0)};
    g_assert_true(sts_call_bind(&call, sts_op_table_lookup(name), &(StsArguments){args, 2}) &&
                  sts_call_run(&call));
    g_assert_true(backend->download(0, results, sts_tensor_get_data(call.results.items[0]),
                                    sizeof scores, NULL));
    sts_call_clear(&call);
}

static void test_composed(gconstpointer name) {
    static StsBackend plain;
    plain = *sts_cpu_backend();
    plain.softmax = NULL;
    double fused[COUNT], composed[COUNT];
    run_along_rows(sts_cpu_backend(), name, fused);
    run_along_rows(&plain, name, composed);
    for (int i = 0; i < COUNT; i++)
        g_assert_cmpfloat_with_epsilon(composed[i], fused[i], 1e-13);
}

/* A float32 tensor that @call holds. */
static StsTensor *sample(StsCall *call, int rank, const int64_t *shape) {
    StsTensor *tensor = sts_call_new_temporary(call, rank, shape, STS_FLOAT32);
    float *values = sts_tensor_get_data(tensor);
    for (int64_t i = 0; i < tensor->numel; i++)
        values[i] = (float)sample_value(i * (2 * call->held.count + 1) + call->held.count);
    return tensor;
}

static StsTensor *result(StsCall *call, int rank, const int64_t *shape) {
    StsTensor *tensor = sample(call, rank, shape);
    sts_call_return(call, tensor);
    return tensor;
}

typedef struct {
    const char *path;
    void (*run)(StsCall *call, const int64_t *numbers, int flags);
    int64_t numbers[12];
    int flags;
} LayerCase;

enum { SPANS_BATCH = 1, GIVEN = 2, NO_MEAN = 4, NO_WEIGHT = 8, NO_BIAS = 16 };

/* @shape is that of StsNorm. */
static void run_norm(StsCall *call, const int64_t *shape, int flags) {
    const int64_t channels[] = {shape[1] * shape[2]};
    const int64_t statistics[] = {(flags & SPANS_BATCH ? 1 : shape[0]) * shape[1]};
    StsNorm norm = {{shape[0], shape[1], shape[2], shape[3]},
                    flags & SPANS_BATCH,
                    flags & GIVEN,
                    1.5,
                    .momentum = 0.1};
    norm.input = sample(call, 4, shape);
    norm.weight = flags & NO_WEIGHT ? NULL : sample(call, 1, channels);
    norm.bias = flags & NO_BIAS ? NULL : sample(call, 1, channels);
    norm.mean = flags & NO_MEAN ? NULL : result(call, 1, statistics);
    norm.inverse_deviation = result(call, 1, statistics);
    if (flags & SPANS_BATCH) {
        norm.running_mean = result(call, 1, channels);
        norm.running_var = result(call, 1, channels);
    }
    sts_norm_forward(call, &norm, result(call, 4, shape));
    const StsTensor *grad = sample(call, 4, shape), *to_input = result(call, 4, shape);
    const StsTensor *to_weight = flags & NO_WEIGHT ? NULL : result(call, 1, channels);
    sts_norm_backward(call, &norm, grad, to_input, to_weight,
                      flags & NO_BIAS ? NULL : result(call, 1, channels));
}

enum { CAUSAL = 1, MASKED = 2 };

/* @n: batch, heads, key heads, queries, keys, and the widths of keys and values. */
static void run_attention(StsCall *call, const int64_t *n, int flags) {
    const int64_t shapes[][4] = {{n[0], n[1], n[3], n[5]},
                                 {n[0], n[2], n[4], n[5]},
                                 {n[0], n[2], n[4], n[6]},
                                 {n[0], n[1], n[3], n[6]}};
    StsAttention attention = {.is_causal = flags & CAUSAL, .scale = 0.4};
    attention.query = sample(call, 4, shapes[0]);
    attention.key = sample(call, 4, shapes[1]);
    attention.value = sample(call, 4, shapes[2]);
    attention.output = result(call, 4, shapes[3]);
    attention.logsumexp = result(call, 3, shapes[0]);
    if (flags & MASKED) {
        attention.mask = sample(call, 2, n + 3);
        float *mask = sts_tensor_get_data(attention.mask);
        /* The first query sees nothing. */
        for (int64_t i = 0; i < attention.mask->numel; i += i < n[4] ? 1 : 3)
            mask[i] = -INFINITY;
    }
    sts_attention_forward(call, &attention);
    StsTensor *grads[3];
    for (int i = 0; i < 3; i++)
        grads[i] = result(call, 4, shapes[i]);
    sts_attention_backward(call, &attention, sample(call, 4, shapes[3]), grads);
}

/* @n: samples, groups, a group's channels in the image and in the grid, kernel, stride, dilation,
 * padding, and then @rank sizes. */
static void run_convolution(StsCall *call, const int64_t *n, int rank) {
    int64_t image[5] = {n[0], n[1] * n[2]}, grid[5] = {n[0], n[1] * n[3]},
            weight[5] = {grid[1], n[2]};
    StsConvolution given = {.groups = n[1]};
    sts_stencil_init(&given.window, rank);
    for (int i = 0; i < rank; i++) {
        StsStencilAxis *axis = &given.window.axes[i];
        *axis = (StsStencilAxis){n[8 + i], n[4] + (i == 1), n[5], n[6], n[7], n[7]};
        axis->count = (axis->size + 2 * n[7] - sts_stencil_axis_span(axis)) / n[5] + 1;
        image[2 + i] = axis->size;
        grid[2 + i] = axis->count;
        weight[2 + i] = axis->kernel;
    }
    given.image = sample(call, rank + 2, image);
    given.weight = sample(call, rank + 2, weight);
    given.grid = sample(call, rank + 2, grid);
    StsConvolution forward = given, transposed = given, learning = given;
    forward.grid = result(call, rank + 2, grid);
    forward.bias = sample(call, 1, grid + 1);
    transposed.image = result(call, rank + 2, image);
    transposed.bias = rank == 2 ? sample(call, 1, image + 1) : NULL;
    learning.weight = result(call, rank + 2, weight);
    sts_convolution_make_grid(call, &forward);
    sts_convolution_make_image(call, &transposed);
    sts_convolution_make_weight(call, &learning);
}

static const LayerCase layers[] = {
    {"/fused/layer-norm", run_norm, {67, 1, 1031, 1}},
    {"/fused/layer-norm-bare", run_norm, {3, 1, 9, 1}, NO_WEIGHT | NO_BIAS},
    {"/fused/rms-norm", run_norm, {9, 1, 37, 1}, NO_MEAN | NO_BIAS},
    {"/fused/group-norm", run_norm, {9, 3, 5, 19}},
    {"/fused/batch-norm", run_norm, {5, 7, 1, 67}, SPANS_BATCH},
    {"/fused/batch-norm-given", run_norm, {5, 7, 1, 11}, SPANS_BATCH | GIVEN},
    {"/fused/batch-norm-columns", run_norm, {131, 19, 1, 1}, SPANS_BATCH},
    {"/fused/batch-norm-columns-shared",
     run_norm,
     {701, 263, 1, 1},
     SPANS_BATCH | NO_WEIGHT | NO_BIAS},
    {"/fused/batch-norm-columns-given", run_norm, {3, 8, 1, 1}, SPANS_BATCH | GIVEN},
    {"/fused/attention", run_attention, {2, 3, 3, 151, 37, 9, 17}},
    {"/fused/attention-one-query", run_attention, {1, 2, 2, 1, 301, 16, 5}},
    {"/fused/attention-causal-shared-keys", run_attention, {2, 4, 2, 101, 70, 8, 8}, CAUSAL},
    {"/fused/attention-causal-unseen-keys", run_attention, {1, 1, 1, 7, 19, 3, 3}, CAUSAL},
    {"/fused/attention-masked", run_attention, {2, 2, 1, 13, 35, 33, 4}, MASKED},
    {"/fused/conv1d-many-channels", run_convolution, {1, 1, 101, 195, 3, 1, 1, 1, 17}, 1},
    {"/fused/conv1d-mostly-padding", run_convolution, {2, 1, 2, 3, 3, 1, 9, 140, 2}, 1},
    {"/fused/conv2d", run_convolution, {3, 1, 5, 7, 3, 1, 1, 1, 13, 23}, 2},
    {"/fused/conv2d-strided-groups", run_convolution, {2, 3, 2, 5, 3, 2, 2, 2, 31, 21}, 2},
    {"/fused/conv2d-depthwise-narrow", run_convolution, {2, 5, 1, 1, 1, 1, 1, 0, 150, 2}, 2},
    {"/fused/conv2d-depthwise", run_convolution, {2, 3, 1, 1, 3, 1, 1, 1, 14, 19}, 2},
    {"/fused/conv2d-depthwise-strided", run_convolution, {2, 3, 1, 2, 3, 2, 3, 4, 21, 30}, 2},
    {"/fused/conv1d-depthwise-mostly-padding", run_convolution, {1, 2, 1, 1, 3, 3, 9, 140, 2}, 1},
    {"/fused/conv3d-depthwise", run_convolution, {1, 2, 1, 3, 2, 3, 1, 1, 11, 17, 19}, 3},
    {"/fused/conv3d", run_convolution, {1, 2, 2, 3, 2, 3, 1, 1, 11, 17, 19}, 3},
};

static void run_layer(StsCall *call, const LayerCase *layer, const StsBackend *backend,
                      int n_threads) {
    sts_backend_register(STS_DEVICE_CPU, backend);
    sts_cpu_set_num_threads(n_threads);
    sts_call_init(call, NULL);
    layer->run(call, layer->numbers, layer->flags);
    g_assert_no_error(call->error);
}

static gboolean refuse_to_compose(StsOperand out, StsOperand a, StsOperand b, GError **error) {
    g_assert_not_reached();
}

static void test_layer(gconstpointer layer) {
    static StsBackend plain, fusing;
    plain = fusing = *sts_cpu_backend();
    plain.fused = NULL;
    fusing.gemm = refuse_to_compose;
    StsCall composed, fused, shared;
    run_layer(&composed, layer, &plain, 1);
    for (int level = 0; use_level(level); level++) {
        run_layer(&fused, layer, &fusing, 1);
        run_layer(&shared, layer, &fusing, 3);
        for (int i = 0; i < composed.results.count; i++) {
            const float *want = sts_tensor_get_data(composed.results.items[i]);
            const float *got = sts_tensor_get_data(fused.results.items[i]);
            const int64_t count = composed.results.items[i]->numel;
            for (int64_t at = 0; at < count; at++)
                g_assert_cmpfloat_with_epsilon(got[at], want[at], 3e-5 * (1 + fabsf(want[at])));
            g_assert_cmpmem(sts_tensor_get_data(shared.results.items[i]), count * sizeof *got, got,
                            count * sizeof *got);
        }
        sts_call_clear(&fused);
        sts_call_clear(&shared);
    }
    sts_call_clear(&composed);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/fused/softmax", "softmax", test_composed);
    g_test_add_data_func("/fused/log-softmax", "log_softmax", test_composed);
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
        g_test_add_data_func(layers[i].path, &layers[i], test_layer);
    return g_test_run();
}
