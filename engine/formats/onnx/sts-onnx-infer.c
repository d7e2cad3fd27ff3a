/* Shape inference: its table, and the rules of operators that work element by element. */
#include "engine/formats/onnx/sts-onnx-infer.h"

#include <string.h>

bool sts_infer_is(const StsInference *self, const char *op) {
    return g_str_equal(self->node->op, op);
}

const StsOnnxValue *sts_infer_input(const StsInference *self, int position) {
    static const StsOnnxValue absent = {.index = -1, .rank = -1};
    const StsOnnxNode *node = self->node;
    return position >= 0 && position < node->n_inputs && node->inputs[position] != NULL
               ? node->inputs[position]
               : &absent;
}

StsOnnxValue *sts_infer_output(const StsInference *self, int position) {
    return position < self->node->n_outputs ? self->node->outputs[position] : NULL;
}

StsOnnxSizes sts_infer_shape_of(const StsOnnxValue *value) {
    StsOnnxSizes shape = {0};
    for (int dim = 0; dim < value->rank; dim++)
        sts_onnx_sizes_add(&shape, value->shape[dim]);
    return shape;
}

bool sts_infer_list(const StsInference *self, const char *name, int position, StsOnnxSizes *list) {
    const StsOnnxAttribute *given = sts_onnx_node_find(self->node, name, STS_ONNX_ATTRIBUTE_INTS);
    const StsOnnxValue *input = sts_infer_input(self, position);
    list->count = 0;
    if (given != NULL ? given->count > STS_MAX_RANK : input->items == NULL)
        return false;
    for (int i = 0; i < (given != NULL ? given->count : input->n_items); i++)
        sts_onnx_sizes_add(list, given != NULL ? sts_onnx_number(given->ints[i]) : input->items[i]);
    return true;
}

bool sts_infer_has_list(const StsInference *self, const char *name, int position) {
    return sts_onnx_node_find(self->node, name, STS_ONNX_ATTRIBUTE_INTS) != NULL ||
           sts_infer_input(self, position)->index >= 0;
}

int sts_infer_wrap(StsOnnxSize axis, int rank) {
    if (!sts_onnx_size_is_fixed(axis) || axis.offset < -rank || axis.offset >= rank)
        return -1;
    return (int)(axis.offset < 0 ? axis.offset + rank : axis.offset);
}

int sts_infer_axis(const StsInference *self, int64_t fallback, int rank) {
    return sts_infer_wrap(sts_onnx_number(sts_onnx_node_get_int(self->node, "axis", fallback)),
                          rank);
}

bool sts_infer_mark_axes(const StsOnnxSizes *list, int rank, bool *marks) {
    for (int i = 0; i < list->count; i++) {
        int axis = sts_infer_wrap(list->at[i], rank);
        if (axis < 0 || axis >= STS_MAX_RANK || marks[axis])
            return false;
        marks[axis] = true;
    }
    return true;
}

StsOnnxSize sts_infer_match(StsInference *self, StsOnnxSize a, StsOnnxSize b) {
    if (sts_onnx_size_is_fixed(a) == sts_onnx_size_is_fixed(b))
        return sts_onnx_size_is_named(self->symbols, a) ? a : b;
    StsOnnxSize number = sts_onnx_size_is_fixed(a) ? a : b;
    StsOnnxSize other = sts_onnx_size_is_fixed(a) ? b : a;
    if (sts_onnx_size_is_named(self->symbols, other)) {
        self->graph->has_pinned = true;
        self->graph->pinned = other;
        self->graph->pinned_at = number.offset;
    }
    return number;
}

void sts_infer_broadcast(StsInference *self, StsOnnxSizes *shape, int rank,
                         const StsOnnxSize *other) {
    int n_new = MAX(rank - shape->count, 0);
    memmove(shape->at + n_new, shape->at, (size_t)shape->count * sizeof *other);
    shape->count += n_new;
    for (int dim = 0; dim < rank; dim++) {
        StsOnnxSize *size = &shape->at[shape->count - rank + dim];
        if (dim < n_new || sts_onnx_size_is(*size, 1))
            *size = other[dim];
        else if (!sts_onnx_size_is(other[dim], 1))
            *size = sts_infer_match(self, *size, other[dim]);
    }
}

void sts_infer_set_shape(StsInference *self, const StsOnnxSizes *shape) {
    sts_onnx_graph_set_shape(self->graph, self->result, shape->count, shape->at);
}

void sts_infer_set_items(StsInference *self, int count, const StsOnnxSize *items) {
    if (items == NULL || count > STS_ONNX_MAX_ITEMS || self->result->rank > 2 ||
        sts_onnx_value_get_numel(self->result) != count)
        return;
    self->result->items = sts_onnx_graph_copy(self->graph, items, count, sizeof *items);
    self->result->n_items = count;
}

void sts_infer_set_twin(StsInference *self, int position, int type) {
    StsOnnxValue *twin = sts_infer_output(self, position);
    if (twin == NULL)
        return;
    twin->type = type;
    sts_onnx_graph_set_shape(self->graph, twin, self->result->rank, self->result->shape);
}

static void infer_same(StsInference *self) {
    sts_onnx_graph_set_shape(self->graph, self->result, self->first->rank, self->first->shape);
}

static void infer_identity(StsInference *self) {
    infer_same(self);
    sts_infer_set_items(self, self->first->n_items, self->first->items);
}

static void infer_dropout(StsInference *self) {
    infer_same(self);
    sts_infer_set_twin(self, 1, STS_ONNX_BOOL);
}

static int get_type(const StsInference *self, const char *attribute, int fallback) {
    return (int)CLAMP(sts_onnx_node_get_int(self->node, attribute, fallback), 0, G_MAXINT);
}

static void infer_cast(StsInference *self) {
    self->result->type = get_type(self, "to", sts_infer_input(self, 1)->type);
    if (self->result->type == STS_ONNX_INT64)
        infer_identity(self);
    else
        infer_same(self);
}

static void infer_like(StsInference *self) {
    self->result->type = get_type(self, "dtype", self->first->type);
    infer_same(self);
}

static void infer_drawn(StsInference *self) {
    StsOnnxSizes shape;
    self->result->type = get_type(self, "dtype", STS_ONNX_FLOAT);
    if (sts_infer_list(self, "shape", -1, &shape))
        sts_infer_set_shape(self, &shape);
}

static void infer_quantized(StsInference *self) {
    int zero_type = sts_infer_input(self, 2)->type;
    if (sts_infer_is(self, "DequantizeLinear"))
        self->result->type = sts_infer_input(self, 1)->type;
    else
        self->result->type =
            zero_type != 0 ? zero_type : get_type(self, "output_dtype", STS_ONNX_UINT8);
    infer_same(self);
    for (int i = 1; i < MIN(self->node->n_outputs, 3); i++) {
        StsOnnxValue *number = sts_infer_output(self, i);
        if (number != NULL)
            number->type = i == 1 ? STS_ONNX_FLOAT : STS_ONNX_UINT8;
        sts_onnx_graph_set_shape(self->graph, number, 0, NULL);
    }
}

/* Sizes are not negative, so neither is a formula of them that subtracts nothing. */
static bool is_natural(StsOnnxSize size) {
    return size.n_symbols >= 0 && size.offset >= 0 && size.scale >= 0;
}

static StsOnnxSize compare(StsOnnxSize a, StsOnnxSize b) {
    if (sts_onnx_size_equal(a, b))
        return sts_onnx_number(1);
    bool differ = (sts_onnx_size_is_fixed(a) && sts_onnx_size_is_fixed(b)) ||
                  (is_natural(a) && sts_onnx_size_is_fixed(b) && b.offset < 0);
    return differ ? sts_onnx_number(0) : STS_ONNX_UNKNOWN;
}

static StsOnnxSize combine(StsInference *self, const StsOnnxSize *operands) {
    StsOnnxSize a = operands[0], b = operands[1];
    bool are_fixed = sts_onnx_size_is_fixed(a) && sts_onnx_size_is_fixed(b);
    if (sts_infer_is(self, "Add"))
        return sts_onnx_size_add(self->symbols, a, b);
    if (sts_infer_is(self, "Sub"))
        return sts_onnx_size_subtract(self->symbols, a, b);
    if (sts_infer_is(self, "Mul"))
        return sts_onnx_size_multiply(self->symbols, a, b);
    /* Div rounds towards 0, which is down for these. */
    if (sts_infer_is(self, "Div") && is_natural(a))
        return sts_onnx_size_divide(self->symbols, a, b);
    if (sts_infer_is(self, "Mod") && are_fixed && a.offset >= 0 && b.offset > 0)
        return sts_onnx_number(a.offset % b.offset);
    if (are_fixed && (sts_infer_is(self, "Max") || sts_infer_is(self, "Min")))
        return (a.offset > b.offset) == sts_infer_is(self, "Max") ? a : b;
    if (sts_infer_is(self, "Equal"))
        return compare(a, b);
    if (sts_infer_is(self, "Where") && sts_onnx_size_is_fixed(a))
        return a.offset != 0 ? b : operands[2];
    return STS_ONNX_UNKNOWN;
}

static void combine_items(StsInference *self) {
    int n_operands = sts_infer_is(self, "Where") ? 3 : 2;
    int64_t count = sts_onnx_value_get_numel(self->result);
    /* Narrower integers wrap around. */
    bool is_exact = self->result->type == STS_ONNX_INT64 || self->result->type == STS_ONNX_BOOL;
    if (self->node->n_inputs != n_operands || count < 0 || count > STS_ONNX_MAX_ITEMS || !is_exact)
        return;
    StsOnnxSize items[STS_ONNX_MAX_ITEMS], operands[3] = {0};
    for (int item = 0; item < count; item++) {
        for (int i = 0; i < n_operands; i++) {
            const StsOnnxValue *input = sts_infer_input(self, i);
            if (input->items == NULL || (input->n_items != 1 && input->n_items != count))
                return;
            operands[i] = input->items[input->n_items == 1 ? 0 : item];
        }
        items[item] = combine(self, operands);
    }
    sts_infer_set_items(self, (int)count, items);
}

static void infer_broadcast(StsInference *self) {
    StsOnnxSizes shape = {0};
    if (sts_infer_is(self, "Where"))
        self->result->type = sts_infer_input(self, 1)->type;
    for (int i = 0; i < self->node->n_inputs; i++) {
        const StsOnnxValue *input = sts_infer_input(self, i);
        if (input->rank < 0)
            return;
        sts_infer_broadcast(self, &shape, input->rank, input->shape);
    }
    sts_infer_set_shape(self, &shape);
    combine_items(self);
}

static void infer_negative(StsInference *self) {
    StsOnnxSizes items;
    infer_same(self);
    if (!sts_infer_list(self, "", 0, &items))
        return;
    for (int i = 0; i < items.count; i++)
        items.at[i] = sts_onnx_size_subtract(self->symbols, sts_onnx_number(0), items.at[i]);
    sts_infer_set_items(self, items.count, items.at);
}

static const StsInferenceRule elementwise_rules[] = {
    {"Abs Acos Acosh Asin Asinh Atan Atanh BatchNormalization BitwiseNot Ceil Celu Clip Cos Cosh "
     "CumSum Elu Erf Exp Floor Gelu GroupNormalization HardSigmoid HardSwish Hardmax "
     "InstanceNormalization LRN LayerNormalization LeakyRelu Log LogSoftmax LpNormalization "
     "MeanVarianceNormalization Mish Not PRelu RMSNormalization Reciprocal Relu ReverseSequence "
     "RotaryEmbedding Round Scatter ScatterElements ScatterND Selu Shrink Sigmoid Sign Sin Sinh "
     "Softmax Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu Trilu",
     infer_same},
    {"IsInf IsNaN", infer_same, STS_ONNX_BOOL},
    {"Identity", infer_identity},
    {"Neg", infer_negative},
    {"Dropout", infer_dropout},
    {"Cast CastLike", infer_cast},
    {"Bernoulli EyeLike RandomNormalLike RandomUniformLike", infer_like},
    {"RandomNormal RandomUniform", infer_drawn},
    {"DequantizeLinear DynamicQuantizeLinear QuantizeLinear", infer_quantized},
    {"Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Max Mean Min Mod Mul Or Pow Sub Sum "
     "Where Xor",
     infer_broadcast},
    {"Equal Greater GreaterOrEqual Less LessOrEqual", infer_broadcast, STS_ONNX_BOOL},
    {NULL},
};

static gpointer index_rules(gpointer unused) {
    const StsInferenceRule *tables[] = {elementwise_rules, sts_onnx_layout_rules,
                                        sts_onnx_layer_rules};
    GHashTable *by_op = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const StsInferenceRule *rule = tables[i]; rule->ops != NULL; rule++) {
            g_auto(GStrv) ops = g_strsplit(rule->ops, " ", -1);
            for (char **op = ops; *op != NULL; op++)
                g_hash_table_insert(by_op, (void *)g_intern_string(*op), (void *)rule);
        }
    }
    return by_op;
}

void sts_onnx_graph_infer(StsOnnxGraph *self, StsOnnxNode *node) {
    static GOnce once = G_ONCE_INIT;
    const StsInferenceRule *rule = g_hash_table_lookup(g_once(&once, index_rules, NULL), node->op);
    StsInference inference = {self, self->symbols, node};
    inference.first = sts_infer_input(&inference, 0);
    inference.result = sts_infer_output(&inference, 0);
    if (rule == NULL || node->domain != NULL || inference.result == NULL)
        return;
    inference.result->type = rule->type != 0 ? rule->type : inference.first->type;
    if (!rule->needs_shape || inference.first->rank >= 0)
        rule->infer(&inference);
}
