/* Into a quantized tensor and out of it, and the rounding that training imitates it with. */
#include <math.h>

#include "engine/ops/numeric/sts-numeric.h"
#include "engine/ops/quantized/sts-quantized.h"
#include "engine/ops/sts-notation.h"

/* Every row that takes a scale has these arguments first. */
enum { INPUT, SCALE, ZERO_POINT, AXIS };

static StsForm get_form(const StsCall *call) {
    StsForm form = STS_FORM_QINT8;
    sts_form_from_name(sts_call_find_arg(call, "dtype")->string, &form);
    return form;
}

/* A tensor without values gives @fallback. */
static gboolean read_number(StsCall *call, StsValue value, StsScalar fallback, StsScalar *number) {
    *number = value.kind == STS_VALUE_SCALAR ? value.scalar : fallback;
    return value.kind == STS_VALUE_SCALAR || !sts_tensor_has_values(value.tensor) ||
           sts_call_read(call, value.tensor, number);
}

static gboolean check_zero_point(StsCall *call, double zero_point, int64_t lowest,
                                 int64_t highest) {
    return (zero_point >= (double)lowest && zero_point <= (double)highest) ||
           sts_call_fail(call, STS_ERROR_INVALID,
                         _("a zero point is the integer that stands for 0, so it must lie from "
                           "%lld to %lld, and %g does not"),
                         STS_LL(lowest), STS_LL(highest), zero_point);
}

static gboolean take_per_tensor(StsCall *call, int64_t lowest, int64_t highest,
                                StsEncoding *encoding) {
    StsScalar scale, zero_point;
    encoding->axis = STS_PER_TENSOR;
    if (!read_number(call, ARG(SCALE), sts_scalar_float(NAN), &scale) ||
        !read_number(call, ARG(ZERO_POINT), sts_scalar_int(lowest), &zero_point) ||
        !check_zero_point(call, zero_point.real, lowest, highest))
        return FALSE;
    encoding->scale = scale.real;
    encoding->zero_point = (int64_t)zero_point.real;
    return TRUE;
}

/* @rank and @shape: of the tensor to be. */
static gboolean take_per_channel(StsCall *call, int rank, const int64_t *shape, int64_t lowest,
                                 int64_t highest, StsCompound *recipe) {
    const int64_t axis = ARG(AXIS).scalar.integer;
    if (axis < 0 || axis >= rank)
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("the axis of the channels must be a dim of the shape %s, counted "
                               "from 0, and %lld is not"),
                             sts_sizes_text(rank, shape).text, STS_LL(axis));
    for (int place = SCALE; place <= ZERO_POINT; place++) {
        const StsTensor *given = ARG(place).kind == STS_VALUE_TENSOR ? ARG(place).tensor : NULL;
        if (given == NULL || given->rank != 1 || given->numel != shape[axis])
            return sts_call_fail(call, STS_ERROR_INVALID,
                                 _("%s must be a vector with a number for each of the %lld "
                                   "channels along dim %lld"),
                                 call->schema->params[place].name, STS_LL(shape[axis]),
                                 STS_LL(axis));
    }
    if (!sts_check_kind(call, ARG(SCALE).tensor->dtype, STS_FLOATS) ||
        !sts_check_kind(call, ARG(ZERO_POINT).tensor->dtype, STS_REALS))
        return FALSE;
    const bool is_fractional = sts_dtype_kind(ARG(ZERO_POINT).tensor->dtype) == STS_KIND_FLOAT;
    const StsDtype dtypes[] = {[SCALE] = is_fractional ? STS_FLOAT32 : STS_FLOAT64,
                               [ZERO_POINT] = is_fractional ? STS_FLOAT32 : STS_INT64};
    recipe->encoding.axis = (int)axis;
    for (int place = SCALE; place <= ZERO_POINT; place++)
        recipe->parts[place == SCALE ? STS_PART_SCALES : STS_PART_ZERO_POINTS] =
            STS_DO(call, "to", OP("detach", ARG(place)), STS_DEVICE(call->device),
                   STS_DTYPE(dtypes[place]), STS_NONE, STS_FLAG(true));
    if (is_fractional || shape[axis] == 0 || !call->has_values)
        return call->error == NULL;
    StsScalar least, most;
    return sts_call_read(call, STS_DO(call, "min", ARG(ZERO_POINT)), &least) &&
           sts_call_read(call, STS_DO(call, "max", ARG(ZERO_POINT)), &most) &&
           check_zero_point(call, least.real, lowest, highest) &&
           check_zero_point(call, most.real, lowest, highest);
}

static gboolean take_recipe(StsCall *call, int rank, const int64_t *shape, int64_t lowest,
                            int64_t highest, StsCompound *recipe) {
    const StsTensor *compound = sts_call_find_compound(call);
    const StsValue *axis = sts_call_find_arg(call, "axis");
    if (compound != NULL)
        return sts_tensor_check_dense(compound, call->entry->name, STS_ERROR_INVALID, &call->error);
    return axis != NULL && !sts_value_is_none(axis)
               ? take_per_channel(call, rank, shape, lowest, highest, recipe)
               : take_per_tensor(call, lowest, highest, &recipe->encoding);
}

static gboolean take_recipe_of(StsCall *call, StsForm form, int rank, const int64_t *shape,
                               StsCompound *recipe) {
    *recipe = (StsCompound){{form}};
    return take_recipe(call, rank, shape, sts_form_get_lowest(form), sts_form_get_highest(form),
                       recipe);
}

static gboolean quantize(StsCall *call) {
    StsTensor *input = ARG(INPUT).tensor;
    StsCompound recipe;
    return sts_need_quantizable(call, input) &&
           take_recipe_of(call, get_form(call), input->rank, input->shape, &recipe) &&
           sts_call_return(call, sts_quantize(call, input, recipe));
}

static gboolean quantize_to_fit(StsCall *call) {
    StsTensor *input = ARG(INPUT).tensor;
    StsCompound recipe = {0};
    return sts_need_quantizable(call, input) &&
           sts_choose_encoding(call, input, get_form(call), sts_call_get_flag(call, "reduce_range"),
                               &recipe.encoding) &&
           sts_call_return(call, sts_quantize(call, input, recipe));
}

static gboolean from_integers(StsCall *call) {
    const StsTensor *input = ARG(INPUT).tensor;
    StsForm form = STS_FORM_QINT8;
    while (form < STS_FORM_QUINT4X2 && sts_form_get_dtype(form) != input->dtype)
        form++;
    if (form == STS_FORM_QUINT4X2)
        return sts_call_fail(call, STS_ERROR_DTYPE, _("%s() takes int8, uint8 or int32, not %s"),
                             call->entry->name, sts_dtype_name(input->dtype));
    StsCompound recipe;
    return take_recipe_of(call, form, input->rank, input->shape, &recipe) &&
           sts_call_return(call,
                           sts_quantized_wrap(call, STS_DO(call, "clone", ARG(INPUT)), recipe));
}

static gboolean from_stored(StsCall *call) {
    StsTensor *stored = ARG(INPUT).tensor;
    const StsValue size = *sts_call_find_arg(call, "size");
    const StsForm form = get_form(call);
    StsCompound recipe;
    if (!sts_shape_check(size.count, size.ints, &call->error) ||
        !take_recipe_of(call, form, size.count, size.ints, &recipe))
        return FALSE;
    const int64_t numel = sts_shape_numel(size.count, size.ints);
    if (stored->dtype != sts_form_get_dtype(form) ||
        !(form == STS_FORM_QUINT4X2
              ? stored->rank == 1 && stored->numel == numel / 2 + numel % 2
              : sts_shape_equal(stored->rank, stored->shape, size.count, size.ints)))
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("these integers are not those of a %s tensor of shape %s"),
                             sts_form_name(form), sts_sizes_text(size.count, size.ints).text);
    recipe.parts[STS_PART_STORED] = stored;
    return sts_call_return(call, sts_call_new_compound(call, &recipe, size.count, size.ints));
}

static gboolean dequantize(StsCall *call) {
    if (sts_tensor_is_quantized(ARG(INPUT).tensor))
        return sts_call_return(call, sts_dequantize(call, ARG(INPUT).tensor));
    return STS_RETURN(call, "float", ARG(INPUT));
}

static gboolean int_repr(StsCall *call) {
    return sts_need_quantized(call, ARG(INPUT).tensor) &&
           STS_RETURN(call, "clone", STS_TENSOR(sts_tensor_get_stored(ARG(INPUT).tensor)),
                      STS_FORMAT(STS_FORMAT_CONTIGUOUS));
}

static gboolean get_channels(StsCall *call) {
    if (!sts_need_quantized(call, ARG(INPUT).tensor))
        return FALSE;
    const StsCompound *compound = sts_tensor_get_compound(ARG(INPUT).tensor);
    if (compound->encoding.axis == STS_PER_TENSOR)
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("this tensor has one scale for all its elements; ask q_scale() and "
                               "q_zero_point()"));
    return sts_call_return(call, sts_call_share_part(call, compound->parts[call->op->variant]));
}

static gboolean fake_quantize(StsCall *call) {
    StsTensor *input = ARG(INPUT).tensor;
    const StsValue lowest = *sts_call_find_arg(call, "quant_min");
    const StsValue highest = *sts_call_find_arg(call, "quant_max");
    StsCompound recipe = {{STS_FORM_QINT8}};
    if (!sts_check_kind(call, input->dtype, STS_FLOATS) ||
        !take_recipe(call, input->rank, input->shape, lowest.scalar.integer, highest.scalar.integer,
                     &recipe))
        return FALSE;
    const StsValue whole = sts_quantize_unclamped(call, OP("float", ARG(INPUT)), &recipe);
    const StsValue clamped = OP("clamp", whole, lowest, highest);
    if (call->is_recorded)
        sts_call_save_extra(call, 0, STS_DO(call, "eq", whole, clamped));
    return STS_RETURN(call, "to", sts_dequantize_integers(call, clamped, &recipe),
                      STS_DTYPE(input->dtype));
}

/* The straight-through estimator: rounding counts as the identity, and only clamping as flat. */
FORMULA(fake_quantize_grad, TIMES(GRAD, STS_TENSOR(sts_grad_get_extra(call, 0))))

/* What an observer makes of the least and greatest values that it saw. */
static gboolean fit_range(StsCall *call) {
    const StsValue low = OP("clamp", ARG(0), STS_NONE, NUM(0)), high = OP("clamp", ARG(1), NUM(0));
    const StsValue lowest = ARG(2), highest = ARG(3), smallest = ARG(5);
    const double n_steps = highest.scalar.real - lowest.scalar.real;
    if (sts_call_get_flag(call, "symmetric")) {
        const StsValue reach = OP("maximum", NEGATED(low), high);
        const double middle = floor((lowest.scalar.real + highest.scalar.real + 1) / 2);
        STS_RETURN(call, "clamp", OVER(reach, NUM(n_steps / 2)), smallest);
        return STS_RETURN(call, "full_like", reach, NUM(middle), STS_DTYPE(STS_INT64));
    }
    const StsValue scale = OP("clamp", OVER(MINUS(high, low), NUM(n_steps)), smallest);
    sts_call_return(call, scale.tensor);
    return STS_RETURN(call, "int",
                      OP("clamp", MINUS(lowest, OP("round", OVER(low, scale))), lowest, highest));
}

#define ROW(text, function, kind, more_flags, ...)                                                 \
    {                                                                                              \
        text, .compose = (function), .explain = STS_EXPLAIN_##kind,                                \
              .flags = STS_OP_TAKES_COMPOUNDS | (more_flags), __VA_ARGS__                          \
    }
#define MAKES (STS_OP_NO_METHOD | STS_OP_NO_GRAD | STS_OP_ANY_DEVICE)
#define READS (STS_OP_NO_GRAD)
#define HIDDEN (STS_OP_NO_FUNCTION | STS_OP_NO_PALETTE)
#define DTYPE "Dtype{qint8|quint8|qint32|quint4x2} dtype"
#define ROUNDS N_("%s divides by the scale, rounds, adds the zero point and keeps the integers.")
#define WRAPS N_("%s gives integers a scale and a zero point.")
#define FAKE(text, node, more_flags)                                                               \
    ROW(text ", int quant_min, int quant_max) -> Tensor", fake_quantize, NORM,                     \
        STS_OP_NO_METHOD | (more_flags),                                                           \
        .grad = STS_GRADIENT((node), fake_quantize_grad, .constants = "scale zero_point"),         \
        .caption = N_("%s rounds as quantizing would, but stays a float and passes gradients."))

static const StsOp ops[] = {
    ROW("quantize_per_tensor(Tensor input, float scale, int zero_point, " DTYPE ") -> Tensor",
        quantize, NORM, MAKES, .caption = ROUNDS),
    ROW("quantize_per_tensor(Tensor input, Tensor scale, Tensor zero_point, " DTYPE ") -> Tensor",
        quantize, NORM, MAKES | STS_OP_NO_PALETTE, .caption = ROUNDS),
    ROW("quantize_per_channel(Tensor input, Tensor scales, Tensor zero_points, Dim axis, " DTYPE
        ") -> Tensor",
        quantize, NORM, MAKES,
        .caption = N_("%s quantizes each index of an axis with its own scale and zero point.")),
    ROW("quantize_per_tensor_dynamic(Tensor input, Dtype{qint8|quint8} dtype, bool reduce_range) "
        "-> Tensor",
        quantize_to_fit, NORM, MAKES,
        .caption = N_("%s quantizes with the scale at which the values just fit.")),
    ROW("dequantize(Tensor input) -> Tensor", dequantize, SAME, 0,
        .caption = N_("%s subtracts the zero point and multiplies by the scale, giving float32.")),
    ROW("int_repr(Tensor input) -> Tensor", int_repr, OTHER, READS,
        .caption = N_("%s copies out the integers that a quantized tensor stores.")),
    ROW("q_per_channel_scales(Tensor input) -> Tensor", get_channels, OTHER,
        READS | STS_OP_NO_PALETTE, .variant = STS_PART_SCALES,
        .caption = N_("%s gives the scale of each channel.")),
    ROW("q_per_channel_zero_points(Tensor input) -> Tensor", get_channels, OTHER,
        READS | STS_OP_NO_PALETTE, .variant = STS_PART_ZERO_POINTS,
        .caption = N_("%s gives the zero point of each channel.")),
    FAKE("fake_quantize_per_tensor_affine(Tensor input, float scale, int zero_point",
         "FakeQuantizePerTensorAffineCachemaskBackward0", 0),
    FAKE("fake_quantize_per_tensor_affine(Tensor input, Tensor scale, Tensor zero_point",
         "FakeQuantizePerTensorAffineCachemaskTensorQparamsBackward0", STS_OP_NO_PALETTE),
    FAKE("fake_quantize_per_channel_affine(Tensor input, Tensor scale, Tensor zero_point, Dim axis",
         "FakeQuantizePerChannelAffineCachemaskBackward0", STS_OP_NO_PALETTE),
    ROW("_make_per_tensor_quantized_tensor(Tensor input, float scale, int zero_point) -> Tensor",
        from_integers, NORM, MAKES | STS_OP_NO_PALETTE, .caption = WRAPS),
    ROW("_make_per_channel_quantized_tensor(Tensor input, Tensor scale, Tensor zero_point, "
        "Dim axis) -> Tensor",
        from_integers, NORM, MAKES | STS_OP_NO_PALETTE, .caption = WRAPS),
    ROW("quantized_from_stored(Tensor input, Operand scale, Operand zero_point, Dim? axis, " DTYPE
        ", int[] size) -> Tensor",
        from_stored, OTHER, MAKES | HIDDEN, .caption = WRAPS),
    {"calculate_qparams(Tensor min_val, Tensor max_val, int quant_min, int quant_max, "
     "bool symmetric, float eps) -> (Tensor, Tensor)",
     .compose = fit_range, .flags = STS_OP_NO_METHOD | STS_OP_NO_GRAD | HIDDEN,
     .caption = N_("%s finds the scale and zero point at which a range of values just fits.")},
};

const StsOpFamily sts_quantize_family = {N_("Quantization"), ops, G_N_ELEMENTS(ops)};
