/* The arithmetic and the memory traffic of a call, from its shapes. */
#include "engine/ops/sts-call-private.h"
#include "engine/ops/sts-compound-call.h"

typedef struct {
    double bytes, most_elements;
} Tally;

static void count_tensor(StsTensor *tensor, void *user_data) {
    Tally *tally = user_data;
    const StsCompound *compound = sts_tensor_get_compound(tensor);
    for (int part = 0; compound != NULL && part < sts_encoding_count_parts(&compound->encoding);
         part++)
        count_tensor(compound->parts[part], tally);
    if (compound != NULL)
        return;
    double distinct = 1;
    for (int dim = 0; dim < tensor->rank; dim++)
        distinct *=
            (double)(tensor->strides[dim] == 0 ? MIN(tensor->shape[dim], 1) : tensor->shape[dim]);
    tally->bytes += distinct * (double)sts_dtype_size(tensor->dtype);
    tally->most_elements = MAX(tally->most_elements, (double)tensor->numel);
}

static bool computes(StsExplainKind kind) {
    return kind == STS_EXPLAIN_BROADCAST || kind == STS_EXPLAIN_REDUCE ||
           kind == STS_EXPLAIN_SCAN || kind == STS_EXPLAIN_SOFTMAX;
}

/* The share of the dense arithmetic that is left where an operand is sparse. */
static double find_density(const StsCall *self) {
    const StsTensor *tensor = sts_call_find_compound(self);
    return tensor != NULL && sts_tensor_is_sparse(tensor) && tensor->numel > 0
               ? (double)sts_tensor_get_stored(tensor)->numel / (double)tensor->numel
               : 1;
}

StsCost sts_call_get_cost(const StsCall *self) {
    if (self->effect == STS_EFFECT_VIEW || sts_call_is_derived(self, STS_OP_IN_PLACE_LAYOUT))
        return (StsCost){0};
    Tally tally = {0};
    if (self->op->explain != STS_EXPLAIN_CREATE && self->op->explain != STS_EXPLAIN_LIKE)
        sts_call_foreach_input(self, count_tensor, &tally);
    for (int i = 0; i < self->results.count; i++)
        count_tensor(self->results.items[i], &tally);
    if (self->op->flops != NULL)
        return (StsCost){self->op->flops(self) * find_density(self), tally.bytes};
    return (StsCost){computes(self->op->explain) ? tally.most_elements : 0, tally.bytes};
}
