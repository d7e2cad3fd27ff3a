/* The forms of the ops that copy, reorder, pick from and join sparse tensors. Without strides, each
 * of them has to rewrite the indices. */
#include <string.h>

#include "engine/ops/sparse/sts-entries.h"

#define ZERO STS_INT(0)
#define ONE STS_INT(1)

static gboolean need_sparse_input(StsCall *call) {
    return sts_tensor_is_sparse(ARG(0).tensor) || sts_call_refuse_compound(call);
}

static StsTensor *get_stored(StsCall *call, StsTensor *tensor) {
    return sts_tensor_get_stored(tensor);
}

static gboolean convert(StsCall *call) {
    const StsValue *format = sts_call_find_arg(call, "memory_format");
    if (!sts_tensor_is_sparse(ARG(0).tensor))
        return sts_call_return(call, sts_call_rerun(call, get_stored, NULL));
    if (format != NULL && format->kind == STS_VALUE_FORMAT && format->format != STS_FORMAT_PRESERVE)
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("a sparse tensor has no strides, and so no memory format"));
    return sts_call_return(call,
                           sts_call_convert_parts(call, sts_call_rerun(call, get_stored, NULL)));
}

static StsTensor *emptied(StsCall *call, StsTensor *sparse) {
    const StsEntries entries = sts_entries_of(call, sparse);
    return sts_entries_build(call, sts_entries_none(call, &entries), sts_sparse_get_form(sparse));
}

static gboolean zeros_like(StsCall *call) {
    const StsValue *layout = sts_call_find_arg(call, "layout");
    const StsTensor *input = ARG(0).tensor;
    const StsValue dtype = STS_DTYPE(sts_call_get_dtype(call, input->dtype));
    if (!sts_value_is_none(layout))
        return STS_RETURN(call, "zeros", STS_INTS(input->rank, input->shape), dtype);
    const StsDevice device = call->device;
    call->device = sts_tensor_get_device(input);
    return STS_RETURN(call, "to", STS_TENSOR(emptied(call, ARG(0).tensor)), STS_DEVICE(device),
                      dtype);
}

static gboolean overwrite(StsCall *call, StsTensor *source) {
    return source != NULL && sts_call_write_compound(call, ARG(0).tensor, source) &&
           sts_call_return(call, ARG(0).tensor);
}

static gboolean zero(StsCall *call) { return overwrite(call, emptied(call, ARG(0).tensor)); }

static gboolean copy(StsCall *call) {
    const StsTensor *target = ARG(0).tensor;
    if (!sts_tensor_is_sparse(target) || ARG(1).kind != STS_VALUE_TENSOR ||
        !sts_tensor_is_sparse(ARG(1).tensor) || !sts_tensor_same_shape(target, ARG(1).tensor))
        return sts_call_fail(call, STS_ERROR_INVALID,
                             _("copy_() copies a sparse tensor only into another of its shape; "
                               "call to_dense() or to_sparse() first"));
    return overwrite(call, STS_DO(call, "to", ARG(1), STS_DEVICE(sts_tensor_get_device(target)),
                                  STS_DTYPE(target->dtype), STS_NONE, STS_FLAG(true)));
}

/* The dense op is run on a tensor whose strides number its axes, and so tells their new order. */
static gboolean find_order(StsCall *call, int64_t *order) {
    StsLayout layout = {.rank = ARG(0).tensor->rank};
    for (int dim = 0; dim < layout.rank; dim++) {
        layout.shape[dim] = 2;
        layout.strides[dim] = dim;
    }
    StsTensor *axes =
        sts_call_hold(call, sts_tensor_new_strided(&layout, STS_BOOL, STS_META, &call->error));
    const StsTensor *moved = sts_call_rerun_on(call, axes, NULL);
    if (moved != NULL)
        memcpy(order, moved->strides, (size_t)moved->rank * sizeof *order);
    return moved != NULL;
}

static gboolean permute(StsCall *call) {
    StsTensor *input = ARG(0).tensor;
    int64_t order[STS_MAX_RANK] = {0};
    if (sts_call_check_as_dense(call) == NULL || !find_order(call, order))
        return FALSE;
    StsCompound compound = *sts_tensor_get_compound(input);
    if (compound.encoding.form == STS_FORM_COO) {
        StsEntries moved = sts_entries_permute(call, sts_entries_of(call, input), order);
        moved.values = OP("clone", moved.values, STS_FORMAT(STS_FORMAT_CONTIGUOUS));
        return sts_call_return(call, sts_entries_build(call, moved, STS_FORM_COO));
    }
    /* The rows of a CSR matrix are the columns of its transpose, so no part changes. */
    if (order[0] == 1)
        compound.encoding.form =
            compound.encoding.form == STS_FORM_CSR ? STS_FORM_CSC : STS_FORM_CSR;
    const int64_t shape[] = {input->shape[order[0]], input->shape[order[1]]};
    return sts_call_return(call, sts_call_new_compound(call, &compound, 2, shape));
}

/* Gives sparse axis @dim the indices @row, after making room for it if @is_new; a @row of None
 * takes the axis out. The shape is left to the caller. */
static void replace_axis(StsCall *call, StsEntries *self, int dim, StsValue row, bool is_new) {
    StsTensor *rows[STS_MAX_RANK + 1];
    int count = 0;
    for (int each = 0; each <= self->n_sparse; each++) {
        if (each == dim && !sts_value_is_none(&row))
            rows[count++] = row.tensor;
        if (each < self->n_sparse && (each != dim || is_new))
            rows[count++] = sts_entries_along(call, self, each).tensor;
    }
    self->indices = OP("stack", STS_TENSORS(count, rows));
    self->n_sparse = count;
}

static void take_shape(StsEntries *self, const StsTensor *model) {
    self->rank = model->rank;
    memcpy(self->shape, model->shape, (size_t)model->rank * sizeof *self->shape);
}

/* PyTorch calls none of these results coalesced, so a script must coalesce() them there too. */
static gboolean return_entries(StsCall *call, StsEntries entries, const StsTensor *model) {
    entries.is_coalesced = false;
    take_shape(&entries, model);
    return sts_call_return(call, sts_entries_build(call, entries, STS_FORM_COO));
}

static gboolean unsqueeze(StsCall *call) {
    const StsTensor *result = sts_call_check_as_dense(call);
    int dim;
    if (result == NULL || !sts_need_form(call, ARG(0).tensor, STS_FORM_COO) ||
        !sts_wrap_dim(ARG(1).scalar.integer, result->rank, &dim, &call->error))
        return FALSE;
    StsEntries entries = sts_entries_of(call, ARG(0).tensor);
    if (dim > entries.n_sparse)
        entries.values = OP("unsqueeze", entries.values, STS_INT(dim - entries.n_sparse + 1));
    else
        replace_axis(call, &entries, dim,
                     OP("new_zeros", entries.indices, STS_SIZES(sts_entries_count(&entries))),
                     true);
    return return_entries(call, entries, result);
}

static gboolean select_one(StsCall *call) {
    const StsTensor *result = sts_call_check_as_dense(call), *input = ARG(0).tensor;
    int dim;
    if (result == NULL || !sts_call_get_dim(call, &dim))
        return FALSE;
    StsEntries entries = sts_entries_of(call, ARG(0).tensor);
    const int64_t given = ARG(2).scalar.integer,
                  index = given + (given < 0 ? input->shape[dim] : 0);
    if (dim >= entries.n_sparse) {
        entries.values =
            OP("select", entries.values, STS_INT(dim - entries.n_sparse + 1), STS_INT(index));
        return return_entries(call, entries, result);
    }
    const StsValue is_there = OP("eq", sts_entries_along(call, &entries, dim), STS_INT(index));
    entries = sts_entries_take(call, entries, sts_mask_positions(call, is_there));
    if (entries.n_sparse == 1)
        return STS_RETURN(call, "sum", entries.values, ZERO, STS_NONE, STS_DTYPE(input->dtype));
    replace_axis(call, &entries, dim, STS_NONE, false);
    if (sts_sparse_get_form(input) == STS_FORM_COO)
        return return_entries(call, entries, result);
    take_shape(&entries, result);
    return sts_call_return(
        call, sts_entries_build(call, sts_entries_coalesce(call, entries), STS_FORM_COO));
}

/* As in PyTorch, a subscript can hold only ints, None, whole slices and an ellipsis. */
static gboolean get_item(StsCall *call) {
    if (!need_sparse_input(call))
        return FALSE;
    const StsIndexItem *items = ARG(1).index, *end = items + ARG(1).count;
    int n_named = 0;
    for (const StsIndexItem *item = items; item < end; item++) {
        const bool is_whole =
            item->kind == STS_INDEX_SLICE && !item->has_start && !item->has_stop && item->step == 1;
        n_named += item->kind == STS_INDEX_INT || is_whole;
        if (item->kind > STS_INDEX_ELLIPSIS || (item->kind == STS_INDEX_SLICE && !is_whole))
            return sts_call_fail(call, STS_ERROR_NOT_IMPLEMENTED,
                                 _("a sparse tensor has no strides to slice by; use ints, "
                                   "index_select(), or to_dense() first"));
    }
    if (sts_call_check_as_dense(call) == NULL)
        return FALSE;
    StsValue part = ARG(0);
    int64_t dim = 0;
    for (const StsIndexItem *item = items; item < end; item++) {
        if (item->kind == STS_INDEX_INT)
            part = OP("select", part, STS_INT(dim), STS_INT(item->start));
        else if (item->kind == STS_INDEX_NEW_AXIS)
            part = OP("unsqueeze", part, STS_INT(dim++));
        else
            dim += item->kind == STS_INDEX_SLICE ? 1 : ARG(0).tensor->rank - n_named;
    }
    return sts_call_return(call, part.tensor);
}

static gboolean refuse_writing(StsCall *call) {
    return sts_tensor_check_dense(sts_call_find_compound(call), NULL, STS_ERROR_TYPE, &call->error);
}

static gboolean unbind(StsCall *call) {
    int dim;
    if (!sts_wrap_dim(ARG(1).scalar.integer, ARG(0).tensor->rank, &dim, &call->error) ||
        (ARG(0).tensor->rank == 0 && !sts_call_refuse_compound(call)))
        return FALSE;
    for (int64_t i = 0; i < ARG(0).tensor->shape[dim] && call->error == NULL; i++)
        STS_RETURN(call, "select", ARG(0), STS_INT(dim), STS_INT(i));
    return call->error == NULL;
}

static gboolean index_select(StsCall *call) {
    const StsTensor *input = ARG(0).tensor;
    const StsTensor *result = need_sparse_input(call) && sts_need_dense(call, ARG(2).tensor)
                                  ? sts_call_check_as_dense(call)
                                  : NULL;
    int dim;
    if (result == NULL || !sts_call_get_dim(call, &dim) ||
        (input->rank == 0 && !sts_call_refuse_compound(call)))
        return FALSE;
    StsEntries entries = sts_entries_of(call, ARG(0).tensor);
    if (dim >= entries.n_sparse) {
        entries.values =
            OP("index_select", entries.values, STS_INT(dim - entries.n_sparse + 1), ARG(2));
        return return_entries(call, entries, result);
    }
    const StsValue wanted = OP("flatten", OP("long", ARG(2)));
    /* Looking the indices up in a stand-in for the axis refuses those that are out of range. */
    STS_DO(call, "index_select",
           OP("expand", OP("new_zeros", wanted, STS_SIZES(1)), STS_SIZES(input->shape[dim])), ZERO,
           wanted);
    StsValue places, found;
    sts_keys_join(call, wanted, sts_entries_along(call, &entries, dim), &places, &found);
    entries = sts_entries_take(call, entries, found);
    replace_axis(call, &entries, dim, places, false);
    return return_entries(call, entries, result);
}

static gboolean cat(StsCall *call) {
    const StsValue list = ARG(0);
    const StsTensor *result = sts_call_check_as_dense(call);
    int dim;
    if (result == NULL || !sts_wrap_dim(ARG(1).scalar.integer, result->rank, &dim, &call->error))
        return FALSE;
    StsTensor **indices = sts_call_alloc(call, 2 * (size_t)list.count * sizeof(void *));
    StsTensor **values = indices + list.count;
    StsEntries entries = {0};
    int64_t start = 0;
    for (int i = 0; i < list.count; i++) {
        if (!sts_need_form(call, list.tensors[i], STS_FORM_COO))
            return FALSE;
        entries = sts_entries_of(call, list.tensors[i]);
        if (dim >= entries.n_sparse || entries.rank != result->rank)
            return sts_call_refuse_compound(call);
        replace_axis(call, &entries, dim,
                     PLUS(sts_entries_along(call, &entries, dim), STS_INT(start)), false);
        start += entries.shape[dim];
        indices[i] = entries.indices.tensor;
        values[i] = entries.values.tensor;
    }
    entries.indices = OP("cat", STS_TENSORS(list.count, indices), ONE);
    entries.values = OP("cat", STS_TENSORS(list.count, values));
    return return_entries(call, entries, result);
}

static gboolean stack(StsCall *call) {
    const StsValue list = ARG(0);
    if (sts_call_check_as_dense(call) == NULL)
        return FALSE;
    StsTensor **widened = sts_call_alloc(call, (size_t)list.count * sizeof(void *));
    for (int i = 0; i < list.count; i++)
        widened[i] = STS_DO(call, "unsqueeze", STS_TENSOR(list.tensors[i]), ARG(1));
    return STS_RETURN(call, "cat", STS_TENSORS(list.count, widened), ARG(1));
}

static gboolean pile(StsCall *call) {
    if (sts_call_check_as_dense(call) == NULL)
        return FALSE;
    const bool are_vectors = ARG(0).tensors[0]->rank == 1;
    if (sts_call_is_named(call, "hstack"))
        return STS_RETURN(call, "cat", ARG(0), STS_INT(!are_vectors));
    return STS_RETURN(call, are_vectors ? "stack" : "cat", ARG(0), ZERO);
}

static gboolean narrow_copy(StsCall *call) {
    int dim;
    if (sts_call_check_as_dense(call) == NULL || !sts_call_get_dim(call, &dim))
        return FALSE;
    const StsValue all = OP("arange", STS_INT(ARG(0).tensor->shape[dim]));
    return STS_RETURN(call, "index_select", ARG(0), ARG(1),
                      OP("narrow", all, ZERO, ARG(2), ARG(3)));
}

const StsCompoundForm sts_sparse_shape_forms[] = {
    {"detach data as_tensor H mH adjoint", NULL},
    {STS_CONVERSIONS, convert, .keeps_gradient = true},
    {"zeros_like empty_like", zeros_like, .keeps_gradient = true},
    {"zero_", zero, .keeps_gradient = true},
    {"copy_", copy, .keeps_gradient = true},
    {"t T mT transpose swapaxes permute", permute, .keeps_gradient = true},
    {"unsqueeze", unsqueeze},
    {"select", select_one},
    {"getitem", get_item},
    {"setitem", refuse_writing},
    {"unbind", unbind},
    {"index_select", index_select},
    {"cat", cat},
    {"stack", stack},
    {"hstack vstack", pile},
    {"narrow_copy", narrow_copy},
    {NULL},
};
