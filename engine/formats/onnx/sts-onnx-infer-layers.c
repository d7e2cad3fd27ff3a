/* The shapes that result from reductions, products, windows and recurrences. */
#include "engine/formats/onnx/sts-onnx-infer.h"

#include <math.h>
#include <string.h>

/* Larger windows and strides make no sense, and their products could overflow. */
#define MAX_SETTING (1 << 30)
#define MAX_LETTERS 128

static void reduce(StsInference *self, const bool *marks) {
    StsOnnxSizes shape = {0};
    for (int dim = 0; dim < self->first->rank; dim++)
        if (!marks[dim] || sts_onnx_node_get_int(self->node, "keepdims", 1))
            sts_onnx_sizes_add(&shape, marks[dim] ? sts_onnx_number(1) : self->first->shape[dim]);
    sts_infer_set_shape(self, &shape);
}

static void infer_reduction(StsInference *self) {
    StsOnnxSizes axes = {0};
    bool marks[STS_MAX_RANK] = {0};
    if (sts_infer_has_list(self, "axes", 1) &&
        !(sts_infer_list(self, "axes", 1, &axes) &&
          sts_infer_mark_axes(&axes, self->first->rank, marks)))
        return;
    if (axes.count == 0 && !sts_onnx_node_get_int(self->node, "noop_with_empty_axes", 0))
        memset(marks, true, sizeof marks);
    reduce(self, marks);
    if (sts_infer_is(self, "ReduceProd") && self->first->items != NULL) {
        StsOnnxSize product =
            sts_onnx_size_product(self->symbols, self->first->n_items, self->first->items);
        sts_infer_set_items(self, 1, &product);
    }
}

static void infer_arg(StsInference *self) {
    bool marks[STS_MAX_RANK] = {0};
    int axis = sts_infer_axis(self, 0, self->first->rank);
    if (axis < 0)
        return;
    marks[axis] = true;
    reduce(self, marks);
}

static void infer_top(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(self->first);
    const StsOnnxValue *count = sts_infer_input(self, 1);
    int axis = sts_infer_axis(self, -1, shape.count);
    if (axis < 0)
        return;
    shape.at[axis] = count->n_items == 1
                         ? count->items[0]
                         : sts_onnx_number(sts_onnx_node_get_int(self->node, "k", -1));
    sts_infer_set_shape(self, &shape);
    sts_infer_set_twin(self, 1, STS_ONNX_INT64);
}

static void infer_matmul(StsInference *self) {
    const StsOnnxValue *a = self->first, *b = sts_infer_input(self, 1);
    if (a->rank < 1 || b->rank < 1)
        return;
    StsOnnxSizes shape = {0};
    sts_infer_broadcast(self, &shape, MAX(a->rank - 2, 0), a->shape);
    sts_infer_broadcast(self, &shape, MAX(b->rank - 2, 0), b->shape);
    sts_infer_match(self, a->shape[a->rank - 1], b->shape[MAX(b->rank - 2, 0)]);
    if (a->rank > 1)
        sts_onnx_sizes_add(&shape, a->shape[a->rank - 2]);
    if (b->rank > 1)
        sts_onnx_sizes_add(&shape, b->shape[b->rank - 1]);
    sts_infer_set_shape(self, &shape);
}

static void infer_gemm(StsInference *self) {
    const StsOnnxValue *a = self->first, *b = sts_infer_input(self, 1);
    bool turns_a = sts_onnx_node_get_int(self->node, "transA", 0) != 0;
    bool turns_b = sts_onnx_node_get_int(self->node, "transB", 0) != 0;
    StsOnnxSize shape[] = {a->rank == 2 ? a->shape[turns_a] : STS_ONNX_UNKNOWN,
                           b->rank == 2 ? b->shape[!turns_b] : STS_ONNX_UNKNOWN};
    if (a->rank == 2 && b->rank == 2)
        sts_infer_match(self, a->shape[!turns_a], b->shape[turns_b]);
    sts_onnx_graph_set_shape(self->graph, self->result, 2, shape);
}

typedef struct {
    int counts[MAX_LETTERS];
    StsOnnxSize sizes[MAX_LETTERS];
    StsOnnxSizes dots; /* the axes that "..." stands for */
} Letters;

static bool read_term(StsInference *self, const char *term, const StsOnnxValue *input,
                      Letters *letters) {
    int n_dotted = input->rank, dim = 0;
    for (const char *at = term; *at != '\0'; at++)
        n_dotted -= g_ascii_isalpha(*at);
    const char *dots = strstr(term, "...");
    if (n_dotted < 0 || (n_dotted > 0 && dots == NULL))
        return false;
    for (const char *at = term; *at != '\0'; at++) {
        if (at == dots) {
            sts_infer_broadcast(self, &letters->dots, n_dotted, input->shape + dim);
            dim += n_dotted;
        } else if (g_ascii_isalpha(*at)) {
            int letter = (unsigned char)*at;
            if (letters->counts[letter]++ == 0 || sts_onnx_size_is(letters->sizes[letter], 1))
                letters->sizes[letter] = input->shape[dim];
            dim++;
        }
    }
    return true;
}

static void infer_einsum(StsInference *self) {
    const StsOnnxAttribute *equation =
        sts_onnx_node_find(self->node, "equation", STS_ONNX_ATTRIBUTE_STRING);
    if (equation == NULL || *equation->strings[0] == '\0')
        return;
    g_auto(GStrv) sides = g_strsplit(equation->strings[0], "->", 2);
    g_auto(GStrv) terms = g_strsplit(sides[0], ",", -1);
    Letters letters = {0};
    for (int i = 0; terms[i] != NULL; i++)
        if (!read_term(self, terms[i], sts_infer_input(self, i), &letters))
            return;
    StsOnnxSizes shape = {0};
    if (sides[1] == NULL) {
        shape = letters.dots;
        for (int letter = 0; letter < MAX_LETTERS; letter++)
            if (letters.counts[letter] == 1)
                sts_onnx_sizes_add(&shape, letters.sizes[letter]);
    }
    const char *dots = sides[1] != NULL ? strstr(sides[1], "...") : NULL;
    for (const char *at = sides[1]; at != NULL && *at != '\0'; at++) {
        for (int i = 0; at == dots && i < letters.dots.count; i++)
            sts_onnx_sizes_add(&shape, letters.dots.at[i]);
        if (g_ascii_isalpha(*at))
            sts_onnx_sizes_add(&shape, letters.sizes[(unsigned char)*at]);
    }
    sts_infer_set_shape(self, &shape);
}

static int64_t get_setting(const StsInference *self, const char *name, int item, int64_t fallback) {
    const StsOnnxAttribute *list = sts_onnx_node_find(self->node, name, STS_ONNX_ATTRIBUTE_INTS);
    return list != NULL && item < list->count ? CLAMP(list->ints[item], -MAX_SETTING, MAX_SETTING)
                                              : fallback;
}

static bool has_text(const StsInference *self, const char *name, const char *prefix) {
    const StsOnnxAttribute *text = sts_onnx_node_find(self->node, name, STS_ONNX_ATTRIBUTE_STRING);
    return text != NULL && g_str_has_prefix(text->strings[0], prefix);
}

static StsOnnxSize shift(StsInference *self, StsOnnxSize size, int64_t by) {
    return sts_onnx_size_add(self->symbols, size, sts_onnx_number(by));
}

/* @axis: counted among those that the window moves along. */
static StsOnnxSize slide(StsInference *self, int axis, int64_t window) {
    StsOnnxSize size = self->first->shape[2 + axis];
    int64_t stride = get_setting(self, "strides", axis, 1);
    int64_t before = get_setting(self, "pads", axis, 0);
    int64_t padding = before + get_setting(self, "pads", self->first->rank - 2 + axis, 0);
    window = get_setting(self, "kernel_shape", axis, MIN(window, MAX_SETTING));
    if (window < 1 || stride < 1)
        return STS_ONNX_UNKNOWN;
    int64_t reach = (window - 1) * get_setting(self, "dilations", axis, 1) + 1;
    bool is_same = has_text(self, "auto_pad", "SAME");
    if (sts_infer_is(self, "ConvTranspose")) {
        int64_t given = get_setting(self, "output_shape", axis, -1);
        size = sts_onnx_size_multiply(self->symbols, size, sts_onnx_number(stride));
        int64_t more = reach - stride - padding + get_setting(self, "output_padding", axis, 0);
        return given >= 0 ? sts_onnx_number(given) : shift(self, size, is_same ? 0 : more);
    }
    bool rounds_up = sts_onnx_node_get_int(self->node, "ceil_mode", 0) != 0;
    int64_t more = padding - reach + stride;
    /* Rounding up adds no window that would start beyond the data. */
    if (rounds_up)
        more = MIN(more + stride - 1, before + stride - 1);
    return sts_onnx_size_divide(self->symbols, shift(self, size, is_same ? stride - 1 : more),
                                sts_onnx_number(stride));
}

static void infer_window(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(self->first);
    const StsOnnxValue *weight = sts_infer_input(self, sts_infer_is(self, "QLinearConv") ? 3 : 1);
    bool has_weight = weight->rank == shape.count;
    if (shape.count < 3)
        return;
    if (strstr(self->node->op, "Conv") != NULL)
        shape.at[1] = !has_weight ? STS_ONNX_UNKNOWN
                      : !sts_infer_is(self, "ConvTranspose")
                          ? weight->shape[0]
                          : sts_onnx_size_multiply(
                                self->symbols, weight->shape[1],
                                sts_onnx_number(sts_onnx_node_get_int(self->node, "group", 1)));
    for (int dim = 2; dim < shape.count; dim++) {
        bool has_window = has_weight && sts_onnx_size_is_fixed(weight->shape[dim]);
        shape.at[dim] = g_str_has_prefix(self->node->op, "Global")
                            ? sts_onnx_number(1)
                            : slide(self, dim - 2, has_window ? weight->shape[dim].offset : 0);
    }
    sts_infer_set_shape(self, &shape);
    sts_infer_set_twin(self, 1, STS_ONNX_INT64);
}

static StsOnnxSize scale_size(StsInference *self, StsOnnxSize size, double factor) {
    if (!(factor > 0 && factor < MAX_SETTING))
        return STS_ONNX_UNKNOWN;
    if (factor == floor(factor))
        return sts_onnx_size_multiply(self->symbols, size, sts_onnx_number((int64_t)factor));
    if (sts_onnx_size_is_fixed(size) && size.offset < MAX_SETTING)
        return sts_onnx_number((int64_t)((float)size.offset * (float)factor));
    double divisor = 1 / factor;
    return divisor == floor(divisor) && divisor < MAX_SETTING
               ? sts_onnx_size_divide(self->symbols, size, sts_onnx_number((int64_t)divisor))
               : STS_ONNX_UNKNOWN;
}

static void infer_resize(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(self->first), sizes, axes;
    const StsOnnxValue *scales = sts_infer_input(self, self->node->n_inputs == 2 ? 1 : 2);
    bool has_axes = sts_infer_list(self, "axes", -1, &axes);
    sts_infer_list(self, "", 3, &sizes);
    for (int i = 0; i < (has_axes ? axes.count : shape.count); i++) {
        int axis = has_axes ? sts_infer_wrap(axes.at[i], shape.count) : i;
        StsScalar factor;
        if (axis < 0)
            return;
        if (sts_onnx_value_read(scales, i, &factor))
            shape.at[axis] = scale_size(self, shape.at[axis], factor.real);
        else if (i < sizes.count && !has_text(self, "keep_aspect_ratio_policy", "not_"))
            shape.at[axis] = sizes.at[i];
        else
            shape.at[axis] = STS_ONNX_UNKNOWN;
    }
    sts_infer_set_shape(self, &shape);
}

static void infer_recurrence(StsInference *self) {
    if (self->first->rank != 3)
        return;
    bool is_batch_first = sts_onnx_node_get_int(self->node, "layout", 0) != 0;
    StsOnnxSize steps = self->first->shape[is_batch_first];
    StsOnnxSize batch = self->first->shape[!is_batch_first];
    StsOnnxSize ways = sts_onnx_number(has_text(self, "direction", "bidirectional") ? 2 : 1);
    StsOnnxSize width = sts_onnx_number(sts_onnx_node_get_int(self->node, "hidden_size", -1));
    for (int i = 0; i < self->node->n_outputs; i++) {
        StsOnnxValue *output = sts_infer_output(self, i);
        StsOnnxSize all[2][4] = {{steps, ways, batch, width}, {batch, steps, ways, width}};
        StsOnnxSize last[2][3] = {{ways, batch, width}, {batch, ways, width}};
        if (output != NULL)
            output->type = self->first->type;
        sts_onnx_graph_set_shape(self->graph, output, i == 0 ? 4 : 3,
                                 i == 0 ? all[is_batch_first] : last[is_batch_first]);
    }
}

static void infer_attention(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(self->first);
    const StsOnnxValue *values = sts_infer_input(self, 2);
    if (shape.count > 0)
        shape.at[shape.count - 1] = values->rank == 4 ? values->shape[3] : STS_ONNX_UNKNOWN;
    sts_infer_set_shape(self, &shape);
}

static void infer_loss(StsInference *self) {
    const StsOnnxValue *target = sts_infer_input(self, 1);
    sts_onnx_graph_set_shape(self->graph, self->result,
                             has_text(self, "reduction", "none") ? target->rank : 0, target->shape);
}

static void infer_grid_sample(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(self->first);
    const StsOnnxValue *grid = sts_infer_input(self, 1);
    for (int dim = 2; dim < shape.count; dim++)
        shape.at[dim] = grid->rank == shape.count ? grid->shape[dim - 1] : STS_ONNX_UNKNOWN;
    sts_infer_set_shape(self, &shape);
}

const StsInferenceRule sts_onnx_layer_rules[] = {
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSum ReduceSumSquare",
     infer_reduction, .needs_shape = true},
    {"ArgMax ArgMin", infer_arg, STS_ONNX_INT64, true},
    {"TopK", infer_top, .needs_shape = true},
    {"MatMul", infer_matmul},
    {"MatMulInteger", infer_matmul, STS_ONNX_INT32},
    {"Gemm", infer_gemm},
    {"Einsum", infer_einsum},
    {"AveragePool Conv ConvTranspose GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool MaxPool "
     "QLinearConv",
     infer_window},
    {"ConvInteger", infer_window, STS_ONNX_INT32},
    {"Resize Upsample", infer_resize, .needs_shape = true},
    {"GRU LSTM RNN", infer_recurrence},
    {"Attention", infer_attention, .needs_shape = true},
    {"GridSample", infer_grid_sample, .needs_shape = true},
    {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", infer_loss},
    {NULL},
};
