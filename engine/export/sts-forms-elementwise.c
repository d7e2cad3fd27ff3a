/* Arithmetic, comparisons and activations. */
#include "engine/export/sts-exporter-private.h"

#include <float.h>
#include <math.h>

static bool is_floating(const StsExporter *self) {
    return sts_dtype_kind(self->dtype) == STS_KIND_FLOAT;
}

Value *sts_emit_where(StsExporter *self, Value *condition, Value *chosen, Value *other) {
    /* Runtimes have no Where for bools. */
    if (chosen->type == STS_ONNX_BOOL)
        return sts_emit(self, "Or(And(%v, %v), And(Not(%1), %v))", condition, chosen, other);
    return sts_emit(self, "Where(%v, %v, %v)", condition, chosen, other);
}

static Value *write_where(StsExporter *self) {
    if (!sts_given_has(self, "other")) {
        Value *places = sts_emit(self, "NonZero(@condition)");
        for (int dim = 1; dim < self->call->results.count; dim++)
            sts_exporter_add_result(self, sts_emit(self, "Gather(%v, %d)", places, dim));
        return sts_emit(self, "Gather(%v, #0)", places);
    }
    Value *condition = sts_emit(self, "bool(@condition)"), *chosen = sts_emit(self, "$input");
    return sts_emit_where(self, condition, chosen, sts_emit(self, "$other"));
}

static Value *write_masked_fill(StsExporter *self) {
    return sts_emit_where(self, sts_given_tensor(self, "mask"), sts_emit(self, "$value"),
                          sts_emit(self, "$input"));
}

static Value *write_sum(StsExporter *self) {
    bool is_reversed = sts_exporter_op_is(self, "rsub");
    Value *first = sts_emit(self, is_reversed ? "$other" : "$input");
    Value *second = sts_emit(self, is_reversed ? "$input" : "$other");
    if (self->dtype == STS_BOOL)
        return sts_given_real(self, "alpha", 1) != 0 ? sts_emit(self, "Or(%v, %v)", first, second)
                                                     : NULL;
    if (sts_given_real(self, "alpha", 1) != 1 || sts_given_take_number(self, "alpha", 0) != NULL)
        second = sts_emit(self, "Mul(%v, $alpha)", second);
    return sts_emit(self, "%s(%v, %v)", sts_exporter_op_is(self, "add") ? "Add" : "Sub", first,
                    second);
}

static Value *write_product(StsExporter *self) {
    return sts_emit(self, "%s($input, $other)", self->dtype == STS_BOOL ? "And" : "Mul");
}

static bool is_natural_size(const Value *value) {
    return value->n_items == 1 && value->items[0].n_symbols >= 0 && value->items[0].offset >= 0 &&
           value->items[0].scale >= 0;
}

Value *sts_emit_floor_divide(StsExporter *self, Value *dividend, Value *divisor) {
    if (is_natural_size(dividend) && is_natural_size(divisor))
        return sts_emit(self, "Div(%v, %v)", dividend, divisor);
    return sts_emit(self, "Div(Sub(%v, Mod(%1, %v)), %2)", dividend, divisor);
}

static Value *truncate_value(StsExporter *self, Value *value) {
    return is_floating(self) ? sts_emit(self, "Mul(Sign(%v), Floor(Abs(%1)))", value) : value;
}

static Value *write_quotient(StsExporter *self) {
    bool floors = sts_exporter_op_is(self, "floor_divide") ||
                  sts_given_equals(self, "rounding_mode", "floor");
    if (floors && !is_floating(self))
        return sts_emit_floor_divide(self, sts_emit(self, "$input"), sts_emit(self, "$other"));
    Value *quotient = sts_emit(self, "Div($input, $other)");
    if (floors)
        return sts_emit(self, "Floor(%v)", quotient);
    return sts_given_has(self, "rounding_mode") ? truncate_value(self, quotient) : quotient;
}

static Value *write_remainder(StsExporter *self) {
    return sts_emit(self, is_floating(self) ? "Sub($input, Mul(Floor(Div($input, $other)), $other))"
                                            : "Mod($input, $other)");
}

static Value *write_rounding(StsExporter *self) {
    Value *input = sts_emit(self, "$input");
    if (sts_exporter_op_is(self, "trunc") || !is_floating(self))
        return truncate_value(self, input);
    if (sts_exporter_op_is(self, "frac"))
        return sts_emit(self, "Sub(%v, %v)", input, truncate_value(self, input));
    if (!sts_exporter_op_is(self, "round"))
        return sts_emit(self, "%s(%v)", sts_exporter_op_is(self, "floor") ? "Floor" : "Ceil",
                        input);
    if (!sts_given_has(self, "decimals"))
        return sts_emit(self, "Round(%v)", input);
    Value *scale = sts_emit(self, "%f", pow(10, sts_given_real(self, "decimals", 0)));
    return sts_emit(self, "Div(Round(Mul(%v, %v)), %2)", input, scale);
}

/* The operator is named as the op is, with a capital. */
static Value *write_function(StsExporter *self) {
    g_autofree char *op = g_strdup(self->call->schema->name);
    *op = g_ascii_toupper(*op);
    return sts_emit(self, "%s($input)", g_intern_string(op));
}

static Value *write_order(StsExporter *self) {
    const char *op = sts_exporter_op_is(self, "lt")   ? "Less"
                     : sts_exporter_op_is(self, "le") ? "LessOrEqual"
                     : sts_exporter_op_is(self, "gt") ? "Greater"
                                                      : "GreaterOrEqual";
    self->dtype = self->dtype == STS_BOOL ? STS_INT32 : self->dtype;
    return sts_emit(self, "%s($input, $other)", op);
}

static Value *write_bits(StsExporter *self) {
    const char *op = sts_exporter_op_is(self, "bitwise_and")   ? "BitwiseAnd"
                     : sts_exporter_op_is(self, "bitwise_or")  ? "BitwiseOr"
                     : sts_exporter_op_is(self, "bitwise_xor") ? "BitwiseXor"
                                                               : "BitwiseNot";
    if (self->dtype == STS_BOOL)
        op += sizeof "Bitwise" - 1;
    else if (self->options.opset < 18)
        return sts_exporter_refuse(self, "dtype");
    return sts_emit(self, "%s($input, $other)", op);
}

static Value *write_clamp(StsExporter *self) {
    Value *value = sts_emit(self, "$input");
    Value *low = sts_emit(self, "$min"), *high = sts_emit(self, "$max");
    if (is_floating(self) && (low == NULL || low->rank == 0) && (high == NULL || high->rank == 0))
        return sts_emit(self, "Clip(%v, %v, %v)", value, low, high);
    if (low != NULL)
        value = sts_emit(self, "Max(%v, %v)", value, low);
    return high != NULL ? sts_emit(self, "Min(%v, %v)", value, high) : value;
}

static Value *write_test(StsExporter *self) {
    self->dtype = self->dtype == STS_FLOAT64 ? STS_FLOAT64 : STS_FLOAT32;
    if (sts_exporter_op_is(self, "isnan"))
        return sts_emit(self, "IsNaN($input)");
    if (sts_exporter_op_is(self, "isfinite"))
        return sts_emit(self, "Not(Or(IsNaN($input), IsInf($input)))");
    return sts_emit(self, "IsInf($input, detect_negative=%d, detect_positive=%d)",
                    !sts_exporter_op_is(self, "isposinf"), !sts_exporter_op_is(self, "isneginf"));
}

static Value *write_nan_to_num(StsExporter *self) {
    double most = self->dtype == STS_FLOAT64    ? DBL_MAX
                  : self->dtype == STS_FLOAT16  ? 65504
                  : self->dtype == STS_BFLOAT16 ? 0x1.fep127
                                                : FLT_MAX;
    if (!is_floating(self))
        return sts_given_first(self);
    return sts_emit(self,
                    "Where(IsNaN($input), %f, Where(Equal($input, %f), %f, "
                    "Where(Equal($input, %f), %f, $input)))",
                    sts_given_real(self, "nan", 0), (double)INFINITY,
                    sts_given_real(self, "posinf", most), (double)-INFINITY,
                    sts_given_real(self, "neginf", -most));
}

static Value *write_relu(StsExporter *self) {
    return sts_emit(self, is_floating(self) ? "Relu($input)" : "Max($input, 0)");
}

static Value *write_gelu(StsExporter *self) {
    bool is_rough = sts_given_equals(self, "approximate", "tanh");
    if (self->options.opset >= 20)
        return sts_emit(self, "Gelu($input, approximate=%s)", is_rough ? "tanh" : "none");
    Value *curve = is_rough
                       ? sts_emit(self, "Tanh(Mul(Add($input, Mul(Pow($input, 3), 0.044715)), %f))",
                                  sqrt(2 / G_PI))
                       : sts_emit(self, "Erf(Div($input, %f))", G_SQRT2);
    return sts_emit(self, "Mul(Mul($input, Add(%v, 1)), 0.5)", curve);
}

static Value *write_hardswish(StsExporter *self) {
    if (self->options.opset >= 14)
        return sts_emit(self, "HardSwish($input)");
    return sts_emit(self, "Mul($input, HardSigmoid($input, alpha=%f, beta=0.5))", 1.0 / 6);
}

static Value *write_mish(StsExporter *self) {
    return sts_emit(self, self->options.opset >= 18 ? "Mish($input)"
                                                    : "Mul($input, Tanh(Softplus($input)))");
}

static Value *write_softplus(StsExporter *self) {
    if (sts_given_real(self, "beta", 1) == 1 && sts_given_real(self, "threshold", 0) >= 20)
        return sts_emit(self, "Softplus($input)");
    return sts_emit(self, "Where(Greater(%v, $threshold), $input, Div(Softplus(%1), $beta))",
                    sts_emit(self, "Mul($input, $beta)"));
}

static Value *write_prelu(StsExporter *self) {
    int rank = self->example.rank;
    int64_t shape[STS_MAX_RANK] = {-1};
    for (int dim = 1; dim < rank; dim++)
        shape[dim] = 1;
    return sts_emit(self, "PRelu($input, Reshape($weight, %l))", rank < 2 ? rank : rank - 1, shape);
}

static Value *write_glu(StsExporter *self) {
    Value *const *halves =
        sts_emit_many(self, 2,
                      self->options.opset >= 18 ? "Split($input, axis=$dim, num_outputs=2)"
                                                : "Split($input, axis=$dim)");
    return sts_emit(self, "Mul(%v, Sigmoid(%v))", halves[0], halves[1]);
}

static Value *write_logit(StsExporter *self) {
    double margin = sts_given_real(self, "eps", -1);
    Value *chance = margin < 0 ? sts_emit(self, "$input")
                               : sts_emit(self, "Clip($input, %f, %f)", margin, 1 - margin);
    return sts_emit(self, "Log(Div(%v, Sub(1, %1)))", chance);
}

static Value *write_atan2(StsExporter *self) {
    Value *turn = sts_emit(self, "Where(Less($input, 0), %f, %f)", -G_PI, G_PI);
    Value *angle = sts_emit(self, "Atan(Div($input, Where(And(Equal($input, 0), Equal($other, 0)), "
                                  "1, $other)))");
    return sts_emit(self, "Where(Less($other, 0), Add(%v, %v), %1)", angle, turn);
}

const StsOnnxForm sts_elementwise_forms[] = {
    {"add sub rsub", .write = write_sum},
    {"mul", .write = write_product},
    {"div true_divide floor_divide", .write = write_quotient},
    {"remainder", .write = write_remainder},
    {"fmod", "Mod($input, $other, fmod=1)"},
    {"pow float_power", "Pow($input, $exponent)"},
    {"lerp", "Add($input, Mul(Sub($end, $input), $weight))"},
    {"addcmul", "Add($input, Mul(Mul($tensor1, $tensor2), $value))"},
    {"addcdiv", "Add($input, Mul(Div($tensor1, $tensor2), $value))"},
    {"hypot", "Sqrt(Add(Mul($input, $input), Mul($other, $other)))"},
    {"logaddexp", "Add(Max($input, $other), Softplus(Neg(Abs(Sub($input, $other)))))"},
    {"xlogy", "Where(Equal($input, 0), 0, Mul($input, Log($other)))"},
    {"atan2", .write = write_atan2},
    {"abs acos acosh asin asinh atan atanh cos cosh erf exp log neg reciprocal selu sigmoid sign "
     "sin sinh softsign sqrt tan tanh",
     .write = write_function},
    {"positive resolve_conj conj real", "$input"},
    {"sgn", "Sign($input)"},
    {"square", "Mul($input, $input)"},
    {"rsqrt", "Reciprocal(Sqrt($input))"},
    {"exp2", "Pow(2, $input)"},
    {"expm1", "Sub(Exp($input), 1)"},
    {"log1p", "Log(Add($input, 1))"},
    {"log2", "Mul(Log($input), 1.4426950408889634)"},
    {"log10", "Mul(Log($input), 0.4342944819032518)"},
    {"erfc", "Sub(1, Erf($input))"},
    {"deg2rad", "Mul($input, 0.017453292519943295)"},
    {"rad2deg", "Mul($input, 57.29577951308232)"},
    {"logit", .write = write_logit},
    {"floor ceil round trunc frac", .write = write_rounding},
    {"nan_to_num", .write = write_nan_to_num},

    {"eq", "Equal($input, $other)", .flags = STS_ONNX_FORM_COMPARES},
    {"ne", "Not(Equal($input, $other))", .flags = STS_ONNX_FORM_COMPARES},
    {"lt le gt ge", .write = write_order, .flags = STS_ONNX_FORM_COMPARES},
    {"isnan isinf isfinite isposinf isneginf", .write = write_test,
     .flags = STS_ONNX_FORM_COMPARES},
    {"logical_and", "And(bool(@input), bool(@other))"},
    {"logical_or", "Or(bool(@input), bool(@other))"},
    {"logical_xor", "Xor(bool(@input), bool(@other))"},
    {"logical_not", "Not(bool(@input))"},
    {"bitwise_and bitwise_or bitwise_xor bitwise_not", .write = write_bits},
    {"where", .write = write_where},
    {"masked_fill", .write = write_masked_fill},
    {"maximum", "Max($input, $other)"},
    {"minimum", "Min($input, $other)"},
    {"clamp clamp_min clamp_max", .write = write_clamp},

    {"relu", .write = write_relu},
    {"relu6", "Clip($input, 0, 6)"},
    {"hardtanh", "Clip($input, $min_val, $max_val)"},
    {"leaky_relu", "LeakyRelu($input, alpha=$negative_slope)"},
    {"elu", "Elu($input, alpha=$alpha)"},
    {"celu", "Celu($input, alpha=$alpha)"},
    {"gelu", .write = write_gelu},
    {"silu", "Mul($input, Sigmoid($input))"},
    {"mish", .write = write_mish},
    {"softplus", .write = write_softplus},
    {"hardsigmoid", "HardSigmoid($input, alpha=0.16666666666666666, beta=0.5)"},
    {"hardswish", .write = write_hardswish},
    {"logsigmoid", "Neg(Softplus(Neg($input)))"},
    {"threshold", "Where(LessOrEqual($input, $threshold), $value, $input)"},
    {"hardshrink", "Shrink($input, lambd=$lambd)"},
    {"softshrink", "Shrink($input, lambd=$lambd, bias=$lambd)"},
    {"tanhshrink", "Sub($input, Tanh($input))"},
    {"prelu", .write = write_prelu},
    {"glu", .write = write_glu},
    {NULL},
};
