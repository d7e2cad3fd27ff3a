/* Sparse tensors from their parts, from dense tensors and from each other, and the way back. */
#include <string.h>

#include "engine/ops/sparse/sts-entries.h"

#define ZERO STS_INT(0)

/* Making. */

static gboolean take_device(StsCall *call, const StsTensor *values) {
    const StsValue *device = sts_call_find_arg(call, "device");
    call->device = sts_device_resolve(sts_value_is_none(device) ? sts_tensor_get_device(values)
                                                                : device->device);
    call->has_values &= sts_device_has_values(call->device);
    const StsTensor *compound = sts_call_find_compound(call);
    return compound == NULL || sts_need_dense(call, compound);
}

/* Shares @tensor where it is already right, as PyTorch does. */
static StsTensor *take_part(StsCall *call, StsTensor *tensor, StsDtype dtype) {
    return STS_DO(call, "to", STS_TENSOR(tensor), STS_DEVICE(call->device), STS_DTYPE(dtype));
}

static gboolean read_range(StsCall *call, StsValue indices, int64_t *lowest, int64_t *highest) {
    StsScalar low = sts_scalar_int(0), high = sts_scalar_int(-1);
    if (call->error == NULL && indices.tensor->numel > 0 &&
        sts_call_read(call, STS_DO(call, "min", indices), &low))
        sts_call_read(call, STS_DO(call, "max", indices), &high);
    *lowest = low.integer;
    *highest = high.integer;
    return call->error == NULL;
}

/* Checks the indices along @dim against *@size, or sets that to fit them if it is not @is_given. */
static gboolean fit_axis(StsCall *call, StsValue indices, int dim, bool is_given, int64_t *size) {
    int64_t lowest, highest;
    if (is_given && !call->has_values)
        return TRUE;
    if (!read_range(call, indices, &lowest, &highest))
        return FALSE;
    if (!is_given)
        *size = MIN(highest, INT64_MAX - 1) + 1;
    return (lowest >= 0 && highest < *size) ||
           sts_call_fail(call, STS_ERROR_INVALID,
                         _("an entry has the index %lld in dim %d, whose size is %lld; indices "
                           "count from 0, and cannot be negative"),
                         STS_LL(lowest < 0 ? lowest : highest), dim, STS_LL(*size));
}

static gboolean check_counts(StsCall *call, int64_t n_indices, const StsTensor *values) {
    return n_indices == values->shape[0] ||
           sts_call_fail(call, STS_ERROR_INVALID,
                         _("each entry needs an index and a value, but there are indices for %lld "
                           "and values for %lld"),
                         STS_LL(n_indices), STS_LL(values->shape[0]));
}

/* Sets @shape to the `size` argument, or to its dense sizes if there is none. */
static gboolean take_size(StsCall *call, int n_sparse, const StsTensor *values, StsLayout *shape) {
    const StsValue *size = sts_call_find_arg(call, "size");
    const int n_dense = values->rank - 1;
    if (n_sparse + n_dense > STS_MAX_RANK)
        return sts_call_fail(call, STS_ERROR_INVALID, _("a tensor can have at most %d dims"),
                             STS_MAX_RANK);
    *shape = (StsLayout){.rank = n_sparse + n_dense};
    memcpy(shape->shape + n_sparse, values->shape + 1, (size_t)n_dense * sizeof(int64_t));
    if (sts_value_is_none(size))
        return TRUE;
    if (!sts_shape_check(size->count, size->ints, &call->error))
        return FALSE;
    if (size->count != shape->rank ||
        !sts_shape_equal(n_dense, size->ints + n_sparse, n_dense, values->shape + 1))
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("the size %s does not fit: it needs %d sparse dims, and then the "
                               "shape of one value, %s"),
                             sts_sizes_text(size->count, size->ints).text, n_sparse,
                             sts_sizes_text(n_dense, values->shape + 1).text);
    for (int dim = 0; dim < n_sparse; dim++)
        shape->shape[dim] = size->ints[dim];
    return TRUE;
}

static bool is_in_order(StsCall *call, const StsEntries *entries) {
    StsScalar all = sts_scalar_bool(true);
    if (call->has_values && sts_entries_count(entries) > 1) {
        const StsValue rises = OP("gt", OP("diff", sts_entries_keys(call, entries, -1)), ZERO);
        sts_call_read(call, STS_DO(call, "all", rises), &all);
    }
    return all.integer != 0;
}

static bool is_asked(const StsCall *call, const char *name) {
    const StsValue *flag = sts_call_find_arg(call, name);
    return flag->kind == STS_VALUE_SCALAR && flag->scalar.integer != 0;
}

static gboolean fail_disorder(StsCall *call) {
    return sts_call_fail(call, STS_ERROR_INVALID,
                         _("the entries are not in order, or two of them share a cell; make a COO "
                           "tensor without is_coalesced, and coalesce() that"));
}

static gboolean make_coo(StsCall *call) {
    StsTensor *indices = ARG(0).tensor, *values = ARG(1).tensor;
    if (!take_device(call, values))
        return FALSE;
    if (indices->rank != 2 || indices->shape[0] > STS_MAX_RANK)
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("the indices need a row for each sparse dim and a column for each "
                               "entry, but have the shape %s"),
                             sts_sizes_text(indices->rank, indices->shape).text);
    indices = take_part(call, indices, STS_INT64);
    values = take_part(call, values, sts_call_get_dtype(call, values->dtype));
    if (values != NULL && values->rank == 0)
        values = STS_DO(call, "view", STS_TENSOR(values), STS_SIZES(1));
    StsLayout shape;
    if (indices == NULL || values == NULL || !check_counts(call, indices->shape[1], values) ||
        !take_size(call, (int)indices->shape[0], values, &shape))
        return FALSE;
    StsEntries entries = {STS_TENSOR(indices), STS_TENSOR(values), shape.rank,
                          (int)indices->shape[0], .is_coalesced = is_asked(call, "is_coalesced")};
    for (int dim = 0; dim < entries.n_sparse; dim++)
        if (!fit_axis(call, sts_entries_along(call, &entries, dim), dim,
                      !sts_value_is_none(&ARG(2)), &shape.shape[dim]))
            return FALSE;
    memcpy(entries.shape, shape.shape, sizeof entries.shape);
    if (entries.is_coalesced && !is_in_order(call, &entries))
        return fail_disorder(call);
    return sts_call_return(call, sts_entries_build(call, entries, STS_FORM_COO));
}

static gboolean make_empty_coo(StsCall *call) {
    const StsValue size = ARG(0);
    if (!sts_shape_check(size.count, size.ints, &call->error))
        return FALSE;
    const StsDtype dtype = sts_call_get_dtype(call, sts_dtype_get_default());
    const StsCompound empty = {
        {STS_FORM_COO, true},
        {STS_DO(call, "zeros", STS_SIZES(0), STS_DTYPE(dtype)),
         STS_DO(call, "zeros", STS_SIZES(size.count, 0), STS_DTYPE(STS_INT64))}};
    return sts_call_return(call, sts_call_new_compound(call, &empty, size.count, size.ints));
}

static gboolean check_starts(StsCall *call, StsValue starts, int64_t n_lines, int64_t count) {
    const char *name = call->schema->params[0].name;
    if (starts.tensor->numel - 1 != n_lines)
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("%s needs one number more than the size %lld, but has %lld"), name,
                             STS_LL(n_lines), STS_LL(starts.tensor->numel));
    if (!call->has_values)
        return TRUE;
    int64_t least_step, most_step, first, last;
    if (!read_range(call, OP("diff", starts), &least_step, &most_step) ||
        !read_range(call, starts, &first, &last))
        return FALSE;
    return (least_step >= 0 && first == 0 && last == count) ||
           sts_call_fail(call, STS_ERROR_INVALID,
                         _("%s must start at 0, never fall, and end at the number of values, %lld"),
                         name, STS_LL(count));
}

static gboolean make_compressed(StsCall *call) {
    const StsForm form = call->op->variant;
    StsTensor *starts = ARG(0).tensor, *places = ARG(1).tensor, *values = ARG(2).tensor;
    if (!take_device(call, values))
        return FALSE;
    if (starts->rank != 1 || places->rank != 1 || values->rank != 1 || starts->numel == 0)
        return sts_call_fail(call,
                             starts->rank > 1 || values->rank > 1 ? STS_ERROR_NOT_IMPLEMENTED
                                                                  : STS_ERROR_INVALID,
                             _("%s() takes three vectors here, the first not empty; for batches "
                               "and for dense dims use sparse_coo_tensor()"),
                             call->entry->name);
    const StsDtype index_dtype = places->dtype == STS_INT32 ? STS_INT32 : STS_INT64;
    StsCompound compound = {{form},
                            {take_part(call, values, sts_call_get_dtype(call, values->dtype)),
                             take_part(call, starts, index_dtype),
                             take_part(call, places, index_dtype)}};
    const bool has_size = !sts_value_is_none(&ARG(3));
    const int along = form == STS_FORM_CSC, across = 1 - along;
    StsLayout shape;
    if (!check_counts(call, places->numel, values) || !take_size(call, 2, values, &shape))
        return FALSE;
    shape.shape[along] = has_size ? shape.shape[along] : starts->numel - 1;
    if (call->error != NULL ||
        !check_starts(call, STS_TENSOR(compound.parts[STS_PART_STARTS]), shape.shape[along],
                      values->numel) ||
        !fit_axis(call, STS_TENSOR(compound.parts[STS_PART_PLACES]), across, has_size,
                  &shape.shape[across]))
        return FALSE;
    StsEntries entries =
        sts_entries_of(call, sts_call_new_compound(call, &compound, 2, shape.shape));
    entries = sts_entries_permute(call, entries, (int64_t[]){along, across});
    compound.encoding.is_coalesced = call->error == NULL && is_in_order(call, &entries);
    if (!compound.encoding.is_coalesced && is_asked(call, "check_invariants"))
        return fail_disorder(call);
    return sts_call_return(call, sts_call_new_compound(call, &compound, 2, shape.shape));
}

static StsTensor *values_grad(StsCall *call, int param, StsTensor *grad) {
    const StsEntries entries = sts_entries_of(call, RESULT(0).tensor);
    return sts_entries_sample(call, &entries, grad).tensor;
}

/* Converting. */

static gboolean convert(StsCall *call, StsForm form, StsValue sparse_dims) {
    StsTensor *input = ARG(0).tensor;
    const bool is_chosen = !sts_value_is_none(&sparse_dims);
    const int64_t wanted = is_chosen ? sparse_dims.scalar.integer : input->rank;
    if (sts_tensor_is_sparse(input)) {
        const int own = input->rank - sts_tensor_get_stored(input)->rank + 1;
        if (is_chosen && wanted != own)
            return sts_call_fail(call, STS_ERROR_INVALID,
                                 _("this tensor has %d sparse dims, which %s() cannot change; go "
                                   "through to_dense()"),
                                 own, call->entry->name);
        if (sts_sparse_get_form(input) == form)
            return sts_call_return(call, input);
        return sts_call_return(call, sts_entries_build(call, sts_entries_of(call, input), form));
    }
    if (wanted < MIN(input->rank, 1) || wanted > input->rank)
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("a tensor of shape %s cannot have %lld sparse dims"),
                             sts_sizes_text(input->rank, input->shape).text, STS_LL(wanted));
    if (!sts_need_dense(call, input))
        return FALSE;
    if (!call->has_values)
        return sts_call_fail(call, STS_ERROR_NO_VALUES,
                             _("%s() must read the values to count the entries, and only shapes "
                               "exist here"),
                             call->entry->name);
    return sts_call_return(
        call, sts_entries_build(call, sts_entries_find(call, input, (int)wanted), form));
}

static gboolean to_form(StsCall *call) { return convert(call, call->op->variant, STS_NONE); }

static gboolean to_sparse(StsCall *call) {
    StsForm form = STS_FORM_COO;
    if (ARG(2).kind == STS_VALUE_FORM)
        sts_form_from_name(ARG(2).string, &form);
    if (sts_value_is_none(&ARG(3)))
        return convert(call, form, ARG(1));
    if (!sts_value_is_none(&ARG(1)))
        return sts_call_fail(call, STS_ERROR_TYPE, _("give sparse_dim or dense_dim, not both"));
    return convert(call, form,
                   STS_INT(ARG(0).tensor->rank - CLAMP(ARG(3).scalar.integer, -1, STS_MAX_RANK)));
}

static gboolean to_dense(StsCall *call) {
    StsTensor *input = ARG(0).tensor;
    if (!sts_tensor_is_sparse(input)) {
        return sts_value_is_none(&ARG(1)) ? sts_call_return(call, input)
                                          : STS_RETURN(call, "to", ARG(0), ARG(1));
    }
    if (!sts_value_is_none(&ARG(1)))
        return sts_call_fail(
            call, STS_ERROR_INVALID,
            _("to_dense() keeps the dtype of a sparse tensor; call to() after it"));
    const StsEntries entries = sts_entries_of(call, input);
    StsTensor *dense =
        STS_DO(call, "new_zeros", entries.values, STS_INTS(input->rank, input->shape));
    return sts_call_return(call, sts_entries_add_into(call, &entries, dense));
}

static gboolean coalesce(StsCall *call) {
    return sts_need_form(call, ARG(0).tensor, STS_FORM_COO) &&
           sts_call_return(call, sts_sparse_coalesce(call, ARG(0).tensor));
}

static gboolean sparse_mask(StsCall *call) {
    StsTensor *input = ARG(0).tensor, *mask = ARG(1).tensor;
    if (!sts_need_sparse(call, mask, STS_ERROR_NOT_IMPLEMENTED) ||
        (!sts_tensor_is_sparse(input) && !sts_need_dense(call, input)))
        return FALSE;
    if (!sts_tensor_same_shape(input, mask))
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("%s() needs two tensors of one shape, but got %s and %s"),
                             call->entry->name, sts_sizes_text(input->rank, input->shape).text,
                             sts_sizes_text(mask->rank, mask->shape).text);
    const StsEntries entries = sts_entries_of(call, sts_call_share_part(call, mask));
    const StsValue values = sts_entries_sample(call, &entries, input);
    return sts_call_return(
        call, sts_grad_rename(sts_sparse_with_values(call, mask, values), "SparseMaskBackward0"));
}

FORMULA(densify_grad, OP("to_dense", GRAD))

static const StsGradient *choose_convert_grad(const StsCall *call) {
#define NAMED(name)                                                                                \
    {                                                                                              \
        {(name), densify_grad}, { (name), sts_grad_pass }                                          \
    }
    static const StsGradient gradients[][2] = {
        NAMED("ToSparseBackward1"), NAMED("ToSparseCsrBackward0"), NAMED("ToSparseCscBackward0")};
#undef NAMED
    return &gradients[call->op->variant][sts_tensor_is_sparse(ARG(0).tensor)];
}

/* Only the cells that have an entry get a gradient. */
FORMULA(to_dense_grad,
        OP("sparse_mask", GRAD, STS_TENSOR(sts_sparse_coalesce(call, ARG(0).tensor))))

static const StsGradient *choose_to_dense_grad(const StsCall *call) {
    static const StsGradient masked = {"ToDenseBackward0", to_dense_grad, "input"},
                             whole = {"ToDenseBackward0", sts_grad_pass};
    if (!sts_tensor_is_sparse(ARG(0).tensor))
        return NULL;
    return sts_value_is_none(&ARG(2)) || ARG(2).scalar.integer ? &masked : &whole;
}

#define OPTIONS                                                                                    \
    "Dtype? dtype=None, Device? device=None, bool requires_grad=False, bool pin_memory=False, "    \
    "bool? check_invariants=None"
#define FROM_PARTS (STS_OP_TAKES_LISTS | STS_OP_ANY_DEVICE | STS_OP_NO_METHOD)
#define COMPRESSED(name, indices, form, words)                                                     \
    STS_SPARSE_OP(name "(" indices ", Tensor values, int[]? size=None, *, " OPTIONS ") -> Tensor", \
                  make_compressed, OTHER, FROM_PARTS, .variant = (form), .caption = (words),       \
                  .grad = STS_GRADIENT("SparseCompressedTensorBackward0", values_grad, "result",   \
                                       .constants = "0 1"))
#define CONVERSION(text, function, form, words)                                                    \
    STS_SPARSE_OP(text " -> Tensor", function, SAME, STS_OP_NO_FUNCTION | STS_OP_COPIES,           \
                  .variant = (form), .grad = STS_GRADIENT(.choose = choose_convert_grad),          \
                  .caption = (words))
#define KEEPS_COORDINATES N_("%s keeps only the cells that are not 0, each with its coordinates.")

static const StsOp ops[] = {
    CONVERSION("to_sparse(Tensor input, int? sparse_dim=None, *, "
               "Layout{sparse_coo|sparse_csr|sparse_csc}? layout=None, int? dense_dim=None)",
               to_sparse, STS_FORM_COO, KEEPS_COORDINATES),
    CONVERSION("to_sparse_csr(Tensor input)", to_form, STS_FORM_CSR,
               N_("%s keeps the cells that are not 0 row by row, and where each row starts.")),
    CONVERSION("to_sparse_csc(Tensor input)", to_form, STS_FORM_CSC,
               N_("%s keeps the cells that are not 0 column by column, and where each column "
                  "starts.")),
    CONVERSION("to_sparse_coo(Tensor input)", to_form, STS_FORM_COO, KEEPS_COORDINATES),
    STS_SPARSE_OP("to_dense(Tensor input, Dtype? dtype=None, *, bool? masked_grad=None) -> Tensor",
                  to_dense, SAME, STS_OP_NO_FUNCTION | STS_OP_COPIES,
                  .grad = STS_GRADIENT(.choose = choose_to_dense_grad),
                  .caption = N_("%s writes out every cell, with 0 where there is no entry.")),
    STS_SPARSE_OP("coalesce(Tensor input) -> Tensor", coalesce, SAME,
                  STS_OP_NO_FUNCTION | STS_OP_COPIES, .grad = STS_GRADIENT(NULL, sts_grad_pass),
                  .caption = N_("%s sorts the entries, and adds up those that share a cell.")),
    STS_SPARSE_OP("sparse_mask(Tensor input, Tensor mask) -> Tensor", sparse_mask, SAME,
                  STS_OP_NO_FUNCTION,
                  .caption = N_("%s keeps the cells in which a sparse tensor has entries.")),
    STS_SPARSE_OP(
        "sparse_coo_tensor(Tensor indices, Tensor values, int[]? size=None, *, " OPTIONS
        ", bool? is_coalesced=None) -> Tensor",
        make_coo, OTHER, FROM_PARTS,
        .grad = STS_GRADIENT("SparseCooTensorWithDimsAndTensorsBackward0", values_grad, "result"),
        .caption = N_("%s puts each value at the coordinates in its column of the "
                      "indices.")),
    STS_SPARSE_OP("sparse_coo_tensor(int[] size, *, " OPTIONS ") -> Tensor", make_empty_coo, CREATE,
                  STS_OP_NO_PALETTE, .caption = N_("%s makes a sparse tensor without entries.")),
    COMPRESSED("sparse_csr_tensor", "Tensor crow_indices, Tensor col_indices", STS_FORM_CSR,
               N_("%s makes a matrix from its values, their columns and where each row starts.")),
    COMPRESSED("sparse_csc_tensor", "Tensor ccol_indices, Tensor row_indices", STS_FORM_CSC,
               N_("%s makes a matrix from its values, their rows and where each column starts.")),
};

const StsOpFamily sts_sparse_make_family = {N_("Sparse"), ops, G_N_ELEMENTS(ops)};
