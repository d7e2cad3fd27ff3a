/* Reductions, scans, sorting and matrix products. */
#include "engine/export/sts-exporter-private.h"

#include <math.h>
#include <string.h>

/* Returns: the axes that `dim` names, or all of them; NULL for a 0-d tensor. */
static Value *read_axes(StsExporter *self, int rank) {
    const StsValue *dim = sts_given(self, "dim");
    bool is_all = sts_value_is_none(dim) || (dim->kind == STS_VALUE_INTS && dim->count == 0);
    int count = is_all ? rank : dim->kind == STS_VALUE_INTS ? dim->count : 1;
    int64_t axes[STS_MAX_RANK];
    for (int i = 0; i < count; i++) {
        axes[i] = is_all ? i : sts_given_item(self, "dim", i);
        axes[i] += axes[i] < 0 ? rank : 0;
    }
    return rank > 0 ? sts_emit(self, "%l", count, axes) : NULL;
}

static Value *reduce_keeping(StsExporter *self, const char *op, Value *value, bool keeps) {
    return sts_emit(self, "%s(%v, %v, keepdims=%d)", op, value, read_axes(self, value->rank),
                    keeps);
}

static Value *reduce(StsExporter *self, const char *op, Value *value) {
    return reduce_keeping(self, op, value, sts_given_int(self, "keepdim"));
}

static Value *write_total(StsExporter *self) {
    const char *op = sts_exporter_op_is(self, "sum")    ? "ReduceSum"
                     : sts_exporter_op_is(self, "mean") ? "ReduceMean"
                     : sts_exporter_op_is(self, "prod") ? "ReduceProd"
                                                        : "ReduceLogSumExp";
    return reduce(self, op, sts_emit(self, "$input"));
}

static Value *write_count(StsExporter *self) {
    bool is_all = sts_exporter_op_is(self, "all");
    Value *count = reduce(self, "ReduceSum",
                          sts_emit(self, is_all ? "int(Not(bool(@input)))" : "int(bool(@input))"));
    if (sts_exporter_op_is(self, "count_nonzero"))
        return count;
    return sts_emit(self, "%s(%v, #0)", is_all ? "Equal" : "Greater", count);
}

static Value *locate_extreme(StsExporter *self, Value *value, bool is_largest) {
    const char *op = is_largest ? "ArgMax" : "ArgMin";
    if (sts_given_has(self, "dim") && value->rank > 0)
        return sts_emit(self, "%s(%v, axis=$dim, keepdims=$keepdim)", op, value);
    const StsTensor *result = self->call->results.items[0];
    return sts_emit(self, "Reshape(%s(flat(%v), axis=0), %l)", op, value, result->rank,
                    result->shape);
}

static Value *write_extreme(StsExporter *self) {
    const char *name = self->call->schema->name;
    bool is_largest = g_str_has_suffix(name, "max");
    self->dtype = self->dtype == STS_BOOL ? STS_INT32 : self->dtype;
    Value *input = sts_emit(self, "$input");
    if (sts_given_has(self, "other"))
        return sts_emit(self, "%s(%v, $other)", is_largest ? "Max" : "Min", input);
    if (g_str_has_prefix(name, "arg"))
        return locate_extreme(self, input, is_largest);
    if (g_str_equal(name, "aminmax")) {
        sts_exporter_add_result(self, reduce(self, "ReduceMax", input));
        is_largest = false;
    } else if (self->call->results.count > 1) {
        sts_exporter_add_result(self, locate_extreme(self, input, is_largest));
    }
    return reduce(self, is_largest ? "ReduceMax" : "ReduceMin", input);
}

static Value *write_spread(StsExporter *self) {
    Value *input = sts_emit(self, "$input"), *axes = read_axes(self, input->rank);
    if (axes == NULL)
        return NULL;
    double correction = sts_given_real(self, "correction", sts_given_real(self, "unbiased", 1));
    Value *gaps =
        sts_emit(self, "Sub(%v, %v)", input, reduce_keeping(self, "ReduceMean", input, 1));
    Value *spread = reduce(self, "ReduceMean", sts_emit(self, "Mul(%v, %1)", gaps));
    Value *count = sts_emit(self, "as(ReduceProd(Gather(shape(%v), %v), keepdims=0))", input, axes);
    if (correction != 0)
        spread = sts_emit(self, "Mul(%v, Div(%v, Max(Sub(%2, %f), 0)))", spread, count, correction);
    sts_exporter_add_result(self, reduce(self, "ReduceMean", input));
    return g_str_has_prefix(self->call->schema->name, "std") ? sts_emit(self, "Sqrt(%v)", spread)
                                                             : spread;
}

static Value *measure(StsExporter *self, Value *value, double order, bool keeps) {
    if (order == 1 || order == 2)
        return reduce_keeping(self, order == 1 ? "ReduceL1" : "ReduceL2", value, keeps);
    if (order == 0)
        return reduce_keeping(self, "ReduceSum", sts_emit(self, "as(bool(%v))", value), keeps);
    value = sts_emit(self, "Abs(%v)", value);
    if (isinf(order))
        return reduce_keeping(self, order > 0 ? "ReduceMax" : "ReduceMin", value, keeps);
    value = reduce_keeping(self, "ReduceSum", sts_emit(self, "Pow(%v, %f)", value, order), keeps);
    return sts_emit(self, "Pow(%v, %f)", value, 1 / order);
}

static Value *write_norm(StsExporter *self) {
    const char *param = sts_exporter_op_is(self, "norm") ? "p" : "ord";
    const StsValue *order = sts_given(self, param), *dim = sts_given(self, "dim");
    int n_axes = dim->kind == STS_VALUE_INTS ? dim->count : self->example.rank;
    bool is_of_matrix = sts_exporter_op_is(self, "linalg_norm") && n_axes == 2;
    if (sts_given_equals(self, param, "nuc") || (is_of_matrix && order->kind == STS_VALUE_SCALAR))
        return sts_exporter_refuse(self, param);
    return measure(self, sts_exporter_cast(self, sts_given_first(self), self->dtype),
                   order->kind == STS_VALUE_SCALAR ? order->scalar.real : 2,
                   sts_given_int(self, "keepdim"));
}

static Value *normalize(StsExporter *self, Value *value) {
    return sts_emit(self, "Div(%v, Max(%v, $eps))", value,
                    measure(self, value, sts_given_real(self, "p", 2), true));
}

static Value *write_normalize(StsExporter *self) {
    return normalize(self, sts_emit(self, "$input"));
}

static Value *write_cosine(StsExporter *self) {
    Value *shape = sts_emit(self, "shape(Mul($x1, $x2))");
    Value *first = normalize(self, sts_emit(self, "Expand($x1, %v)", shape));
    Value *second = normalize(self, sts_emit(self, "Expand($x2, %v)", shape));
    return reduce(self, "ReduceSum", sts_emit(self, "Mul(%v, %v)", first, second));
}

static Value *write_distances(StsExporter *self) {
    double order = sts_given_real(self, "p", 2);
    if (order <= 0 || isinf(order))
        return sts_exporter_refuse(self, "p");
    Value *gaps = sts_emit(self, sts_exporter_op_is(self, "cdist")
                                     ? "Sub(Unsqueeze($x1, {-2}), Unsqueeze($x2, {-3}))"
                                     : "Add(Sub($x1, $x2), $eps)");
    return sts_emit(self, "Pow(ReduceSum(Pow(Abs(%v), %f), {%d}, keepdims=%D), %f)", gaps, order,
                    gaps->rank - 1, sts_given_int(self, "keepdim"), 1 / order);
}

static Value *write_scan(StsExporter *self) {
    Value *input = sts_emit(self, sts_exporter_op_is(self, "softmin") ? "Neg($input)" : "$input");
    if (input->rank == 0)
        return NULL;
    if (sts_exporter_op_is(self, "cumsum"))
        return sts_emit(self, "CumSum(%v, %D)", input, sts_given_int(self, "dim"));
    return sts_emit(self, "%s(%v, axis=$dim)",
                    sts_exporter_op_is(self, "log_softmax") ? "LogSoftmax" : "Softmax", input);
}

static Value *write_diff(StsExporter *self) {
    Value *parts[] = {sts_emit(self, "$prepend"), sts_emit(self, "$input"),
                      sts_emit(self, "$append")};
    int axis = sts_given_axis(self, "dim", self->example.rank), first = parts[0] == NULL;
    Value *value = sts_exporter_join(self, axis, 2 - first + (parts[2] != NULL), parts + first);
    for (int64_t i = 0; i < MIN(sts_given_int(self, "n"), self->example.shape[axis] + 2); i++)
        value = sts_emit(self, "Sub(Slice(%v, {1}, {%D}, %v), Slice(%1, {0}, {-1}, %2))", value,
                         INT64_MAX, sts_emit(self, "{%d}", axis));
    return self->dtype == STS_BOOL ? sts_exporter_refuse(self, "dtype") : value;
}

static Value *write_sort(StsExporter *self) {
    Value *input = sts_given_first(self);
    if (input->rank == 0 || input->type == STS_ONNX_BOOL)
        return NULL;
    int axis = sts_given_axis(self, "dim", input->rank);
    bool is_top = sts_exporter_op_is(self, "topk");
    Value *count = is_top ? sts_given_size(self, "k", 0) : sts_exporter_size(self, input, axis);
    Value *const *results =
        sts_emit_many(self, 2, "TopK(%v, {%v}, axis=%d, largest=%D)", input, count, axis,
                      sts_given_int(self, is_top ? "largest" : "descending"));
    sts_exporter_add_result(self, results[1]);
    return results[sts_exporter_op_is(self, "argsort")];
}

static Value *get_operand(StsExporter *self, int position) {
    return sts_given_operand(self, self->call->schema->params[position].name, self->dtype);
}

static Value *write_matmul(StsExporter *self) {
    Value *first = get_operand(self, 0);
    return sts_emit(self, "MatMul(%v, %v)", first, get_operand(self, 1));
}

static Value *write_added_product(StsExporter *self) {
    Value *first = get_operand(self, 1);
    Value *product = sts_emit(self, "MatMul(%v, %v)", first, get_operand(self, 2));
    if (sts_exporter_op_is(self, "addbmm"))
        product = sts_emit(self, "ReduceSum(%v, {0}, keepdims=0)", product);
    if (sts_given_real(self, "alpha", 1) != 1)
        product = sts_emit(self, "Mul(%v, $alpha)", product);
    double beta = sts_given_real(self, "beta", 1);
    return beta == 0 ? product
                     : sts_emit(self, beta == 1 ? "Add(%v, $input)" : "Add(%v, Mul($input, $beta))",
                                product);
}

static Value *write_einsum(StsExporter *self) {
    const StsValue *operands = sts_given(self, "operands");
    g_autoptr(GString) text = g_string_new(sts_given(self, "equation")->string);
    g_string_replace(text, " ", "", 0);
    g_autofree Value **inputs = g_new(Value *, operands->count);
    for (int i = 0; i < operands->count; i++)
        inputs[i] =
            sts_exporter_cast(self, sts_tracks_get(self, operands->tensors[i]), self->dtype);
    const char *equation = sts_onnx_graph_keep(self->graph, text->str);
    StsOnnxAttribute attribute = {
        "equation", STS_ONNX_ATTRIBUTE_STRING, 1,
        .strings = sts_onnx_graph_copy(self->graph, &equation, 1, sizeof equation)};
    StsOnnxNode node = {
        "Einsum",
        .n_inputs = operands->count,
        .n_outputs = 1,
        .n_attributes = 1,
        .inputs = inputs,
        .attributes = sts_onnx_graph_copy(self->graph, &attribute, 1, sizeof attribute)};
    return sts_exporter_add_node(self, &node)->outputs[0];
}

/* An einsum in which each pair of axes shares a letter. */
static Value *write_tensordot(StsExporter *self) {
    Value *a = sts_emit(self, "$a"), *b = sts_emit(self, "$b");
    bool is_listed = sts_given_has(self, "dims_a");
    int count = is_listed ? sts_given(self, "dims_a")->count : (int)sts_given_int(self, "dims");
    char left[] = "abcdefghijklm", right[] = "nopqrstuvwxyz";
    if (MAX(a->rank, b->rank) >= (int)sizeof left || MIN(a->rank, b->rank) == 0)
        return NULL;
    left[a->rank] = right[b->rank] = '\0';
    for (int i = 0; i < count; i++) {
        int64_t from = is_listed ? sts_given_item(self, "dims_a", i) : i - count;
        int64_t to = is_listed ? sts_given_item(self, "dims_b", i) : i;
        right[(to + b->rank) % b->rank] = left[(from + a->rank) % a->rank];
    }
    g_autoptr(GString) equation = g_string_new(NULL);
    g_string_printf(equation, "%s,%s->", left, right);
    for (int i = 0; i < a->rank + b->rank; i++) {
        char letter = i < a->rank ? left[i] : right[i - a->rank];
        if (strchr(i < a->rank ? right : left, letter) == NULL)
            g_string_append_c(equation, letter);
    }
    return sts_emit(self, "Einsum(%v, %v, equation=%s)", a, b, equation->str);
}

const StsOnnxForm sts_reduction_forms[] = {
    {"sum mean prod logsumexp", .write = write_total},
    {"any all count_nonzero", .write = write_count},
    {"max min amax amin argmax argmin aminmax", .write = write_extreme,
     .flags = STS_ONNX_FORM_COMPARES},
    {"var std var_mean std_mean", .write = write_spread},
    {"norm linalg_norm linalg_vector_norm", .write = write_norm},
    {"normalize", .write = write_normalize},
    {"cosine_similarity", .write = write_cosine},
    {"cdist pairwise_distance", .write = write_distances},
    {"softmax log_softmax softmin cumsum", .write = write_scan},
    {"diff", .write = write_diff},
    {"sort argsort topk", .write = write_sort},
    {"matmul mm bmm mv dot", .write = write_matmul},
    {"addmm addmv baddbmm addbmm", .write = write_added_product},
    {"outer", "Mul(Unsqueeze($input, {1}), $vec2)"},
    {"tensordot", .write = write_tensordot},
    {"einsum", .write = write_einsum},
    {NULL},
};
