/* A sparse tensor of any layout as a list of entries, which is what its ops compute with.
 *
 * All of it is done by dense ops, so it runs on every device, and gradients follow the values. As
 * with STS_DO(), the call holds every tensor, and after an error nothing more is done. */
#pragma once

#include "engine/ops/numeric/sts-numeric.h"
#include "engine/ops/sts-compound-call.h"
#include "engine/ops/sts-notation.h"

typedef struct {
    StsValue indices; /* int64, of shape (n_sparse, count) */
    StsValue values;  /* of shape (count, the other sizes…) */
    int rank, n_sparse;
    int64_t shape[STS_MAX_RANK];
    bool is_coalesced; /* in row-major order, and no two in one cell */
} StsEntries;

static inline int64_t sts_entries_count(const StsEntries *self) {
    return self->values.tensor != NULL ? self->values.tensor->shape[0] : 0;
}

/* For these, @sparse is a sparse tensor. */
static inline StsForm sts_sparse_get_form(const StsTensor *sparse) {
    return sts_tensor_get_compound(sparse)->encoding.form;
}
/* The values as they are stored, with a history if @sparse has one. */
StsValue sts_sparse_get_values(StsCall *call, StsTensor *sparse);
/* A tensor with the indices of @sparse and other @values, whose history it gets. */
StsTensor *sts_sparse_with_values(StsCall *call, StsTensor *sparse, StsValue values);
/* @sparse if no two of its entries share a cell and they are in its layout's order. */
StsTensor *sts_sparse_coalesce(StsCall *call, StsTensor *sparse);

/* In the order that they are stored in. */
StsEntries sts_entries_of(StsCall *call, StsTensor *sparse);
/* The cells of the first @n_sparse axes of @dense that hold anything but zeros. */
StsEntries sts_entries_find(StsCall *call, StsTensor *dense, int n_sparse);
/* No entries, for the shape of @model. */
StsEntries sts_entries_none(StsCall *call, const StsEntries *model);
/* CSR and CSC need a matrix with two sparse dims. */
StsTensor *sts_entries_build(StsCall *call, StsEntries self, StsForm form);
/* Adds them to the dense @target, which has their shape and dtype. Unrecorded calls only. */
StsTensor *sts_entries_add_into(StsCall *call, const StsEntries *self, StsTensor *target);

/* The index of each entry along sparse axis @dim. */
StsValue sts_entries_along(StsCall *call, const StsEntries *self, int dim);
/* The row-major position of each entry among the sparse axes, leaving out @skipped unless -1. */
StsValue sts_entries_keys(StsCall *call, const StsEntries *self, int skipped);
/* The entries at @positions, in that order. */
StsEntries sts_entries_take(StsCall *call, StsEntries self, StsValue positions);
StsEntries sts_entries_coalesce(StsCall *call, StsEntries self);
/* Axis i becomes what axis @order[i] was; sparse axes must stay among themselves. */
StsEntries sts_entries_permute(StsCall *call, StsEntries self, const int64_t *order);
/* What @source, dense or sparse and of their shape, holds in the cell of each entry. */
StsValue sts_entries_sample(StsCall *call, const StsEntries *self, StsTensor *source);

/* Numbers the distinct @keys from 0 in rising order. Returns: the number of each key.
 * @firsts: (out): for each number, the position of a key that has it. */
StsValue sts_keys_group(StsCall *call, StsValue keys, StsValue *firsts);
/* Every pair of positions at which @a and @b are equal, ordered by that in @a. */
void sts_keys_join(StsCall *call, StsValue a, StsValue b, StsValue *in_a, StsValue *in_b);
/* @count rows like those of @values, each the sum of those that @rows sends to it. */
StsValue sts_rows_sum(StsCall *call, StsValue values, StsValue rows, int64_t count);
/* The positions at which the vector @mask is true. */
static inline StsValue sts_mask_positions(StsCall *call, StsValue mask) {
    return OP("flatten", OP("nonzero", mask));
}

/* Each fails, saying what would do, unless @tensor is of that kind. */
gboolean sts_need_sparse(StsCall *call, const StsTensor *tensor, StsErrorCode code);
gboolean sts_need_form(StsCall *call, const StsTensor *tensor, StsForm form);
gboolean sts_need_dense(StsCall *call, const StsTensor *tensor);

/* A row of one of these families. */
#define STS_SPARSE_OP(text, function, kind, more_flags, ...)                                       \
    {                                                                                              \
        text, .compose = (function), .explain = STS_EXPLAIN_##kind,                                \
              .flags = STS_OP_TAKES_COMPOUNDS | (more_flags), __VA_ARGS__                          \
    }
/* For torch.sparse and for other ops. */
#define STS_OP_HIDDEN (STS_OP_NO_FUNCTION | STS_OP_NO_METHOD | STS_OP_NO_PALETTE)

extern const StsCompoundForm sts_sparse_update_forms[];
extern const StsOpFamily sts_sparse_make_family, sts_sparse_parts_family,
    sts_sparse_arithmetic_family, sts_sparse_product_family, sts_sparse_update_family;
