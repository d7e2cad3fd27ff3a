/* The parts of a sparse tensor as dense tensors, and the two ops by which every gradient passes
 * between a sparse tensor and its values. */
#include "engine/ops/sparse/sts-entries.h"

/* The variant of a row that gives a part. */
#define PART(form, part) ((form) << 4 | (part))
#define AS_STORED 0x100

static gboolean return_part(StsCall *call, int part) {
    const StsCompound *compound = sts_tensor_get_compound(ARG(0).tensor);
    if (compound->encoding.form == STS_FORM_COO && !compound->encoding.is_coalesced &&
        !(call->op->variant & AS_STORED))
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("%s() needs a coalesced tensor, since entries of this one may share "
                               "a cell; call coalesce() first, or _%s() for them as they are"),
                             call->entry->name, call->entry->name);
    return sts_call_return(call, sts_call_share_part(call, compound->parts[part]));
}

static gboolean get_indices(StsCall *call) {
    return sts_need_form(call, ARG(0).tensor, call->op->variant >> 4 & 15) &&
           return_part(call, call->op->variant & 15);
}

static gboolean get_values(StsCall *call) {
    return sts_need_sparse(call, ARG(0).tensor, STS_ERROR_INVALID) &&
           return_part(call, STS_PART_STORED);
}

/* Entries that share a cell each got the whole of its gradient, so the cell gets their mean. */
static StsTensor *values_grad(StsCall *call, int param, StsTensor *grad) {
    StsTensor *input = sts_call_share_part(call, ARG(0).tensor);
    if (input == NULL || sts_tensor_get_compound(input)->encoding.is_coalesced ||
        !sts_tensor_has_values(grad))
        return sts_sparse_with_values(call, input, GRAD);
    const StsEntries entries = sts_entries_of(call, input);
    StsTensor *ones = sts_sparse_with_values(call, input, OP("ones_like", GRAD));
    const StsValue shares = OVER(GRAD, sts_entries_sample(call, &entries, ones));
    return sts_sparse_coalesce(call, sts_sparse_with_values(call, input, shares));
}

static gboolean with_values(StsCall *call) {
    if (!sts_need_sparse(call, ARG(0).tensor, STS_ERROR_INVALID) ||
        !sts_need_dense(call, ARG(1).tensor))
        return FALSE;
    const StsTensor *stored = sts_tensor_get_stored(ARG(0).tensor), *values = ARG(1).tensor;
    if (!sts_tensor_same_shape(stored, values))
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("%s() needs two tensors of one shape, but got %s and %s"),
                             call->entry->name, sts_sizes_text(stored->rank, stored->shape).text,
                             sts_sizes_text(values->rank, values->shape).text);
    return sts_call_return(call, sts_sparse_with_values(call, ARG(0).tensor, ARG(1)));
}

static StsTensor *with_values_grad(StsCall *call, int param, StsTensor *grad) {
    const StsEntries entries = sts_entries_of(call, ARG(0).tensor);
    return sts_entries_sample(call, &entries, grad).tensor;
}

#define INDICES(name, choice, more_flags, words)                                                   \
    STS_SPARSE_OP(name "(Tensor input) -> Tensor", get_indices, OTHER,                             \
                  STS_OP_NO_FUNCTION | STS_OP_NO_GRAD | (more_flags), .variant = (choice),         \
                  .caption = (words))
#define COORDINATES N_("%s gives the coordinates of the entries, a column for each.")
#define VALUES N_("%s gives the values that a sparse tensor stores, one for each entry.")

static const StsOp ops[] = {
    STS_SPARSE_OP("values(Tensor input) -> Tensor", get_values, OTHER, STS_OP_NO_FUNCTION,
                  .grad = STS_GRADIENT(NULL, values_grad, "input"), .caption = VALUES),
    STS_SPARSE_OP("_values(Tensor input) -> Tensor", get_values, OTHER,
                  STS_OP_NO_FUNCTION | STS_OP_NO_GRAD | STS_OP_NO_PALETTE, .variant = AS_STORED,
                  .caption = VALUES),
    INDICES("indices", PART(STS_FORM_COO, STS_PART_INDICES), 0, COORDINATES),
    INDICES("_indices", PART(STS_FORM_COO, STS_PART_INDICES) | AS_STORED, STS_OP_NO_PALETTE,
            COORDINATES),
    INDICES("crow_indices", PART(STS_FORM_CSR, STS_PART_STARTS), 0,
            N_("%s gives the entry at which each row starts, and then their count.")),
    INDICES("col_indices", PART(STS_FORM_CSR, STS_PART_PLACES), 0,
            N_("%s gives the column of each entry.")),
    INDICES("ccol_indices", PART(STS_FORM_CSC, STS_PART_STARTS), 0,
            N_("%s gives the entry at which each column starts, and then their count.")),
    INDICES("row_indices", PART(STS_FORM_CSC, STS_PART_PLACES), 0,
            N_("%s gives the row of each entry.")),
    STS_SPARSE_OP("sparse_values(Tensor input) -> Tensor", get_values, OTHER, STS_OP_HIDDEN,
                  .variant = AS_STORED,
                  .grad = STS_GRADIENT("ValuesBackward0", values_grad, "input"), .caption = VALUES),
    STS_SPARSE_OP("sparse_with_values(Tensor input, Tensor values) -> Tensor", with_values, SAME,
                  STS_OP_HIDDEN,
                  .grad = STS_GRADIENT(NULL, with_values_grad, "input", .constants = "input"),
                  .caption = N_("%s gives the entries of a sparse tensor other values.")),
};

const StsOpFamily sts_sparse_parts_family = {N_("Sparse"), ops, G_N_ELEMENTS(ops)};
