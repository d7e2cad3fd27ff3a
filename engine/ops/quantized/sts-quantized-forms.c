/* The dense ops that a quantized tensor can go through: those that only move its integers, and a
 * few that compare or pick them. */
#include "engine/ops/numeric/sts-numeric.h"
#include "engine/ops/quantized/sts-quantized.h"
#include "engine/ops/sts-notation.h"

static StsTensor *get_stored(StsCall *call, StsTensor *tensor) {
    return sts_tensor_get_stored(tensor);
}

static StsTensor *get_integers(StsCall *call, StsTensor *tensor) {
    return sts_tensor_is_quantized(tensor) ? sts_quantized_get_integers(call, tensor) : tensor;
}

static StsTensor *get_floats(StsCall *call, StsTensor *tensor) {
    return sts_tensor_is_quantized(tensor) ? sts_dequantize(call, tensor) : tensor;
}

static gboolean convert(StsCall *call) {
    const StsValue *dtype = sts_call_find_arg(call, "dtype");
    const bool only_moves =
        sts_call_is_named(call, "to")
            ? dtype != NULL && sts_value_is_none(dtype)
            : g_strv_contains((const char *[]){"clone", "contiguous", "cpu", "cuda", NULL},
                              call->schema->name);
    if (!only_moves)
        return sts_tensor_check_dense(sts_call_find_compound(call), call->entry->name,
                                      STS_ERROR_INVALID, &call->error);
    return sts_call_return(call,
                           sts_call_convert_parts(call, sts_call_rerun(call, get_stored, NULL)));
}

/* Returns: (nullable): of the first argument, if it has one scale for all its elements. */
static const StsCompound *need_one_scale(StsCall *call, const StsTensor *tensor) {
    const StsCompound *compound = sts_tensor_get_compound(tensor);
    if (compound == NULL)
        sts_call_refuse_compound(call);
    else if (compound->encoding.axis != STS_PER_TENSOR)
        sts_call_fail(call, STS_ERROR_INVALID,
                      _("%s() would part the channels of this tensor from their scales; call "
                        "dequantize() on it first"),
                      call->entry->name);
    return call->error == NULL ? compound : NULL;
}

/* Results that hold integers of the first argument get its scale; positions stay as they are. */
static gboolean return_wrapped(StsCall *call, StsValue results, const StsCompound *recipe) {
    for (int i = 0; i < results.count && call->error == NULL; i++) {
        StsTensor *result = results.tensors[i];
        sts_call_return(call, result->dtype == sts_form_get_dtype(recipe->encoding.form)
                                  ? sts_quantized_wrap(call, result, *recipe)
                                  : result);
    }
    return call->error == NULL;
}

static gboolean move(StsCall *call) {
    const StsCompound *recipe = need_one_scale(call, ARG(0).tensor);
    const StsValue *other = sts_call_find_arg(call, "other");
    if (recipe == NULL || sts_call_find_arg(call, "dtype") != NULL ||
        (other != NULL && call->op->explain == STS_EXPLAIN_BROADCAST))
        return sts_call_refuse_compound(call);
    StsValue results;
    sts_call_rerun_on(call, sts_quantized_get_integers(call, ARG(0).tensor), &results);
    return return_wrapped(call, results, recipe);
}

/* One channel of a tensor with a scale for each is a tensor with one scale. */
static gboolean take_channel(StsCall *call, int64_t index) {
    const StsCompound *own = sts_tensor_get_compound(ARG(0).tensor);
    StsTensor *integers = sts_call_rerun_on(call, get_integers(call, ARG(0).tensor), NULL);
    StsScalar numbers[STS_MAX_PARTS];
    if (own->parts[STS_PART_ZERO_POINTS]->dtype != STS_INT64)
        return need_one_scale(call, ARG(0).tensor) != NULL;
    for (int part = STS_PART_SCALES; part <= STS_PART_ZERO_POINTS; part++)
        if (!sts_call_read(
                call,
                STS_DO(call, "select", STS_TENSOR(own->parts[part]), STS_INT(0), STS_INT(index)),
                &numbers[part]))
            return FALSE;
    const StsCompound recipe = {{own->encoding.form, .axis = STS_PER_TENSOR,
                                 .scale = numbers[STS_PART_SCALES].real,
                                 .zero_point = numbers[STS_PART_ZERO_POINTS].integer}};
    return sts_call_return(call, sts_quantized_wrap(call, integers, recipe));
}

/* A view of a tensor with a scale for each channel takes its scales along. The dense op is also run
 * on a tensor whose slots are the channels, and the strides of its result tell where they went. */
static gboolean pick(StsCall *call) {
    const StsTensor *input = ARG(0).tensor;
    if (!sts_tensor_is_quantized(input) ||
        sts_tensor_get_compound(input)->encoding.axis == STS_PER_TENSOR)
        return move(call);
    StsCompound recipe = *sts_tensor_get_compound(input);
    StsLayout layout;
    sts_tensor_get_layout(input, &layout);
    layout.strides[recipe.encoding.axis] = 1;
    StsTensor *channels =
        sts_call_hold(call, sts_tensor_new_strided(&layout, STS_BOOL, STS_META, &call->error));
    const StsTensor *picked = sts_call_rerun_on(call, channels, NULL);
    if (picked == NULL || picked->storage != channels->storage)
        return call->error == NULL && need_one_scale(call, input) != NULL;
    /* A new axis borrows the stride of the one after it, so the last with a stride is sought. */
    int axis = picked->rank - 1;
    while (axis >= 0 && picked->strides[axis] == 0)
        axis--;
    if (axis < 0 || (picked->shape[axis] == 1 && input->shape[recipe.encoding.axis] > 1))
        return take_channel(call, picked->offset);
    const StsIndexItem slice = {STS_INDEX_SLICE, .start = picked->offset,
                                .step = picked->strides[axis], .has_start = true};
    for (int part = STS_PART_SCALES; part <= STS_PART_ZERO_POINTS; part++)
        recipe.parts[part] = STS_DO(
            call, "narrow", OP("getitem", STS_TENSOR(recipe.parts[part]), STS_INDEX(1, &slice)),
            STS_INT(0), STS_INT(0), STS_INT(picked->shape[axis]));
    recipe.encoding.axis = axis;
    StsTensor *integers = sts_call_rerun_on(call, get_integers(call, ARG(0).tensor), NULL);
    return sts_call_return(call, sts_quantized_wrap(call, integers, recipe));
}

/* The value is quantized with the scale of the target. */
static gboolean set_item(StsCall *call) {
    const StsCompound *recipe = need_one_scale(call, ARG(0).tensor);
    if (recipe == NULL || recipe->encoding.form == STS_FORM_QUINT4X2)
        return recipe != NULL && sts_call_refuse_compound(call);
    StsTensor *stored = recipe->parts[STS_PART_STORED];
    StsTensor *floats = ARG(2).kind == STS_VALUE_TENSOR
                            ? STS_DO(call, "float", STS_TENSOR(get_floats(call, ARG(2).tensor)))
                            : STS_DO(call, "new_full", STS_TENSOR(stored),
                                     STS_INTS(0, stored->shape), ARG(2), STS_DTYPE(STS_FLOAT32));
    const StsTensor *value = sts_quantize(call, floats, *recipe);
    if (value != NULL)
        STS_DO(call, "setitem", STS_TENSOR(stored), ARG(1),
               STS_TENSOR(sts_tensor_get_stored(value)));
    return call->error == NULL && sts_call_return(call, ARG(0).tensor);
}

static gboolean join(StsCall *call) {
    for (int i = 0; i < ARG(0).count; i++)
        if (need_one_scale(call, ARG(0).tensors[i]) == NULL)
            return FALSE;
    /* The first tensor's scale is that of the result. */
    return sts_call_return(call, sts_quantize(call, sts_call_rerun(call, get_floats, NULL),
                                              *sts_tensor_get_compound(ARG(0).tensors[0])));
}

static gboolean relu(StsCall *call) {
    const StsCompound *recipe = need_one_scale(call, ARG(0).tensor);
    if (recipe == NULL)
        return FALSE;
    StsTensor *integers = STS_DO(call, "clamp", STS_TENSOR(get_integers(call, ARG(0).tensor)),
                                 STS_INT(recipe->encoding.zero_point));
    return sts_call_return(call, sts_quantized_wrap(call, integers, *recipe));
}

/* The result has the scale of the input. */
static gboolean requantize(StsCall *call) {
    const StsCompound *recipe = need_one_scale(call, ARG(0).tensor);
    return recipe != NULL &&
           sts_call_return(call,
                           sts_quantize(call, sts_call_rerun(call, get_floats, NULL), *recipe));
}

static gboolean compare(StsCall *call) {
    return sts_call_return(call, sts_call_rerun(call, get_floats, NULL));
}

static bool is_equal(StsCall *call, StsTensor *a, StsTensor *b) {
    StsValue answer;
    STS_DO_ALL(call, &answer, "equal", STS_TENSOR(a), STS_TENSOR(b));
    return call->error == NULL && answer.scalar.integer;
}

static gboolean equal(StsCall *call) {
    const StsCompound *a = sts_tensor_get_compound(ARG(0).tensor);
    const StsCompound *b = sts_tensor_get_compound(ARG(1).tensor);
    bool is_same = a != NULL && b != NULL && sts_tensor_same_shape(ARG(0).tensor, ARG(1).tensor) &&
                   a->encoding.form == b->encoding.form && a->encoding.axis == b->encoding.axis &&
                   a->encoding.scale == b->encoding.scale &&
                   a->encoding.zero_point == b->encoding.zero_point;
    for (int part = 0; is_same && part < sts_encoding_count_parts(&a->encoding); part++)
        is_same = is_equal(call, a->parts[part], b->parts[part]);
    call->scalar = sts_scalar_bool(is_same);
    return call->error == NULL;
}

const StsCompoundForm sts_quantized_forms[] = {
    {"detach data as_tensor", NULL},
    {STS_CONVERSIONS " contiguous", convert},
    {"view reshape flatten unflatten squeeze t T mT transpose swapaxes permute movedim "
     "expand split split_with_sizes chunk unbind index_select gather flip repeat max min "
     "sort topk argmax argmin",
     move},
    {"select getitem narrow unsqueeze", pick},
    {"setitem", set_item},
    {"cat stack", join},
    {"relu", relu},
    {"mean clamp hardtanh", requantize},
    {"eq ne lt le gt ge", compare},
    {"equal", equal},
    {NULL},
};
