#include "engine/ops/quantized/sts-quantized.h"

#include <math.h>

#include "engine/ops/numeric/sts-numeric.h"
#include "engine/ops/sts-notation.h"

#define NIBBLE 16
/* The least normal float16, below which a chosen scale is not allowed to fall. */
#define SMALLEST_SCALE 6.1e-5F

gboolean sts_need_quantized(StsCall *call, const StsTensor *tensor) {
    return sts_tensor_is_quantized(tensor) ||
           sts_call_fail(call, STS_ERROR_NOT_IMPLEMENTED,
                         _("%s() needs a quantized tensor; make one with quantize_per_tensor()"),
                         call->entry->name);
}

gboolean sts_need_quantizable(StsCall *call, const StsTensor *tensor) {
    return sts_tensor_check_dense(tensor, call->entry->name, STS_ERROR_INVALID, &call->error) &&
           (tensor->dtype == STS_FLOAT32 ||
            sts_call_fail(call, STS_ERROR_DTYPE,
                          _("%s() takes float32, not %s; call float() on the tensor first"),
                          call->entry->name, sts_dtype_name(tensor->dtype)));
}

/* A part with a number for each channel, shaped to meet @model. */
static StsValue line_up(StsCall *call, const StsCompound *recipe, int part, StsValue model) {
    if (call->error != NULL)
        return model;
    int64_t shape[STS_MAX_RANK];
    for (int dim = 0; dim < model.tensor->rank; dim++)
        shape[dim] = dim == recipe->encoding.axis ? recipe->parts[part]->numel : 1;
    return OP("reshape", STS_TENSOR(recipe->parts[part]), STS_INTS(model.tensor->rank, shape));
}

static bool has_fractional_zero_points(const StsCompound *recipe) {
    return recipe->encoding.axis != STS_PER_TENSOR &&
           recipe->parts[STS_PART_ZERO_POINTS]->dtype == STS_FLOAT32;
}

StsValue sts_quantize_unclamped(StsCall *call, StsValue input, const StsCompound *recipe) {
    const StsEncoding *encoding = &recipe->encoding;
    StsValue inverse = NUM(1.0F / (float)encoding->scale), zero = STS_INT(encoding->zero_point);
    if (encoding->axis != STS_PER_TENSOR) {
        inverse = OP("reciprocal", OP("float", line_up(call, recipe, STS_PART_SCALES, input)));
        zero = line_up(call, recipe, STS_PART_ZERO_POINTS, input);
    }
    StsValue scaled = TIMES(input, inverse);
    if (has_fractional_zero_points(recipe))
        return OP("round_", OP("add_", scaled, zero));
    scaled = OP("round_", scaled);
    return OP("add_", encoding->form == STS_FORM_QINT32 ? OP("double", scaled) : scaled, zero);
}

StsTensor *sts_quantize(StsCall *call, StsTensor *input, StsCompound recipe) {
    const StsForm form = recipe.encoding.form;
    const StsValue lowest = NUM((double)sts_form_get_lowest(form));
    const StsValue highest = NUM((double)sts_form_get_highest(form));
    const StsValue plain = OP("detach", STS_TENSOR(input));
    const StsValue whole = OP("nan_to_num_", sts_quantize_unclamped(call, plain, &recipe), highest);
    StsTensor *integers = STS_DO(call, "to", OP("clamp_", whole, lowest, highest),
                                 STS_DTYPE(sts_form_get_dtype(form)), STS_NONE, STS_NONE,
                                 STS_FORMAT(STS_FORMAT_CONTIGUOUS));
    return sts_quantized_wrap(call, integers, recipe);
}

StsValue sts_dequantize_integers(StsCall *call, StsValue integers, const StsCompound *recipe) {
    const StsEncoding *encoding = &recipe->encoding;
    const StsValue steps = OP("to", integers, STS_DTYPE(STS_FLOAT32), STS_NONE, STS_FLAG(true),
                              STS_FORMAT(STS_FORMAT_CONTIGUOUS));
    if (encoding->axis == STS_PER_TENSOR)
        return OP("mul_", OP("sub_", steps, STS_INT(encoding->zero_point)),
                  NUM((float)encoding->scale));
    return OP("mul_", OP("sub_", steps, line_up(call, recipe, STS_PART_ZERO_POINTS, steps)),
              line_up(call, recipe, STS_PART_SCALES, steps));
}

StsTensor *sts_dequantize(StsCall *call, StsTensor *quantized) {
    if (call->error != NULL)
        return NULL;
    return sts_dequantize_integers(call, STS_TENSOR(sts_quantized_get_integers(call, quantized)),
                                   sts_tensor_get_compound(quantized))
        .tensor;
}

StsTensor *sts_quantized_get_integers(StsCall *call, const StsTensor *quantized) {
    const StsValue stored = STS_TENSOR(sts_call_share_part(call, sts_tensor_get_stored(quantized)));
    if (sts_tensor_get_compound(quantized)->encoding.form != STS_FORM_QUINT4X2)
        return stored.tensor;
    StsTensor *halves[] = {STS_DO(call, "remainder", stored, STS_INT(NIBBLE)),
                           STS_DO(call, "floor_divide", stored, STS_INT(NIBBLE))};
    const StsValue flat = OP("flatten", OP("stack", STS_TENSORS(2, halves), STS_INT(1)));
    return STS_DO(call, "view",
                  OP("narrow", flat, STS_INT(0), STS_INT(0), STS_INT(quantized->numel)),
                  STS_INTS(quantized->rank, quantized->shape));
}

static StsTensor *pack(StsCall *call, StsTensor *integers) {
    const int64_t n_bytes = integers->numel / 2 + integers->numel % 2;
    const StsValue pairs = OP("new_zeros", STS_TENSOR(integers), STS_SIZES(n_bytes, 2));
    STS_DO(call, "copy_",
           OP("narrow", OP("flatten", pairs), STS_INT(0), STS_INT(0), STS_INT(integers->numel)),
           OP("flatten", STS_TENSOR(integers)));
    return STS_DO(call, "add", OP("select", pairs, STS_INT(1), STS_INT(0)),
                  OP("select", pairs, STS_INT(1), STS_INT(1)), STS_INT(NIBBLE));
}

StsTensor *sts_quantized_wrap(StsCall *call, StsTensor *integers, StsCompound recipe) {
    if (call->error != NULL)
        return NULL;
    recipe.parts[STS_PART_STORED] =
        recipe.encoding.form == STS_FORM_QUINT4X2 ? pack(call, integers) : integers;
    return sts_call_new_compound(call, &recipe, integers->rank, integers->shape);
}

gboolean sts_choose_encoding(StsCall *call, StsTensor *input, StsForm form, bool halves,
                             StsEncoding *encoding) {
    *encoding = (StsEncoding){form, .axis = STS_PER_TENSOR, .scale = NAN};
    if (!sts_tensor_has_values(input))
        return TRUE;
    StsScalar least = sts_scalar_float(0), most = least;
    if (input->numel > 0 && (!sts_call_read(call, STS_DO(call, "min", STS_TENSOR(input)), &least) ||
                             !sts_call_read(call, STS_DO(call, "max", STS_TENSOR(input)), &most)))
        return FALSE;
    if (!isfinite(least.real) || !isfinite(most.real))
        return sts_call_fail(
            call, STS_ERROR_INVALID,
            _("%s() cannot choose a scale for a tensor that holds NaN or infinity"),
            call->entry->name);
    const int64_t lowest = sts_form_get_lowest(form) / (halves ? 2 : 1);
    const int64_t highest = sts_form_get_highest(form) / (halves ? 2 : 1);
    const double low = MIN(least.real, 0), high = MAX(most.real, 0);
    double scale = (high - low) / (double)(highest - lowest);
    if ((float)scale == 0 || isinf(1.0F / (float)scale))
        scale = 0.1;
    /* With a scale that was raised, 0 keeps its relative place in the range. */
    const double zero = (double)lowest - low / scale;
    encoding->scale = MAX(scale, SMALLEST_SCALE);
    encoding->zero_point = llrint(CLAMP(zero, (double)lowest, (double)highest));
    return TRUE;
}
