/* Convolutions, pools and resampling. ONNX's operators need a batch axis, which PyTorch's do not.
 */
#include "engine/export/sts-exporter-private.h"

#include <string.h>

#define MAX_SPATIAL 3

typedef struct {
    int count; /* of the axes that the window moves along */
    bool lacks_batch;
    Value *input;
    int64_t kernel[MAX_SPATIAL], strides[MAX_SPATIAL], dilations[MAX_SPATIAL];
    int64_t pads[2 * MAX_SPATIAL];
} Window;

static Window read_window(StsExporter *self) {
    const char *name = self->call->schema->name;
    Window window = {name[strlen(name) - 2] - '0', .input = sts_emit(self, "$input")};
    window.lacks_batch = window.input->rank == window.count + 1;
    if (window.lacks_batch)
        window.input = sts_emit(self, "Unsqueeze(%v, {0})", window.input);
    const StsValue *weight = sts_given(self, "weight");
    for (int i = 0; i < window.count; i++) {
        window.kernel[i] = sts_value_is_none(weight) ? sts_given_item(self, "kernel_size", i)
                                                     : weight->tensor->shape[2 + i];
        window.strides[i] = sts_given(self, "stride")->count > 0 ? sts_given_item(self, "stride", i)
                                                                 : window.kernel[i];
        window.dilations[i] = MAX(sts_given_item(self, "dilation", i), 1);
        int64_t total =
            sts_given_equals(self, "padding", "same") ? window.dilations[i] * (window.kernel[i] - 1)
            : sts_given_equals(self, "padding", "valid") ? 0
                                                         : 2 * sts_given_item(self, "padding", i);
        window.pads[i] = total / 2;
        window.pads[window.count + i] = total - total / 2;
    }
    return window;
}

static Value *finish(StsExporter *self, const Window *window, Value *value) {
    return window->lacks_batch ? sts_emit(self, "Squeeze(%v, {0})", value) : value;
}

#define SETTINGS "kernel_shape=%l, strides=%l, pads=%l"
#define SETTINGS_OF(window)                                                                        \
    (window).count, (window).kernel, (window).count, (window).strides, 2 * (window).count,         \
        (window).pads

static Value *write_convolution(StsExporter *self) {
    Window window = read_window(self);
    int64_t extra[MAX_SPATIAL];
    for (int i = 0; i < window.count; i++)
        extra[i] = sts_given_item(self, "output_padding", i);
    const char *formula = sts_given_has(self, "output_padding")
                              ? "ConvTranspose(%v, $weight, $bias, " SETTINGS
                                ", dilations=%l, group=$groups, output_padding=%l)"
                              : "Conv(%v, $weight, $bias, " SETTINGS
                                ", dilations=%l, group=$groups)";
    return finish(self, &window,
                  sts_emit(self, formula, window.input, SETTINGS_OF(window), window.count,
                           window.dilations, window.count, extra));
}

static Value *take_largest(StsExporter *self, const Window *window) {
    int count = self->call->results.count;
    Value *const *results = sts_emit_many(
        self, count, "MaxPool(%v, " SETTINGS ", dilations=%l, ceil_mode=%D)", window->input,
        SETTINGS_OF(*window), window->count, window->dilations, sts_given_int(self, "ceil_mode"));
    if (count > 1) {
        /* ONNX counts positions through the whole tensor, and PyTorch within a plane. */
        Value *plane = sts_exporter_sizes(self, window->input, 2, window->input->rank);
        Value *places = sts_emit(self, "Mod(%v, ReduceProd(%v, keepdims=0))", results[1], plane);
        sts_exporter_add_result(self, finish(self, window, places));
    }
    return finish(self, window, results[0]);
}

/* What a kernel of the input's own size comes to: `F.avg_pool2d(x, x.shape[2:])`. */
static bool covers_input(StsExporter *self, const Window *window) {
    for (int i = 0; i < window->count; i++) {
        Value *size = sts_given_size(self, "kernel_size", i);
        if (window->pads[i] != 0 || window->dilations[i] != 1 || size->n_items != 1 ||
            !sts_onnx_size_equal(size->items[0], window->input->shape[2 + i]))
            return false;
    }
    return true;
}

/* Any other kernel must be a constant. */
static void freeze_kernel(StsExporter *self, const Window *window) {
    for (int i = 0; i < window->count; i++)
        if (sts_given_size(self, "kernel_size", i)->role != STS_ONNX_CONSTANT)
            sts_exporter_freeze(self, window->input->shape[2 + i],
                                self->example.shape[self->example.rank - window->count + i]);
}

static Value *write_max_pool(StsExporter *self) {
    Window window = read_window(self);
    if (self->call->results.count == 1 && covers_input(self, &window))
        return finish(self, &window, sts_emit(self, "GlobalMaxPool(%v)", window.input));
    freeze_kernel(self, &window);
    return take_largest(self, &window);
}

static Value *write_average_pool(StsExporter *self) {
    Window window = read_window(self);
    if (sts_given_has(self, "divisor_override"))
        return sts_exporter_refuse(self, "divisor_override");
    if (covers_input(self, &window))
        return finish(self, &window, sts_emit(self, "GlobalAveragePool(%v)", window.input));
    freeze_kernel(self, &window);
    /* Runtimes disagree on whether the overhang of a rounded-up window counts as padding. */
    bool counts_padding = sts_given_int(self, "count_include_pad");
    bool is_doubtful = counts_padding && sts_given_int(self, "ceil_mode");
    Value *mean =
        sts_emit(self, "AveragePool(%v, " SETTINGS ", ceil_mode=$ceil_mode, count_include_pad=%d)",
                 window.input, SETTINGS_OF(window), counts_padding && !is_doubtful);
    if (!is_doubtful || memcmp(window.pads, (int64_t[2 * MAX_SPATIAL]){0}, sizeof window.pads) == 0)
        return finish(self, &window, mean);
    /* So the mean of the data is scaled by the share of each window that is not padding. */
    int count = window.count;
    Value *plane = sts_exporter_sizes(self, window.input, 2, count + 2);
    Value *frame = sts_emit(self, "Pad(Expand(0, {1, 1, %v}), {0, 0, %l, 0, 0, %l}, 1)", plane,
                            count, window.pads, count, window.pads);
    memset(window.pads, 0, sizeof window.pads);
    Value *share =
        sts_emit(self, "AveragePool(%v, " SETTINGS ", ceil_mode=1)", frame, SETTINGS_OF(window));
    share = sts_emit(self, "Slice(%v, %l, shape(%v))", share, count + 2,
                     (int64_t[MAX_SPATIAL + 2]){0}, mean);
    return finish(self, &window, sts_emit(self, "Mul(%v, Sub(1, %v))", mean, share));
}

/* A product with a matrix whose column j averages from floor(j n / m) to ceil((j + 1) n / m). */
static Value *average_axis(StsExporter *self, Value *value, int axis, Value *count) {
    Value *size = sts_exporter_size(self, value, axis);
    Value *rows = sts_emit(self, "Mul(Unsqueeze(Range(#0, %v, #1), {1}), %v)", size, count);
    Value *columns = sts_emit(self, "Mul(Range(#0, %v, #1), %v)", count, size);
    Value *inside = sts_emit(self, "as(And(Greater(Add(%v, %v), %v), Less(%1, Add(%3, %v))))", rows,
                             count, columns, size);
    value = sts_emit(self, "MatMul(%v, Div(%v, ReduceSum(%2, {0})))",
                     sts_emit_swap(self, value, axis, -1), inside);
    return sts_emit_swap(self, value, axis, -1);
}

/* Makes @window a plain one, if each size is known to be a multiple of the one asked for. */
static bool divide_evenly(StsExporter *self, Window *window) {
    for (int i = 0; i < window->count; i++) {
        StsOnnxSize size = window->input->shape[2 + i];
        const Value *wanted = sts_given_size(self, "output_size", i);
        int64_t count = wanted->role == STS_ONNX_CONSTANT ? wanted->items[0].offset : 0;
        if (!sts_onnx_size_is_fixed(size) || count <= 0 || size.offset % count != 0)
            return false;
        window->kernel[i] = window->strides[i] = size.offset / count;
    }
    return true;
}

static Value *write_adaptive_pool(StsExporter *self) {
    Window window = read_window(self);
    bool is_max = strstr(self->call->schema->name, "max") != NULL, is_global = true;
    Value *value = window.input;
    for (int i = 0; i < window.count; i++) {
        const Value *wanted = sts_given_size(self, "output_size", i);
        is_global &= wanted->n_items == 1 && sts_onnx_size_is(wanted->items[0], 1);
    }
    if (is_global && self->call->results.count == 1)
        return finish(
            self, &window,
            sts_emit(self, is_max ? "GlobalMaxPool(%v)" : "GlobalAveragePool(%v)", value));
    if (divide_evenly(self, &window))
        return is_max ? take_largest(self, &window)
                      : finish(self, &window,
                               sts_emit(self, "AveragePool(%v, " SETTINGS ")", value,
                                        SETTINGS_OF(window)));
    if (is_max)
        return sts_exporter_refuse(self, "output_size");
    for (int i = 0; i < window.count; i++)
        value = average_axis(self, value, 2 + i, sts_given_size(self, "output_size", i));
    return finish(self, &window, value);
}

static Value *resize(StsExporter *self, Value *input, Value *scales, Value *sizes) {
    const char *given = sts_given(self, "mode")->string;
    bool is_nearest = g_str_equal(given, "nearest");
    const char *mode = g_str_has_prefix(given, "nearest") ? "nearest"
                       : g_str_has_suffix(given, "cubic") ? "cubic"
                                                          : "linear";
    const char *grid = is_nearest                             ? "asymmetric"
                       : sts_given_int(self, "align_corners") ? "align_corners"
                                                              : "half_pixel";
    return sts_emit(self,
                    "Resize(%v, _, %v, %v, mode=%s, coordinate_transformation_mode=%s, "
                    "nearest_mode=%s)",
                    input, scales, sizes, mode, grid, is_nearest ? "floor" : "round_prefer_ceil");
}

static Value *write_interpolate(StsExporter *self) {
    static const char *const factors[] = {"scale_factor", "second_factor", "third_factor"};
    if (sts_given_int(self, "antialias"))
        return sts_exporter_refuse(self, "antialias");
    Value *value = sts_emit(self, "$input"), *sizes[MAX_SPATIAL + 2];
    float scales[MAX_SPATIAL + 2] = {1, 1};
    int rank = value->rank;
    bool has_size = sts_given_has(self, "size"), is_whole = true;
    for (int dim = 0; dim < rank; dim++) {
        sizes[dim] = dim >= 2 && has_size ? sts_given_size(self, "size", dim - 2)
                                          : sts_exporter_size(self, value, dim);
        if (dim < 2 || has_size)
            continue;
        double factor = sts_given_real(self, factors[dim - 2], sts_given_real(self, factors[0], 1));
        scales[dim] = (float)factor;
        is_whole &= factor == (double)(int)factor;
        if (sizes[dim]->role == STS_ONNX_CONSTANT)
            sizes[dim] = sts_emit(self, "%D", self->call->results.items[0]->shape[dim]);
        else
            sizes[dim] =
                sts_emit(self, "int(Mul(%v, %v))", sts_exporter_cast(self, sizes[dim], STS_FLOAT64),
                         sts_exporter_number(self, sts_scalar_float(factor), STS_FLOAT64));
    }
    if (sts_given_equals(self, "mode", "area")) {
        for (int dim = 2; dim < rank; dim++)
            value = average_axis(self, value, dim, sizes[dim]);
        return value;
    }
    if (has_size || (sts_given_int(self, "recompute_scale_factor") && !is_whole))
        return resize(self, value, NULL, sts_exporter_list(self, rank, sizes));
    return resize(self, value, sts_exporter_constant(self, STS_FLOAT32, 1, rank, scales), NULL);
}

Value *sts_emit_columns(StsExporter *self) {
    bool lacks_batch = self->example.rank == 3;
    Value *value = sts_emit(self, lacks_batch ? "Unsqueeze($input, {0})" : "$input");
    Value *depth = sts_exporter_size(self, value, 1);
    int64_t pads[] = {0, 0, sts_given_item(self, "padding", 0), sts_given_item(self, "padding", 1)};
    value = sts_emit(self, "Pad(%v, {%l, %l})", value, 4, pads, 4, pads);
    /* Each axis becomes two: the place in the window, and the window. */
    for (int i = 1; i >= 0; i--) {
        int64_t kernel = sts_given_item(self, "kernel_size", i),
                gap = sts_given_item(self, "dilation", i);
        Value *starts = sts_emit(self, "Range(#0, Sub(size(%v, %d), %D), %D)", value, 2 + i,
                                 gap * (kernel - 1), sts_given_item(self, "stride", i));
        value = sts_emit(self, "Gather(%v, Add(Unsqueeze(Range(#0, %D, %D), {1}), %v), axis=%d)",
                         value, gap * kernel, gap, starts, 2 + i);
        depth = sts_emit(self, "Mul(%v, %D)", depth, kernel);
    }
    value = sts_emit(self, "Reshape(%v, {0, %v, -1})", sts_emit_swap(self, value, 3, 4), depth);
    return lacks_batch ? sts_emit(self, "Squeeze(%v, {0})", value) : value;
}

const StsOnnxForm sts_window_forms[] = {
    {"conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d",
     .write = write_convolution},
    {"max_pool1d max_pool2d max_pool3d", .write = write_max_pool},
    {"avg_pool1d avg_pool2d avg_pool3d", .write = write_average_pool},
    {"adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool1d "
     "adaptive_max_pool2d adaptive_max_pool3d",
     .write = write_adaptive_pool},
    {"interpolate", .write = write_interpolate},
    {NULL},
};
