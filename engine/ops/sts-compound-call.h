/* Calls on sparse and quantized tensors.
 *
 * A row with STS_OP_TAKES_COMPOUNDS is given them as they are. Any other row is declared for dense
 * tensors, and runs on these only through a form, which keeps its signature and stands in for its
 * functions. Without a form the call is refused. */
#pragma once

#include "engine/ops/sts-call.h"
#include "engine/tensor/sts-compound.h"

typedef struct {
    const char *names; /* of rows, between spaces */
    /* As a row's `compose`. NULL leaves the row as it is: one that only shares a storage, or is
     * composed of ops that have forms. */
    gboolean (*compose)(StsCall *call);
    /* The row's own gradient holds for it. Otherwise the ops that it is made of are recorded. */
    bool keeps_gradient;
} StsCompoundForm;

/* Each ends with an empty item. */
extern const StsCompoundForm sts_sparse_arithmetic_forms[], sts_sparse_product_forms[],
    sts_sparse_shape_forms[], sts_quantized_forms[];
/* NULL-terminated. */
extern const StsOpFamily *const sts_compound_families[];

/* For the course of a call. */

/* Returns: (transfer none) (nullable): the first sparse or quantized argument. */
StsTensor *sts_call_find_compound(const StsCall *call);
/* For a call that has such an argument, sets @op to what is run in place of its row. */
gboolean sts_call_choose_form(StsCall *call, StsOp *op);
/* Of a call that has run: a result on the memory of an input's part is a view. */
StsEffect sts_call_find_compound_effect(const StsCall *call);
/* Puts @result into the sparse or quantized @target of NAME_. */
gboolean sts_call_write_compound(StsCall *call, StsTensor *target, const StsTensor *result);

/* For forms and rows. The call holds the tensors that these return. */

/* Fails as an op without a form does. */
gboolean sts_call_refuse_compound(StsCall *call);
/* Runs the row of @call again, with each tensor among the arguments given to @replace.
 * @results: (nullable): as for sts_call_nested(). */
StsTensor *sts_call_rerun(StsCall *call, StsTensor *(*replace)(StsCall *, StsTensor *),
                          StsValue *results);
/* The same with @tensor for the first argument. */
StsTensor *sts_call_rerun_on(StsCall *call, StsTensor *tensor, StsValue *results);
/* Puts the arguments through the dense shape rule, so that its errors are those of this call too.
 * Returns: a tensor on the meta device with the shape and dtype of the result. */
StsTensor *sts_call_check_as_dense(StsCall *call);
/* As sts_tensor_new_compound(). */
StsTensor *sts_call_new_compound(StsCall *call, const StsCompound *model, int rank,
                                 const int64_t *shape);
/* The form of clone, to and their kin: the row runs on the stored part, and the others follow it.
 */
StsTensor *sts_call_convert_parts(StsCall *call, StsTensor *stored);
/* A tensor of its own on the memory of @part, so that nothing done to it can reshape the part. */
StsTensor *sts_call_share_part(StsCall *call, const StsTensor *part);

static inline bool sts_call_is_named(const StsCall *call, const char *name) {
    return g_str_equal(call->schema->name, name);
}

#define STS_CONVERSIONS                                                                            \
    "clone to type_as float double half bfloat16 long int bool short char byte cfloat cdouble "    \
    "cpu cuda"
