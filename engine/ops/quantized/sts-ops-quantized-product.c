/* Matrix products of 8-bit integers, summed in 32 bits. */
#include "engine/ops/nn/sts-nn.h"
#include "engine/ops/quantized/sts-quantized.h"
#include "engine/ops/sts-call-private.h"
#include "engine/ops/sts-notation.h"

/* So many weights are widened at a time, which keeps the layer's memory near that of its int8. */
#define WEIGHTS_AT_ONCE (1 << 18)

enum { INPUT, WEIGHT, BIAS };

static gboolean int_mm(StsCall *call) {
    for (int place = 0; place < 2; place++)
        if (ARG(place).tensor->dtype != STS_INT8)
            return sts_call_fail(call, STS_ERROR_DTYPE, _("%s() takes int8, not %s"),
                                 call->entry->name, sts_dtype_name(ARG(place).tensor->dtype));
    return STS_RETURN(call, "mm", OP("int", ARG(0)), OP("int", ARG(1)));
}

static gboolean check_linear(StsCall *call) {
    const StsTensor *weight = ARG(WEIGHT).tensor, *bias = sts_nn_tensor(call, "bias");
    if (!sts_need_quantizable(call, ARG(INPUT).tensor) || !sts_need_quantized(call, weight) ||
        (bias != NULL && !sts_need_quantizable(call, bias)))
        return FALSE;
    const StsCompound *compound = sts_tensor_get_compound(weight);
    if (compound->encoding.form != STS_FORM_QINT8 || compound->encoding.axis > 0 ||
        (compound->encoding.axis == 0 && compound->parts[STS_PART_ZERO_POINTS]->dtype != STS_INT64))
        return sts_call_fail(call, STS_ERROR_DTYPE,
                             _("the weight must be qint8, with one scale or one for each row, and "
                               "whole zero points"));
    return sts_nn_need_rank(call, STS_ERROR_RANK, "input", 2, STS_MAX_RANK,
                            "(N, …, in_features)") &&
           sts_nn_need_rank(call, STS_ERROR_RANK, "weight", 2, 2, "(out_features, in_features)") &&
           sts_nn_need_features(call, STS_ERROR_SIZE_MISMATCH, "input",
                                sts_nn_axis(call, "weight", -1)) &&
           sts_nn_need_shape(call, STS_ERROR_SIZE_MISMATCH, "bias", 0, 1,
                             (StsNnSize[]){sts_nn_axis(call, "weight", 0)});
}

/* Returns: the int32 sums of @rows, which have their zero point taken off, times each row of the
 * weight. They have a row for each of the weight's, so that the weight is read in order. */
static StsValue multiply(StsCall *call, StsValue rows, const StsCompound *weight) {
    const StsTensor *integers = weight->parts[STS_PART_STORED];
    const int64_t n_out = integers->shape[0];
    const int64_t step =
        call->has_values ? MAX(WEIGHTS_AT_ONCE / MAX(integers->shape[1], 1), 1) : n_out;
    if (call->error != NULL)
        return rows;
    const StsValue sums = OP("new_empty", rows, STS_SIZES(n_out, rows.tensor->shape[0]));
    const StsValue columns = OP("contiguous", OP("t", rows));
    for (int64_t first = 0; first < n_out && call->error == NULL; first += step) {
        const int n_held = call->held.count;
        const StsValue start = STS_INT(first), length = STS_INT(MIN(step, n_out - first));
#define SOME(value) OP("narrow", (value), STS_INT(0), start, length)
        const StsValue zero =
            weight->encoding.axis == STS_PER_TENSOR
                ? STS_INT(weight->encoding.zero_point)
                : OP("unsqueeze", SOME(STS_TENSOR(weight->parts[STS_PART_ZERO_POINTS])),
                     STS_INT(1));
        const StsValue steps =
            OP("sub_", OP("int", SOME(STS_TENSOR(weight->parts[STS_PART_STORED]))), zero);
        STS_DO(call, "copy_", SOME(sums), OP("mm", steps, columns));
#undef SOME
        sts_call_release_held(call, n_held);
    }
    return sums;
}

static gboolean linear_dynamic(StsCall *call) {
    StsTensor *input = ARG(INPUT).tensor;
    StsCompound recipe = {0};
    if (!check_linear(call) ||
        !sts_choose_encoding(call, input, STS_FORM_QUINT8, sts_call_get_flag(call, "reduce_range"),
                             &recipe.encoding))
        return FALSE;
    const StsCompound *weight = sts_tensor_get_compound(ARG(WEIGHT).tensor);
    const StsTensor *quantized = sts_quantize(call, sts_nn_as_rows(call, input), recipe);
    if (quantized == NULL)
        return FALSE;
    const StsValue rows = OP("sub_", OP("int", STS_TENSOR(sts_tensor_get_stored(quantized))),
                             STS_INT(recipe.encoding.zero_point));
    const StsValue sums = OP("t", multiply(call, rows, weight));
    const float input_scale = (float)recipe.encoding.scale;
    const StsValue scale =
        weight->encoding.axis == STS_PER_TENSOR
            ? NUM(input_scale * (float)weight->encoding.scale)
            : TIMES(OP("float", STS_TENSOR(weight->parts[STS_PART_SCALES])), NUM(input_scale));
    StsValue result = OP("mul_",
                         OP("to", sums, STS_DTYPE(STS_FLOAT32), STS_NONE, STS_NONE,
                            STS_FORMAT(STS_FORMAT_CONTIGUOUS)),
                         scale);
    if (!sts_value_is_none(&ARG(BIAS)))
        result = OP("add_", result, OP("detach", ARG(BIAS)));
    StsLayout shape;
    sts_tensor_get_layout(input, &shape);
    shape.shape[shape.rank - 1] = ARG(WEIGHT).tensor->shape[0];
    return STS_RETURN(call, "detach", OP("view", result, STS_INTS(shape.rank, shape.shape)));
}

static double count_flops(const StsCall *call) {
    const StsTensor *input = ARG(INPUT).tensor;
    return 2 * (double)RESULT(0).tensor->numel * (double)input->shape[input->rank - 1];
}

static const StsOp ops[] = {
    {"_int_mm(Tensor input, Tensor mat2) -> Tensor", .compose = int_mm, .flops = count_flops,
     .explain = STS_EXPLAIN_MATMUL, .flags = STS_OP_NO_METHOD | STS_OP_NO_GRAD | STS_OP_NO_PALETTE,
     .caption = N_("%s multiplies two matrices of int8, and keeps the sums in int32.")},
    {"linear_dynamic(Tensor input, Tensor weight, Tensor? bias=None, bool reduce_range=True) -> "
     "Tensor",
     .compose = linear_dynamic, .flops = count_flops, .explain = STS_EXPLAIN_LINEAR,
     .flags = STS_OP_TAKES_COMPOUNDS | STS_OP_NO_FUNCTION | STS_OP_NO_METHOD | STS_OP_NO_GRAD |
              STS_OP_NO_PALETTE,
     .caption = N_("%s quantizes its input, multiplies integers by integers, and scales the sums "
                   "back to floats.")},
};

const StsOpFamily sts_quantized_product_family = {N_("Quantization"), ops, G_N_ELEMENTS(ops)};
