#include "engine/ops/sparse/sts-entries.h"

#include <string.h>

#define ZERO STS_INT(0)
#define ONE STS_INT(1)

gboolean sts_need_sparse(StsCall *call, const StsTensor *tensor, StsErrorCode code) {
    return sts_tensor_is_sparse(tensor) ||
           sts_call_fail(call, code, _("%s() needs a sparse tensor; call to_sparse() on it first"),
                         call->entry->name);
}

gboolean sts_need_form(StsCall *call, const StsTensor *tensor, StsForm form) {
    const bool is_sparse = sts_tensor_is_sparse(tensor);
    return (is_sparse && sts_sparse_get_form(tensor) == form) ||
           sts_call_fail(call, STS_ERROR_INVALID,
                         _("%s() needs the layout %s, not %s; call to_%s() on the tensor first"),
                         call->entry->name, sts_form_name(form),
                         is_sparse ? sts_form_name(sts_sparse_get_form(tensor)) : "strided",
                         sts_form_name(form));
}

gboolean sts_need_dense(StsCall *call, const StsTensor *tensor) {
    return sts_tensor_check_dense(tensor, call->entry->name, STS_ERROR_NOT_IMPLEMENTED,
                                  &call->error);
}

static bool is_tracked(const StsTensor *tensor) {
    return tensor != NULL && tensor->requires_grad && sts_grad_get_enabled();
}

StsValue sts_sparse_get_values(StsCall *call, StsTensor *sparse) {
    if (is_tracked(sparse))
        return OP("sparse_values", STS_TENSOR(sparse));
    return STS_TENSOR(call->error == NULL ? sts_tensor_get_stored(sparse) : NULL);
}

StsTensor *sts_sparse_with_values(StsCall *call, StsTensor *sparse, StsValue values) {
    if (call->error != NULL)
        return NULL;
    StsCompound compound = *sts_tensor_get_compound(sparse);
    compound.parts[STS_PART_STORED] = values.tensor;
    StsTensor *result = sts_call_new_compound(call, &compound, sparse->rank, sparse->shape);
    return is_tracked(values.tensor)
               ? STS_DO(call, "sparse_with_values", STS_TENSOR(result), values)
               : result;
}

StsTensor *sts_sparse_coalesce(StsCall *call, StsTensor *sparse) {
    if (call->error != NULL || sts_tensor_get_compound(sparse)->encoding.is_coalesced)
        return sparse;
    return sts_entries_build(call, sts_entries_coalesce(call, sts_entries_of(call, sparse)),
                             sts_sparse_get_form(sparse));
}

static StsEntries shaped_like(const StsTensor *tensor, int n_sparse) {
    StsEntries self = {STS_TENSOR(NULL), STS_TENSOR(NULL), tensor->rank, n_sparse};
    memcpy(self.shape, tensor->shape, (size_t)tensor->rank * sizeof *self.shape);
    return self;
}

StsEntries sts_entries_of(StsCall *call, StsTensor *sparse) {
    if (call->error != NULL)
        return (StsEntries){STS_TENSOR(NULL), STS_TENSOR(NULL)};
    const StsCompound *compound = sts_tensor_get_compound(sparse);
    const StsForm form = compound->encoding.form;
    const StsTensor *stored = compound->parts[STS_PART_STORED];
    StsEntries self = shaped_like(sparse, sparse->rank - stored->rank + 1);
    self.values = sts_sparse_get_values(call, sparse);
    self.is_coalesced = compound->encoding.is_coalesced && form != STS_FORM_CSC;
    self.indices = STS_TENSOR(compound->parts[STS_PART_INDICES]);
    if (form == STS_FORM_COO)
        return self;
    /* An entry lies in the last line that starts at or before it. */
    const StsValue starts = OP("long", STS_TENSOR(compound->parts[STS_PART_STARTS]));
    const StsValue lines = MINUS(OP("searchsorted", starts, OP("arange", STS_INT(stored->shape[0])),
                                    STS_FLAG(false), STS_FLAG(true)),
                                 ONE);
    StsTensor *axes[2];
    axes[form == STS_FORM_CSC] = lines.tensor;
    axes[form == STS_FORM_CSR] = STS_DO(call, "long", STS_TENSOR(compound->parts[STS_PART_PLACES]));
    self.indices = OP("stack", STS_TENSORS(2, axes));
    return self;
}

StsEntries sts_entries_find(StsCall *call, StsTensor *dense, int n_sparse) {
    StsEntries self = shaped_like(dense, n_sparse);
    StsValue is_kept = OP("ne", STS_TENSOR(dense), ZERO);
    if (n_sparse < dense->rank)
        is_kept = OP("any", OP("flatten", is_kept, STS_INT(n_sparse)), STS_INT(-1));
    const StsValue cells = OP("nonzero", is_kept);
    self.indices = OP("clone", OP("t", cells), STS_FORMAT(STS_FORMAT_CONTIGUOUS));
    self.is_coalesced = true;
    if (call->error == NULL)
        self.values = OP("clone", sts_entries_sample(call, &self, dense));
    return self;
}

StsEntries sts_entries_none(StsCall *call, const StsEntries *model) {
    StsEntries self = *model;
    int64_t shape[STS_MAX_RANK + 1] = {0};
    const int n_dense = self.rank - self.n_sparse;
    memcpy(shape + 1, self.shape + self.n_sparse, (size_t)n_dense * sizeof *shape);
    self.indices = OP("new_zeros", model->indices, STS_SIZES(self.n_sparse, 0));
    self.values = OP("new_zeros", model->values, STS_INTS(n_dense + 1, shape));
    self.is_coalesced = true;
    return self;
}

static StsTensor *assemble(StsCall *call, const StsEntries *self, StsCompound compound) {
    compound.parts[STS_PART_STORED] = self->values.tensor;
    StsTensor *result = sts_call_new_compound(call, &compound, self->rank, self->shape);
    return is_tracked(self->values.tensor) ? sts_sparse_with_values(call, result, self->values)
                                           : result;
}

StsTensor *sts_entries_build(StsCall *call, StsEntries self, StsForm form) {
    if (call->error != NULL)
        return NULL;
    if (form == STS_FORM_COO)
        return assemble(call, &self,
                        (StsCompound){{form, self.is_coalesced || sts_entries_count(&self) < 2},
                                      {[STS_PART_INDICES] = self.indices.tensor}});
    if (self.rank != 2 || self.n_sparse != 2) {
        sts_call_fail(call, self.rank < 2 ? STS_ERROR_DIM : STS_ERROR_NOT_IMPLEMENTED,
                      _("%s holds a matrix of numbers here, not the shape %s with %d sparse dims; "
                        "use sparse_coo"),
                      sts_form_name(form), sts_sizes_text(self.rank, self.shape).text,
                      self.n_sparse);
        return NULL;
    }
    StsEntries lined = sts_entries_coalesce(
        call, form == STS_FORM_CSC ? sts_entries_permute(call, self, (int64_t[]){1, 0}) : self);
    const StsValue lines = OP("arange", STS_INT(MIN(lined.shape[0], INT64_MAX - 1) + 1));
    self.values = lined.values;
    StsCompound compound = {{form, true}};
    compound.parts[STS_PART_STARTS] =
        STS_DO(call, "searchsorted", sts_entries_along(call, &lined, 0), lines);
    /* As in PyTorch, they stay the second row of the coordinates, and so have an offset. */
    compound.parts[STS_PART_PLACES] =
        STS_DO(call, "contiguous", sts_entries_along(call, &lined, 1));
    return assemble(call, &self, compound);
}

StsValue sts_entries_along(StsCall *call, const StsEntries *self, int dim) {
    return OP("select", self->indices, ZERO, STS_INT(dim));
}

/* The key of an index beyond its axis could be that of another cell, so each is looked up. */
static void check_ranges(StsCall *call, const StsEntries *self) {
    for (int dim = 0; dim < self->n_sparse; dim++) {
        const StsValue axis =
            OP("expand", OP("new_zeros", self->indices, STS_SIZES(1), STS_DTYPE(STS_BOOL)),
               STS_SIZES(self->shape[dim]));
        sts_call_drop(call,
                      STS_DO(call, "index_select", axis, ZERO, sts_entries_along(call, self, dim)));
    }
}

StsValue sts_entries_keys(StsCall *call, const StsEntries *self, int skipped) {
    const int64_t count = self->indices.tensor != NULL ? self->indices.tensor->shape[1] : 0;
    const StsValue keys = OP("new_zeros", self->indices, STS_SIZES(count));
    for (int dim = 0; dim < self->n_sparse; dim++)
        if (dim != skipped)
            STS_DO(call, "add_", OP("mul_", keys, STS_INT(self->shape[dim])),
                   sts_entries_along(call, self, dim));
    return keys;
}

StsTensor *sts_entries_add_into(StsCall *call, const StsEntries *self, StsTensor *target) {
    check_ranges(call, self);
    if (call->error != NULL || sts_entries_count(self) == 0 || target->numel == 0)
        return call->error == NULL ? target : NULL;
    StsTensor *rows[STS_MAX_RANK];
    for (int dim = 0; dim < self->n_sparse; dim++)
        rows[dim] = sts_entries_along(call, self, dim).tensor;
    if (self->n_sparse == 0)
        return STS_DO(call, "add_", STS_TENSOR(target),
                      OP("sum", self->values, ZERO, STS_NONE, STS_DTYPE(target->dtype)));
    return STS_DO(call, "index_put_", STS_TENSOR(target), STS_TENSORS(self->n_sparse, rows),
                  self->values, STS_FLAG(true));
}

StsEntries sts_entries_take(StsCall *call, StsEntries self, StsValue positions) {
    self.indices = OP("index_select", self.indices, ONE, positions);
    self.values = OP("index_select", self.values, ZERO, positions);
    return self;
}

StsValue sts_keys_group(StsCall *call, StsValue keys, StsValue *firsts) {
    const StsValue order = OP("argsort", keys), sorted = OP("index_select", keys, ZERO, order);
    const StsValue changes = OP("ne", sorted, OP("roll", sorted, ONE, ZERO));
    if (call->error == NULL && keys.tensor->numel > 0)
        STS_DO(call, "fill_", OP("select", changes, ZERO, ZERO), STS_FLAG(true));
    *firsts = OP("index_select", order, ZERO, sts_mask_positions(call, changes));
    const StsValue groups = MINUS(OP("cumsum", changes, ZERO), ONE);
    return OP("scatter", groups, ZERO, order, groups);
}

void sts_keys_join(StsCall *call, StsValue a, StsValue b, StsValue *in_a, StsValue *in_b) {
    const StsValue order = OP("argsort", b), sorted = OP("index_select", b, ZERO, order);
    const StsValue first = OP("searchsorted", sorted, a);
    const StsValue end = OP("searchsorted", sorted, a, STS_FLAG(false), STS_FLAG(true));
    const StsValue counts = MINUS(end, first);
    *in_a = OP("repeat_interleave", counts);
    /* The pairs of one key of @a end at the running count, and their partners at `end`. */
    const StsValue shifts = OP("index_select", MINUS(end, OP("cumsum", counts, ZERO)), ZERO, *in_a);
    const StsValue pairs = OP("arange", STS_INT(call->error == NULL ? in_a->tensor->numel : 0));
    *in_b = OP("index_select", order, ZERO, PLUS(pairs, shifts));
}

StsValue sts_rows_sum(StsCall *call, StsValue values, StsValue rows, int64_t count) {
    if (call->error != NULL)
        return STS_TENSOR(NULL);
    StsLayout layout;
    sts_tensor_get_layout(values.tensor, &layout);
    layout.shape[0] = count;
    return OP("index_add", OP("new_zeros", values, STS_INTS(layout.rank, layout.shape)), ZERO, rows,
              values);
}

StsEntries sts_entries_coalesce(StsCall *call, StsEntries self) {
    if (!self.is_coalesced && sts_entries_count(&self) > 1) {
        StsValue firsts;
        const StsValue groups = sts_keys_group(call, sts_entries_keys(call, &self, -1), &firsts);
        self.indices = OP("index_select", self.indices, ONE, firsts);
        self.values =
            sts_rows_sum(call, self.values, groups, call->error == NULL ? firsts.tensor->numel : 0);
    }
    self.is_coalesced = true;
    return self;
}

StsEntries sts_entries_permute(StsCall *call, StsEntries self, const int64_t *order) {
    StsEntries moved = self;
    StsTensor *rows[STS_MAX_RANK];
    int64_t value_order[STS_MAX_RANK + 1] = {0};
    for (int dim = 0; dim < self.rank; dim++) {
        if ((dim < self.n_sparse) != (order[dim] < self.n_sparse))
            sts_call_fail(call, STS_ERROR_INVALID,
                          _("%s() cannot swap a sparse dim with a dense one; the first %d are "
                            "sparse"),
                          call->entry->name, self.n_sparse);
        moved.shape[dim] = self.shape[order[dim]];
        if (dim < self.n_sparse) {
            rows[dim] = sts_entries_along(call, &self, (int)order[dim]).tensor;
            moved.is_coalesced &= order[dim] == dim;
        } else {
            value_order[dim - self.n_sparse + 1] = order[dim] - self.n_sparse + 1;
        }
    }
    if (self.n_sparse > 0)
        moved.indices = OP("stack", STS_TENSORS(self.n_sparse, rows));
    moved.values = OP("permute", self.values, STS_INTS(self.rank - self.n_sparse + 1, value_order));
    return moved;
}

StsValue sts_entries_sample(StsCall *call, const StsEntries *self, StsTensor *source) {
    if (call->error != NULL)
        return STS_TENSOR(NULL);
    const int64_t count = self->indices.tensor->shape[1];
    if (sts_tensor_is_sparse(source)) {
        const StsEntries other = sts_entries_of(call, source);
        if (other.n_sparse != self->n_sparse ||
            !sts_tensor_has_values(sts_tensor_get_stored(source)))
            return sts_entries_sample(call, self, STS_DO(call, "to_dense", STS_TENSOR(source)));
        StsValue own, found;
        sts_keys_join(call, sts_entries_keys(call, self, -1), sts_entries_keys(call, &other, -1),
                      &own, &found);
        return sts_rows_sum(call, OP("index_select", other.values, ZERO, found), own, count);
    }
    if (self->n_sparse == 0)
        return OP("index_select", OP("unsqueeze", STS_TENSOR(source), ZERO), ZERO,
                  OP("new_zeros", self->indices, STS_SIZES(count)));
    StsIndexItem items[STS_MAX_RANK];
    for (int dim = 0; dim < self->n_sparse; dim++)
        items[dim] = (StsIndexItem){STS_INDEX_TENSOR, .step = 1,
                                    .tensor = sts_entries_along(call, self, dim).tensor};
    return OP("getitem", STS_TENSOR(source), STS_INDEX(self->n_sparse, items));
}
