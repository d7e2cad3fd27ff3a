/* Short walks from a tensor or an axis back to the steps that made it. Each is bounded, so that a
 * rule takes time in proportion to the steps. */
#pragma once

#include "engine/explain/diagnose/sts-inquiry.h"
#include "engine/ops/sts-op.h"

#define STS_MAX_HOPS 48

typedef struct {
    const StsTensorRecord *tensor; /* NULL for none */
    int dim;
} StsAxisRef;

/* @step: (nullable). STS_EXPLAIN_OTHER for an op that is not in the table. */
StsExplainKind sts_step_get_kind(const StsStep *step);
/* Whether @step (nullable) only gives the values of its first input another shape or place. */
bool sts_step_only_rearranges(const StsStep *step);
/* The argument `dim`, counted from 0 among @rank axes; -1 unless it is one number. */
int sts_step_read_dim(const StsStep *step, int rank);

/* These return NULL where there is none. */
const StsStep *sts_ancestry_get_maker(const StsInquiry *self, const StsTensorRecord *tensor);
const StsTensorRecord *sts_ancestry_get_input(const StsInquiry *self, const StsStep *step,
                                              int position);
const StsTensorRecord *sts_ancestry_get_result(const StsInquiry *self, const StsStep *step);

/* The axis that @axis continues. */
StsAxisRef sts_ancestry_get_parent(const StsInquiry *self, StsAxisRef axis);
/* Where @axis first had its present size. */
StsAxisRef sts_ancestry_find_birth(const StsInquiry *self, StsAxisRef axis);
/* Whether @axis is the outputs of a layer or a product, where it is born. */
bool sts_ancestry_is_made_by_layer(const StsInquiry *self, StsAxisRef axis);
/* Whether the axis of size 1 that is born as @axis was put in by None, unsqueeze or a view. */
bool sts_ancestry_is_inserted(const StsInquiry *self, StsAxisRef axis);

static inline bool sts_steps_share_place(const StsStep *a, const StsStep *b) {
    return memcmp(&a->span, &b->span, sizeof a->span) == 0;
}
