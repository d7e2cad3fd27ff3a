/* Linear layers, norms, dropout and losses. */
#include "engine/export/sts-exporter-private.h"

#include <float.h>

Value *sts_emit_linear(StsExporter *self, Value *input, Value *weight, Value *bias) {
    if (input->rank == 2 && weight->rank == 2 && sts_dtype_kind(self->dtype) == STS_KIND_FLOAT)
        return sts_emit(self, "Gemm(%v, %v, %v, transB=1)", input, weight, bias);
    Value *product = sts_emit(self, "MatMul(%v, %v)", input,
                              weight->rank == 2 ? sts_emit_swap(self, weight, 0, 1) : weight);
    return bias != NULL ? sts_emit(self, "Add(%v, %v)", product, bias) : product;
}

static Value *write_linear(StsExporter *self) {
    Value *input = sts_emit(self, "$input"), *weight = sts_emit(self, "$weight");
    return sts_emit_linear(self, input, weight, sts_emit(self, "$bias"));
}

static Value *write_bilinear(StsExporter *self) {
    Value *product =
        sts_emit(self, "Einsum($input1, $weight, $input2, equation=%s)", "...i,oij,...j->...o");
    return sts_given_has(self, "bias") ? sts_emit(self, "Add(%v, $bias)", product) : product;
}

Value *sts_emit_dropout(StsExporter *self, Value *input, double probability) {
    if (probability == 0)
        return input;
    if (probability == 1)
        return sts_emit(self, "Mul(%v, 0)", input);
    return sts_emit(self, "Dropout(%v, %v, %v)", input,
                    sts_exporter_number(self, sts_scalar_float(probability), STS_FLOAT32),
                    sts_exporter_number(self, sts_scalar_bool(true), STS_BOOL));
}

static Value *write_dropout(StsExporter *self) {
    double probability = sts_given_int(self, "train") ? sts_given_real(self, "p", 0) : 0;
    if (probability > 0 && !sts_exporter_op_is(self, "dropout") &&
        !sts_exporter_op_is(self, "dropout_"))
        return sts_exporter_refuse(self, "train");
    return sts_emit_dropout(self, sts_given_first(self), probability);
}

/* The axes from @first on, with axis 0 too if @has_batch. */
static Value *list_axes(StsExporter *self, bool has_batch, int first) {
    int64_t axes[STS_MAX_RANK + 1] = {0};
    int count = has_batch;
    for (int dim = first; dim < self->example.rank; dim++)
        axes[count++] = dim;
    return sts_emit(self, "%l", count, axes);
}

static Value *standardize(StsExporter *self, Value *input, Value *axes) {
    Value *gaps = sts_emit(self, "Sub(%v, ReduceMean(%1, %v))", input, axes);
    return sts_emit(self, "Div(%v, Sqrt(Add(ReduceMean(Mul(%1, %1), %v), $eps)))", gaps, axes);
}

/* @n_spatial: how many axes follow those of the weight. */
static Value *scale_and_shift(StsExporter *self, Value *value, int n_spatial) {
    int64_t axes[STS_MAX_RANK];
    for (int i = 0; i < n_spatial; i++)
        axes[i] = i + 1;
    for (int i = 0; i < 2; i++) {
        Value *operand = sts_emit(self, i == 0 ? "$weight" : "$bias");
        if (operand != NULL && n_spatial > 0)
            operand = sts_emit(self, "Unsqueeze(%v, %l)", operand, n_spatial, axes);
        if (operand != NULL)
            value = sts_emit(self, "%s(%v, %v)", i == 0 ? "Mul" : "Add", value, operand);
    }
    return value;
}

static Value *get_or_fill(StsExporter *self, const char *param, double number, Value *shape) {
    return sts_given_has(self, param) ? sts_given_operand(self, param, self->dtype)
                                      : sts_emit(self, "Expand(%f, %v)", number, shape);
}

static Value *write_channel_norm(StsExporter *self) {
    Value *input = sts_emit(self, "$input");
    if (sts_given_int(self, "training"))
        return scale_and_shift(self, standardize(self, input, list_axes(self, true, 2)),
                               input->rank - 2);
    Value *channels = sts_exporter_sizes(self, input, 1, 2);
    Value *weight = get_or_fill(self, "weight", 1, channels);
    Value *bias = get_or_fill(self, "bias", 0, channels);
    return sts_emit(self,
                    sts_given_int(self, "use_input_stats")
                        ? "InstanceNormalization(%v, %v, %v, epsilon=$eps)"
                        : "BatchNormalization(%v, %v, %v, $running_mean, $running_var, "
                          "epsilon=$eps)",
                    input, weight, bias);
}

/* ONNX's own operator changed its meaning between opsets 18 and 21, so it is not used. */
static Value *write_group_norm(StsExporter *self) {
    Value *input = sts_emit(self, "$input");
    Value *groups = sts_emit(self, "%D", sts_given_int(self, "num_groups"));
    Value *value = sts_emit(self,
                            "Reshape(InstanceNormalization(Reshape(%v, {0, %v, -1}), Expand(1, "
                            "{%2}), Expand(0, {%2}), epsilon=$eps), shape(%1))",
                            input, groups);
    return scale_and_shift(self, value, input->rank - 2);
}

/* The sizes in `normalized_shape` only repeat those of the input. */
static int find_first_normalized(StsExporter *self) {
    sts_given_sizes(self, "normalized_shape");
    return self->example.rank - sts_given(self, "normalized_shape")->count;
}

static Value *write_layer_norm(StsExporter *self) {
    Value *input = sts_emit(self, "$input");
    int first = find_first_normalized(self);
    if (self->options.opset < 17)
        return scale_and_shift(self, standardize(self, input, list_axes(self, false, first)), 0);
    Value *weight =
        get_or_fill(self, "weight", 1, sts_exporter_sizes(self, input, first, input->rank));
    return sts_emit(self, "LayerNormalization(%v, %v, $bias, axis=%d, epsilon=$eps)", input, weight,
                    first - input->rank);
}

static Value *write_rms_norm(StsExporter *self) {
    double margin =
        sts_given_real(self, "eps", self->dtype == STS_FLOAT64 ? DBL_EPSILON : FLT_EPSILON);
    self->dtype = self->dtype == STS_FLOAT64 ? STS_FLOAT64 : STS_FLOAT32;
    Value *value = sts_emit(self, "Div($input, Sqrt(Add(ReduceMean(Mul($input, $input), %v), %f)))",
                            list_axes(self, false, find_first_normalized(self)), margin);
    return scale_and_shift(self, value, 0);
}

static Value *reduce_losses(StsExporter *self, Value *losses) {
    if (sts_given_equals(self, "reduction", "none"))
        return losses;
    if (sts_given_equals(self, "reduction", "mean"))
        return sts_emit(self, "ReduceMean(%v, keepdims=0)", losses);
    Value *sum = sts_emit(self, "ReduceSum(%v, keepdims=0)", losses);
    return sts_given_equals(self, "reduction", "batchmean") && self->example.rank > 0
               ? sts_emit(self, "Div(%v, as(size(@input, 0)))", sum)
               : sum;
}

static Value *write_distance_loss(StsExporter *self) {
    if (sts_given_has(self, "weight"))
        return sts_exporter_refuse(self, "weight");
    Value *gaps = sts_emit(self, "Sub($input, $target)");
    if (sts_exporter_op_is(self, "mse_loss"))
        return reduce_losses(self, sts_emit(self, "Mul(%v, %1)", gaps));
    Value *losses = sts_emit(self, "Abs(%v)", gaps);
    double bend = sts_given_real(self, "beta", sts_given_real(self, "delta", 0));
    if (bend > 0)
        losses = sts_emit(self, "Where(Less(%v, %f), Mul(Mul(%1, %1), %f), Sub(%1, %f))", losses,
                          bend, 0.5 / bend, bend / 2);
    return reduce_losses(
        self, sts_given_has(self, "delta") ? sts_emit(self, "Mul(%v, $delta)", losses) : losses);
}

static Value *write_binary_loss(StsExporter *self) {
    bool has_logits = sts_exporter_op_is(self, "binary_cross_entropy_with_logits");
    /* Logarithms are cut off at -100, as the op does. */
    Value *yes =
        sts_emit(self, has_logits ? "Softplus(Neg($input))" : "Min(Neg(Log($input)), 100)");
    Value *no =
        sts_emit(self, has_logits ? "Softplus($input)" : "Min(Neg(Log(Sub(1, $input))), 100)");
    if (sts_given_has(self, "pos_weight"))
        yes = sts_emit(self, "Mul(%v, $pos_weight)", yes);
    Value *losses = sts_emit(self, "Add(Mul($target, %v), Mul(Sub(1, $target), %v))", yes, no);
    return reduce_losses(
        self, sts_given_has(self, "weight") ? sts_emit(self, "Mul(%v, $weight)", losses) : losses);
}

static Value *write_divergence(StsExporter *self) {
    return reduce_losses(
        self,
        sts_emit(self,
                 sts_given_int(self, "log_target")
                     ? "Mul(Exp($target), Sub($target, $input))"
                     : "Mul($target, Sub(Where(Equal($target, 0), 0, Log($target)), $input))"));
}

static Value *write_class_loss(StsExporter *self) {
    if (sts_given_real(self, "label_smoothing", 0) != 0)
        return sts_exporter_refuse(self, "label_smoothing");
    if (sts_given(self, "target")->tensor->rank != self->example.rank - 1 || self->example.rank < 2)
        return sts_exporter_refuse(self, "target");
    return sts_emit(self,
                    "%s($input, int(@target), $weight, ignore_index=$ignore_index, reduction=%s)",
                    sts_exporter_op_is(self, "nll_loss") ? "NegativeLogLikelihoodLoss"
                                                         : "SoftmaxCrossEntropyLoss",
                    sts_given(self, "reduction")->string);
}

const StsOnnxForm sts_layer_forms[] = {
    {"linear", .write = write_linear},
    {"bilinear", .write = write_bilinear},
    {"dropout dropout_ dropout1d dropout1d_ dropout2d dropout2d_ dropout3d dropout3d_ "
     "alpha_dropout alpha_dropout_ feature_alpha_dropout feature_alpha_dropout_",
     .write = write_dropout},
    {"batch_norm instance_norm", .write = write_channel_norm},
    {"group_norm", .write = write_group_norm},
    {"layer_norm", .write = write_layer_norm},
    {"rms_norm", .write = write_rms_norm},
    {"mse_loss l1_loss smooth_l1_loss huber_loss", .write = write_distance_loss},
    {"binary_cross_entropy binary_cross_entropy_with_logits", .write = write_binary_loss},
    {"kl_div", .write = write_divergence},
    {"nll_loss cross_entropy", .write = write_class_loss},
    {NULL},
};
