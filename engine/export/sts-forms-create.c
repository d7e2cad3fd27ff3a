/* Ops that make tensors, or fill them anew. */
#include "engine/export/sts-exporter-private.h"

#include <string.h>

static Value *read_shape(StsExporter *self) {
    return sts_emit(self, sts_given_has(self, "size")    ? "&size"
                          : sts_given_has(self, "input") ? "shape(@input)"
                                                         : "{}");
}

static Value *write_filled(StsExporter *self) {
    const char *filling = sts_given_has(self, "fill_value")                  ? "$fill_value"
                          : sts_given_has(self, "value")                     ? "$value"
                          : strstr(self->call->schema->name, "ones") != NULL ? "1"
                                                                             : "0";
    Value *number = sts_emit(self, filling);
    return sts_emit(self, "Expand(%v, %v)", number, read_shape(self));
}

static Value *write_arange(StsExporter *self) {
    bool is_whole = true;
    Value *bounds[3];
    static const char *const params[] = {"start", "end", "step"};
    for (int i = 0; i < 3; i++)
        is_whole &= sts_given(self, params[i])->scalar.kind <= STS_KIND_INT;
    /* Counting in integers keeps the length exact, and known to inference. */
    self->dtype = is_whole ? STS_INT64 : STS_FLOAT64;
    for (int i = 0; i < 3; i++)
        bounds[i] = sts_given_has(self, params[i]) ? sts_given_operand(self, params[i], self->dtype)
                                                   : sts_emit(self, i == 0 ? "0" : "1");
    Value *range = sts_emit(self, "Range(%v, %v, %v)", bounds[0], bounds[1], bounds[2]);
    if (sts_exporter_get_descent(self, range) == 0)
        sts_onnx_graph_set_fixed_shape(self->graph, range, 1, self->call->results.items[0]->shape);
    return range;
}

static Value *write_linspace(StsExporter *self) {
    self->dtype = STS_FLOAT64;
    return sts_emit(self, "Add($start, Mul(as(Range(#0, &steps, #1)), "
                          "Div(Sub($end, $start), as(Max(Sub(&steps, #1), #1)))))");
}

static Value *write_eye(StsExporter *self) {
    return sts_emit(self, "Equal(Unsqueeze(Range(#0, &n, #1), {1}), Range(#0, %v, #1))",
                    sts_given_size(self, sts_given_has(self, "m") ? "m" : "n", 0));
}

static Value *write_random(StsExporter *self) {
    const char *name = self->call->schema->name;
    bool is_normal = g_str_has_prefix(name, "randn") || g_str_has_prefix(name, "normal");
    self->dtype = self->dtype == STS_FLOAT64 ? STS_FLOAT64 : STS_FLOAT32;
    Value *drawn = sts_emit(self, "%s(Expand(0, %v))",
                            is_normal ? "RandomNormalLike" : "RandomUniformLike", read_shape(self));
    if (g_str_equal(name, "normal_"))
        return sts_emit(self, "Add(Mul(%v, $std), $mean)", drawn);
    if (g_str_equal(name, "uniform_"))
        return sts_emit(self, "Add(Mul(%v, Sub($to, $from)), $from)", drawn);
    if (g_str_has_prefix(name, "bernoulli"))
        return sts_emit(self, sts_given_has(self, "p") ? "Less(%v, $p)" : "Less(%v, $input)",
                        drawn);
    return drawn;
}

/* Python's numbers are a constant, unless some of them are sizes. */
static Value *write_data(StsExporter *self) {
    const StsValue *data = sts_given(self, "data");
    const StsTensor *result = self->call->results.items[0];
    if (data->kind == STS_VALUE_TENSOR)
        return sts_tracks_get(self, data->tensor);
    Value *numbers = sts_tracks_snapshot(self, result), *items[STS_ONNX_MAX_ITEMS];
    if (self->numbers->len == 0 || result->rank > 1 || result->numel > STS_ONNX_MAX_ITEMS)
        return numbers;
    for (int i = 0; i < result->numel; i++) {
        Value *varying = sts_given_take_number(self, "data", i);
        items[i] = varying != NULL ? sts_emit(self, "Unsqueeze(as(%v), {0})", varying)
                                   : sts_emit(self, "Gather(%v, {%d})", numbers, i);
    }
    return sts_emit(self, "Reshape(%v, %l)", sts_exporter_join(self, 0, (int)result->numel, items),
                    result->rank, result->shape);
}

const StsOnnxForm sts_creation_forms[] = {
    {"zeros ones full scalar_tensor zeros_like ones_like full_like new_zeros new_ones new_full "
     "fill fill_ zero_",
     .write = write_filled},
    /* What these hold by chance must not get into the file. */
    {"empty empty_like new_empty", .write = write_filled, .flags = STS_ONNX_FORM_NEVER_FOLDED},
    {"copy_", "Expand($other, shape(@input))"},
    {"arange", .write = write_arange},
    {"linspace", .write = write_linspace},
    {"eye", .write = write_eye},
    {"rand randn rand_like randn_like uniform_ normal_ bernoulli bernoulli_",
     .write = write_random},
    {"tensor as_tensor new_tensor", .write = write_data},
    {NULL},
};
