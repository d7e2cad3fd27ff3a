/* Which values occur, and how often. Most results have a shape that depends on the values. */
#include <math.h>

#include "engine/ops/numeric/sts-elementwise.h"

#define ZERO STS_INT(0)
#define ONE STS_INT(1)

enum { EVERYWHERE, CONSECUTIVE };

/* The order that sorts the rows of a matrix: stable sorts by each column, the last first. */
static StsValue order_rows(StsCall *call, StsTensor *rows) {
    StsValue order = STS_THEN(call, "arange", STS_INT(rows->shape[0]));
    for (int64_t column = rows->shape[1] - 1; column >= 0 && call->error == NULL; column--) {
        const StsValue keys =
            STS_THEN(call, "index_select",
                     STS_THEN(call, "select", STS_TENSOR(rows), ONE, STS_INT(column)), ZERO, order);
        const StsValue ranking = STS_THEN(call, "argsort", keys);
        StsTensor *const spent[] = {keys.tensor, ranking.tensor, order.tensor};
        order = STS_THEN(call, "index_select", order, ZERO, ranking);
        for (size_t i = 0; i < G_N_ELEMENTS(spent); i++)
            sts_call_drop(call, spent[i]);
    }
    return order;
}

/* Marks the rows that differ from the one before, and the first. */
static StsValue mark_changes(StsCall *call, StsValue rows, int64_t count) {
    const StsValue differs = STS_THEN(call, "ne", rows, STS_THEN(call, "roll", rows, ONE, ZERO));
    const StsValue changes = STS_THEN(call, "any", differs, ONE);
    STS_DO(call, "fill_", STS_THEN(call, "narrow", changes, ZERO, ZERO, STS_INT(MIN(count, 1))),
           STS_FLAG(true));
    return changes;
}

/* Returns: a matrix with a row for each element, or for each slice along @dim. */
static StsTensor *as_rows(StsCall *call, StsValue source, int dim) {
    const int64_t count = source.tensor->shape[dim];
    return STS_DO(call, "reshape", STS_THEN(call, "movedim", source, STS_INT(dim), ZERO),
                  STS_SIZES(count, source.tensor->numel / MAX(count, 1)));
}

static gboolean unique(StsCall *call) {
    const StsTensor *input = call->args[0].tensor;
    const bool has_dim = !sts_value_is_none(sts_call_find_arg(call, "dim"));
    if (has_dim && input->rank == 0)
        return sts_call_fail(call, STS_ERROR_DIM,
                             _("a 0-d tensor has no dim for %s() to work along"),
                             call->entry->name);
    const StsValue source = has_dim ? call->args[0] : STS_THEN(call, "flatten", call->args[0]);
    int dim = 0;
    if (call->error != NULL || (has_dim && !sts_call_get_dim(call, &dim)))
        return FALSE;
    StsTensor *rows = as_rows(call, source, dim);
    if (rows == NULL)
        return FALSE;

    const int64_t count = rows->shape[0];
    const StsValue order = call->op->variant == EVERYWHERE
                               ? order_rows(call, rows)
                               : STS_THEN(call, "arange", STS_INT(count));
    const StsValue changes =
        mark_changes(call, STS_THEN(call, "index_select", STS_TENSOR(rows), ZERO, order), count);
    const StsValue starts = STS_THEN(call, "flatten", STS_THEN(call, "nonzero", changes));
    const StsValue slices =
        STS_THEN(call, "index_select", STS_THEN(call, "movedim", source, STS_INT(dim), ZERO), ZERO,
                 STS_THEN(call, "index_select", order, ZERO, starts));
    STS_RETURN(call, "movedim", slices, ZERO, STS_INT(dim));

    if (sts_call_get_flag(call, "return_inverse")) {
        const StsValue groups = STS_THEN(call, "sub", STS_THEN(call, "cumsum", changes, ZERO), ONE);
        STS_RETURN(call, "reshape", STS_THEN(call, "scatter", groups, ZERO, order, groups),
                   has_dim ? STS_SIZES(count) : STS_INTS(input->rank, input->shape));
    }
    if (sts_call_get_flag(call, "return_counts"))
        STS_RETURN(call, "diff", starts, ONE, ZERO, STS_NONE,
                   STS_THEN(call, "full", STS_SIZES(1), STS_INT(count)));
    return call->error == NULL;
}

static gboolean read_range(StsCall *call, StsScalar *lowest, StsScalar *highest) {
    return sts_call_read(call, STS_DO(call, "min", call->args[0]), lowest) &&
           sts_call_read(call, STS_DO(call, "max", call->args[0]), highest);
}

static StsValue tally(StsCall *call, int64_t n_bins, StsValue bins, StsValue weights) {
    return STS_THEN(call, "scatter_add_", STS_THEN(call, "new_zeros", weights, STS_SIZES(n_bins)),
                    ZERO, STS_THEN(call, "to", bins, STS_DTYPE(STS_INT64)), weights);
}

static gboolean bincount(StsCall *call) {
    const StsTensor *input = call->args[0].tensor;
    const int64_t min_length = call->args[2].scalar.integer;
    StsScalar lowest = sts_scalar_int(0), highest = sts_scalar_int(-1);
    if (!sts_check_kernel_exists(call, input->dtype, STS_INTEGERS) ||
        !sts_check_rank(call, "input", input, 1) ||
        (input->numel > 0 && !read_range(call, &lowest, &highest)))
        return FALSE;
    if (lowest.integer < 0 || min_length < 0 || highest.integer == INT64_MAX)
        return sts_call_fail(
            call, STS_ERROR_INVALID,
            _("bincount() has a bin for each number from 0 up, and none for %lld"),
            STS_LL(highest.integer == INT64_MAX ? INT64_MAX : MIN(lowest.integer, min_length)));

    StsValue weights = call->args[1];
    if (sts_value_is_none(&weights))
        weights = STS_THEN(call, "ones_like", call->args[0], STS_DTYPE(STS_INT64));
    else if (!sts_tensor_same_shape(input, weights.tensor))
        return sts_call_fail(call, STS_ERROR_SIZE_MISMATCH,
                             _("bincount() needs a weight for each element, %s, but got %s"),
                             sts_sizes_text(input->rank, input->shape).text,
                             sts_sizes_text(weights.tensor->rank, weights.tensor->shape).text);
    else if (weights.tensor->dtype != STS_FLOAT32)
        weights = STS_THEN(call, "to", weights, STS_DTYPE(STS_FLOAT64));
    return sts_call_return(
        call, tally(call, MAX(highest.integer + 1, min_length), call->args[0], weights).tensor);
}

static gboolean histc(StsCall *call) {
    const StsTensor *input = call->args[0].tensor;
    const int64_t n_bins = call->args[1].scalar.integer;
    StsScalar low = call->args[2].scalar, high = call->args[3].scalar;
    const bool takes_own_range = low.real == high.real && input->numel > 0;
    if (takes_own_range)
        low = high = sts_scalar_float(0); /* stands if there are no values to read */
    if (!sts_check_kernel_exists(call, input->dtype, STS_FLOATS) ||
        (takes_own_range && call->has_values && !read_range(call, &low, &high)))
        return FALSE;
    if (n_bins <= 0 || !isfinite(low.real) || !isfinite(high.real) || low.real > high.real)
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("histc() needs at least one bin and a finite, rising range, but has "
                               "bins=%lld from %g to %g"),
                             STS_LL(n_bins), low.real, high.real);
    const double margin = low.real == high.real ? 1 : 0;
    const StsValue from = STS_FLOAT(low.real - margin), to = STS_FLOAT(high.real + margin);

    const StsValue values = STS_THEN(
        call, "flatten",
        STS_THEN(call, "to", call->args[0], STS_DTYPE(sts_dtype_widen_half(input->dtype))));
    const StsValue inside = STS_THEN(call, "logical_and", STS_THEN(call, "ge", values, from),
                                     STS_THEN(call, "le", values, to));
    const StsValue scaled = STS_THEN(
        call, "div_", STS_THEN(call, "mul_", STS_THEN(call, "sub", values, from), STS_INT(n_bins)),
        STS_FLOAT(to.scalar.real - from.scalar.real));
    const StsValue bins =
        STS_THEN(call, "clamp", STS_THEN(call, "to", scaled, STS_DTYPE(STS_INT64)), ZERO,
                 STS_INT(n_bins - 1));
    const StsValue counts =
        tally(call, n_bins, bins, STS_THEN(call, "to", inside, STS_DTYPE(STS_INT64)));
    return STS_RETURN(call, "to", counts, STS_DTYPE(input->dtype));
}

static StsValue as_tensor(StsCall *call, StsValue operand, StsDtype dtype) {
    return operand.kind == STS_VALUE_TENSOR
               ? STS_THEN(call, "to", operand, STS_DTYPE(dtype))
               : STS_TENSOR(sts_call_constant(call, operand.scalar, dtype));
}

static gboolean isin(StsCall *call) {
    const StsElementwise operands = {.n_operands = 2, .inputs = {call->args[0], call->args[1]}};
    const StsDtype dtype = sts_elementwise_get_dtype(&operands);
    const StsValue elements = STS_THEN(call, "contiguous", as_tensor(call, call->args[0], dtype));
    const StsValue known = STS_THEN(call, "flatten", as_tensor(call, call->args[1], dtype));
    const bool invert = sts_call_get_flag(call, "invert");
    if (call->error != NULL || !sts_check_kind(call, dtype, STS_REALS))
        return FALSE;
    if (known.tensor->numel == 0)
        return STS_RETURN(call, "full_like", elements, STS_FLAG(invert), STS_DTYPE(STS_BOOL));

    /* NaN equals nothing, and would mislead the search: it is sorted as if it were infinite. */
    const StsValue sorted = STS_THEN(call, "sort", known);
    const StsValue keys = STS_THEN(call, "nan_to_num", sorted, STS_FLOAT(INFINITY),
                                   STS_FLOAT(INFINITY), STS_FLOAT(-INFINITY));
    const StsValue places =
        STS_THEN(call, "clamp_max", STS_THEN(call, "searchsorted", keys, elements),
                 STS_INT(known.tensor->numel - 1));
    return STS_RETURN(call, invert ? "ne" : "eq", elements, STS_THEN(call, "take", sorted, places));
}

#define GROUPS "bool return_inverse=False, bool return_counts=False, Dim? dim=None) -> Tensor"

static const StsOp ops[] = {
    {"unique(Tensor input, bool sorted=True, " GROUPS, .compose = unique, .variant = EVERYWHERE,
     .caption = N_("%s lists each value once, in order.")},
    {"unique_consecutive(Tensor input, " GROUPS, .compose = unique, .variant = CONSECUTIVE,
     .caption = N_("%s keeps one value from each run of equal ones.")},
    {"bincount(Tensor input, Tensor? weights=None, int minlength=0) -> Tensor", .compose = bincount,
     .caption = N_("%s counts how often each whole number occurs.")},
    {"histc(Tensor input, int bins=100, float min=0, float max=0) -> Tensor", .compose = histc,
     .flags = STS_OP_OUT | STS_OP_NO_GRAD,
     .caption = N_("%s counts the elements in bins of equal width.")},
    {"isin(Operand elements, Operand test_elements, *, bool assume_unique=False, bool "
     "invert=False) -> Tensor",
     .compose = isin, .flags = STS_OP_OUT | STS_OP_NO_METHOD,
     .caption = N_("%s marks the elements that occur in another tensor.")},
};

STS_NUMERIC_FAMILY(count, N_("Sort and count"), ops);
