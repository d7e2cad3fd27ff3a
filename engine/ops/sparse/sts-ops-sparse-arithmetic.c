/* Arithmetic on sparse tensors. A result stays sparse only if the op keeps zeros at zero. */
#include "engine/ops/sparse/sts-entries.h"

#define ZERO STS_INT(0)
#define ONE STS_INT(1)

static bool is_sparse(StsValue value) {
    return value.kind == STS_VALUE_TENSOR && sts_tensor_is_sparse(value.tensor);
}

static bool is_number(StsValue value) {
    return value.kind == STS_VALUE_SCALAR || (value.tensor->rank == 0 && !is_sparse(value));
}

static gboolean fail_filling(StsCall *call) {
    return sts_call_fail(call, STS_ERROR_INVALID,
                         _("this %s() would change the cells that have no entry, so its result "
                           "could not be sparse; call to_dense() first"),
                         call->entry->name);
}

static gboolean map_values(StsCall *call, StsTensor *sparse) {
    StsTensor *values = sts_call_rerun_on(call, sts_sparse_get_values(call, sparse).tensor, NULL);
    return sts_call_return(call, sts_sparse_with_values(call, sparse, STS_TENSOR(values)));
}

/* f(a + b) is f(a) + f(b) for these, so entries that share a cell can stay apart. */
static gboolean map_linear(StsCall *call) { return map_values(call, ARG(0).tensor); }

static gboolean map_any(StsCall *call) {
    return map_values(call, sts_sparse_coalesce(call, ARG(0).tensor));
}

static gboolean power(StsCall *call) {
    if (!is_sparse(ARG(0)) || ARG(1).kind != STS_VALUE_SCALAR)
        return sts_call_refuse_compound(call);
    return ARG(1).scalar.real == 0 && ARG(1).scalar.imag == 0 ? fail_filling(call) : map_any(call);
}

static gboolean divide(StsCall *call) {
    if (!is_sparse(ARG(0)) || !is_number(ARG(1)))
        return fail_filling(call);
    const StsValue *rounding = sts_call_find_arg(call, "rounding_mode");
    const bool rounds =
        rounding != NULL ? !sts_value_is_none(rounding) : sts_call_is_named(call, "floor_divide");
    return rounds ? map_any(call) : map_linear(call);
}

static gboolean check_pair(StsCall *call, const StsTensor *a, const StsTensor *b) {
    if (!sts_tensor_same_shape(a, b))
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("%s() does not broadcast sparse tensors, and these have the shapes "
                               "%s and %s"),
                             call->entry->name, sts_sizes_text(a->rank, a->shape).text,
                             sts_sizes_text(b->rank, b->shape).text);
    if (!sts_tensor_is_sparse(a) || !sts_tensor_is_sparse(b))
        return TRUE;
    return sts_need_form(call, b, sts_sparse_get_form(a)) &&
           (sts_tensor_get_stored(a)->rank == sts_tensor_get_stored(b)->rank ||
            sts_call_fail(call, STS_ERROR_INVALID,
                          _("%s() needs two tensors with the same number of sparse dims"),
                          call->entry->name));
}

static gboolean multiply(StsCall *call) {
    const int side = !is_sparse(ARG(0));
    StsTensor *sparse = ARG(side).tensor;
    const StsValue other = ARG(1 - side);
    if (is_number(other))
        return sts_call_return(
            call, sts_sparse_with_values(call, sparse,
                                         TIMES(sts_sparse_get_values(call, sparse), other)));
    if (!is_sparse(other)) {
        const StsTensor *result = sts_call_check_as_dense(call);
        if (result == NULL || !check_pair(call, sparse, result))
            return FALSE;
        const StsEntries entries = sts_entries_of(call, sparse);
        StsTensor *stretched = STS_DO(call, "expand", other, STS_INTS(sparse->rank, sparse->shape));
        const StsValue values =
            TIMES(entries.values, sts_entries_sample(call, &entries, stretched));
        return sts_call_return(call, sts_sparse_with_values(call, sparse, values));
    }
    if (!check_pair(call, sparse, other.tensor))
        return FALSE;
    const StsEntries a = sts_entries_coalesce(call, sts_entries_of(call, sparse));
    const StsEntries b = sts_entries_coalesce(call, sts_entries_of(call, other.tensor));
    StsValue in_a, in_b;
    sts_keys_join(call, sts_entries_keys(call, &a, -1), sts_entries_keys(call, &b, -1), &in_a,
                  &in_b);
    StsEntries both = sts_entries_take(call, a, in_a);
    both.values = TIMES(both.values, OP("index_select", b.values, ZERO, in_b));
    return sts_call_return(call, sts_entries_build(call, both, sts_sparse_get_form(sparse)));
}

/* Walks two lists of keys as if both were sorted, as PyTorch's CPU does: sorted lists give a sorted
 * one, and others keep some entries apart. Returns: how many places the keys take. */
static int64_t merge_keys(const int64_t *keys, int64_t n_first, int64_t count, int64_t *places) {
    int64_t n_places = 0;
    for (int64_t a = 0, b = n_first; a < n_first || b < count; n_places++) {
        const bool takes_a = a < n_first && (b == count || keys[a] <= keys[b]);
        const bool takes_b = b < count && (a == n_first || keys[b] <= keys[a]);
        if (takes_a)
            places[a++] = n_places;
        if (takes_b)
            places[b++] = n_places;
    }
    return n_places;
}

/* @both lists the entries of one tensor, which has @n_first, and then those of another. */
static StsEntries merge(StsCall *call, StsEntries both, int64_t n_first) {
    const int64_t count = sts_entries_count(&both);
    StsTensor *keys = sts_entries_keys(call, &both, -1).tensor;
    if (keys == NULL || count == 0 ||
        (keys = sts_call_hold(call, sts_tensor_to_host(keys, &call->error))) == NULL)
        return both;
    StsTensor *places =
        sts_call_hold(call, sts_tensor_new(1, &count, STS_INT64, STS_CPU, &call->error));
    if (places == NULL)
        return both;
    const int64_t n_places =
        merge_keys(sts_tensor_get_data(keys), n_first, count, sts_tensor_get_data(places));
    const StsValue rows = OP("to", STS_TENSOR(places), STS_DEVICE(call->device));
    both.indices = OP("index_copy_", OP("new_zeros", rows, STS_SIZES(both.n_sparse, n_places)), ONE,
                      rows, both.indices);
    both.values = sts_rows_sum(call, both.values, rows, n_places);
    return both;
}

/* The entries of @sparse as they count in a sum of @dtype. */
static StsEntries weigh(StsCall *call, int side, StsDtype dtype) {
    StsEntries entries = sts_entries_of(call, ARG(side).tensor);
    entries.values = OP("to", entries.values, STS_DTYPE(dtype));
    if (side == 1)
        entries.values =
            OP(call->schema->name, OP("zeros_like", entries.values), entries.values, ARG(2));
    return entries;
}

static gboolean add_to_dense(StsCall *call, int sparse_side, StsDtype dtype) {
    StsValue sum = ARG(1 - sparse_side);
    if (sparse_side == 0)
        sum = OP(call->schema->name, OP("zeros_like", sum, STS_DTYPE(dtype)), sum, ARG(2));
    /* In place, only the cells that have an entry are touched. */
    else if (call->target != sum.tensor || sum.tensor->dtype != dtype)
        sum = OP("to", sum, STS_DTYPE(dtype), STS_NONE, STS_FLAG(true));
    const StsEntries entries = weigh(call, sparse_side, dtype);
    return sts_call_return(call, sts_entries_add_into(call, &entries, sum.tensor));
}

static gboolean add(StsCall *call) {
    if (ARG(0).kind != STS_VALUE_TENSOR || ARG(1).kind != STS_VALUE_TENSOR)
        return fail_filling(call);
    StsTensor *a = ARG(0).tensor, *b = ARG(1).tensor;
    if (!sts_tensor_is_sparse(b) && sts_sparse_get_form(a) == STS_FORM_COO)
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("%s() cannot have a COO tensor first and a dense one second; put "
                               "the dense one first, or call to_dense()"),
                             call->entry->name);
    const StsTensor *result = check_pair(call, a, b) ? sts_call_check_as_dense(call) : NULL;
    if (result == NULL)
        return FALSE;
    if (!sts_tensor_is_sparse(a) || !sts_tensor_is_sparse(b))
        return add_to_dense(call, sts_tensor_is_sparse(b), result->dtype);
    const StsEntries first = weigh(call, 0, result->dtype), second = weigh(call, 1, result->dtype);
    StsEntries both = first;
    both.indices = OP(
        "cat", STS_TENSORS(2, ((StsTensor *[]){first.indices.tensor, second.indices.tensor})), ONE);
    both.values =
        OP("cat", STS_TENSORS(2, ((StsTensor *[]){first.values.tensor, second.values.tensor})));
    both.is_coalesced = first.is_coalesced && second.is_coalesced && call->has_values;
    if (call->has_values)
        both = merge(call, both, sts_entries_count(&first));
    return sts_call_return(call, sts_entries_build(call, both, sts_sparse_get_form(a)));
}

/* Sums over the sparse dims that @is_summed marks. */
static StsEntries sum_sparse_dims(StsCall *call, StsEntries entries, const bool *is_summed,
                                  bool keeps) {
    StsEntries sums = entries;
    StsTensor *rows[STS_MAX_RANK];
    sums.rank = sums.n_sparse = 0;
    for (int dim = 0; dim < entries.rank; dim++) {
        if (is_summed[dim] && !keeps)
            continue;
        sums.shape[sums.rank++] = is_summed[dim] ? 1 : entries.shape[dim];
        if (dim < entries.n_sparse)
            rows[sums.n_sparse++] =
                TIMES(sts_entries_along(call, &entries, dim), STS_INT(!is_summed[dim])).tensor;
    }
    sums.is_coalesced = false;
    if (sums.n_sparse > 0)
        sums.indices = OP("stack", STS_TENSORS(sums.n_sparse, rows));
    return sums;
}

static gboolean sum_over(StsCall *call, StsValue dims, bool keeps, StsDtype dtype) {
    StsTensor *input = ARG(0).tensor;
    StsEntries entries = sts_entries_of(call, input);
    bool is_summed[STS_MAX_RANK];
    const int n_listed = sts_value_is_none(&dims) ? 0 : dims.count;
    for (int dim = 0; dim < STS_MAX_RANK; dim++)
        is_summed[dim] = n_listed == 0;
    for (int i = 0, dim; i < n_listed; i++) {
        if (!sts_wrap_dim(dims.ints[i], input->rank, &dim, &call->error))
            return FALSE;
        if (is_summed[dim])
            return sts_call_fail(call, STS_ERROR_INVALID, _("%s() was given dim %d twice"),
                                 call->entry->name, dim);
        is_summed[dim] = true;
    }
    entries.values = OP("to", entries.values, STS_DTYPE(dtype));
    for (int dim = input->rank - 1; dim >= entries.n_sparse; dim--)
        if (is_summed[dim])
            entries.values = OP("sum", entries.values, STS_INT(dim - entries.n_sparse + 1),
                                STS_FLAG(keeps), STS_DTYPE(dtype));
    entries = sum_sparse_dims(call, entries, is_summed, keeps);
    if (entries.n_sparse == 0)
        return STS_RETURN(call, "sum", entries.values, ZERO, STS_NONE, STS_DTYPE(dtype));
    return sts_call_return(call,
                           sts_entries_build(call, sts_entries_coalesce(call, entries),
                                             keeps ? sts_sparse_get_form(input) : STS_FORM_COO));
}

static gboolean sum(StsCall *call) {
    const StsTensor *result = sts_call_check_as_dense(call);
    return result != NULL &&
           sum_over(call, ARG(1), sts_call_get_flag(call, "keepdim"), result->dtype);
}

static gboolean sparse_sum(StsCall *call) {
    const StsTensor *input = ARG(0).tensor;
    if (!sts_need_sparse(call, input, STS_ERROR_INVALID))
        return FALSE;
    const bool widens = sts_value_is_none(&ARG(1)) && sts_dtype_kind(input->dtype) <= STS_KIND_INT;
    return sum_over(call, ARG(1), false,
                    sts_call_get_dtype(call, widens ? STS_INT64 : input->dtype)) &&
           sts_grad_rename(RESULT(0).tensor,
                           sts_value_is_none(&ARG(1)) ? "SumBackward0" : "SparseSumBackward0");
}

/* A cell without an entry counts as minus infinity, not as 0. */
static gboolean softmax(StsCall *call) {
    StsTensor *input = ARG(0).tensor;
    int dim;
    if (!sts_need_form(call, input, STS_FORM_COO) || !sts_call_get_dim(call, &dim) ||
        !sts_check_kernel_exists(call, sts_call_get_dtype(call, input->dtype), STS_FLOATS))
        return FALSE;
    const bool takes_log = call->op->variant;
    StsEntries entries = sts_entries_coalesce(call, sts_entries_of(call, input));
    const StsValue values =
        OP("to", entries.values, STS_DTYPE(sts_call_get_dtype(call, input->dtype)));
    if (dim >= entries.n_sparse) {
        entries.values = OP(takes_log ? "log_softmax" : "softmax", values,
                            STS_INT(MIN(dim, input->rank - 1) - entries.n_sparse + 1));
    } else {
        StsValue firsts;
        const StsValue lines = sts_keys_group(call, sts_entries_keys(call, &entries, dim), &firsts);
        const StsValue plain = OP("detach", values);
        const StsValue tops = OP("index_reduce", OP("index_select", plain, ZERO, firsts), ZERO,
                                 lines, plain, STS_STRING("amax"));
        const StsValue shifted = MINUS(values, OP("index_select", tops, ZERO, lines));
        const StsValue powers = OP("exp", shifted);
        const int64_t n_lines = call->error == NULL ? firsts.tensor->numel : 0;
        const StsValue totals =
            OP("index_select", sts_rows_sum(call, powers, lines, n_lines), ZERO, lines);
        entries.values = takes_log ? MINUS(shifted, OP("log", totals)) : OVER(powers, totals);
    }
    return sts_call_return(
        call, sts_grad_rename(sts_entries_build(call, entries, STS_FORM_COO),
                              takes_log ? "SparseLogSoftmaxBackward0" : "SparseSoftmaxBackward0"));
}

/* For reductions of the whole tensor in which a 0 changes nothing. */
static gboolean reduce_values(StsCall *call) {
    const StsValue *dims = sts_call_find_arg(call, "dim"), *p = sts_call_find_arg(call, "p");
    const StsValue *keeps = sts_call_find_arg(call, "keepdim");
    if ((dims != NULL && !sts_value_is_none(dims)) || (keeps != NULL && keeps->scalar.integer) ||
        (p != NULL && p->kind == STS_VALUE_SCALAR && p->scalar.real < 0) ||
        (p != NULL && p->kind == STS_VALUE_STRING && g_str_equal(p->string, "nuc")))
        return sts_call_refuse_compound(call);
    const StsValue values = sts_sparse_get_values(call, sts_sparse_coalesce(call, ARG(0).tensor));
    return sts_call_return(call, sts_call_rerun_on(call, values.tensor, NULL));
}

const StsCompoundForm sts_sparse_arithmetic_forms[] = {
    {"neg conj conj_physical deg2rad rad2deg", map_linear},
    {"abs asin asinh atan atanh ceil erf erfinv expm1 floor frac isinf isnan isneginf isposinf "
     "log1p nan_to_num relu round sgn sign signbit sin sinh sqrt square tan tanh trunc",
     map_any},
    {"pow", power},
    {"div true_divide floor_divide", divide},
    {"mul", multiply},
    {"add sub", add, .keeps_gradient = true},
    {"sum", sum},
    {"norm any", reduce_values},
    {NULL},
};

#define SOFTMAX(name, takes_log, words)                                                            \
    STS_SPARSE_OP(name "(Tensor input, Dim dim, Dtype? dtype=None) -> Tensor", softmax, SOFTMAX,   \
                  STS_OP_HIDDEN, .variant = (takes_log), .caption = (words))

static const StsOp ops[] = {
    STS_SPARSE_OP("sparse_sum(Tensor input, Dim[1]? dim=None, Dtype? dtype=None) -> Tensor",
                  sparse_sum, REDUCE, STS_OP_HIDDEN,
                  .caption = N_("%s adds up the entries along the chosen axes.")),
    SOFTMAX("sparse_softmax", false,
            N_("%s makes the entries of each line add up to 1; empty cells take no part.")),
    SOFTMAX("sparse_log_softmax", true,
            N_("%s takes the logarithm of a softmax in which empty cells take no part.")),
};

const StsOpFamily sts_sparse_arithmetic_family = {N_("Sparse"), ops, G_N_ELEMENTS(ops)};
