/* A step made into a call again, on tensors that have shapes and no values, so that its op's
 * signature and shape rule can be asked about it. Any thread may have calls of its own. */
#pragma once

#include "engine/ops/sts-call.h"
#include "engine/record/sts-recording.h"

typedef struct StsStepCall StsStepCall;

/* Returns: (transfer full) (nullable): bound and not yet run; NULL if the op is not in the table,
 * would open a file, or the arguments fit none of its signatures. */
StsStepCall *sts_step_call_new(const StsRecording *recording, const StsStep *step);
/* The same, with the record @tensor given @layout instead of its own. */
StsStepCall *sts_step_call_new_with_layout(const StsRecording *recording, const StsStep *step,
                                           int tensor, const StsLayout *layout);
void sts_step_call_free(StsStepCall *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsStepCall, sts_step_call_free)

/* Returns: (transfer none): for sts_call_run(), and to read the arguments with their defaults. */
StsCall *sts_step_call_get(StsStepCall *self);

/* Returns: (transfer none) (nullable): the row of the op table that @step used, among overloads
 * too; NULL if its op is unknown. */
const StsOp *sts_step_find_op(const StsRecording *recording, const StsStep *step);
/* The number of the step's inputs that it read: all but those given as `out`. They come first. */
int sts_step_count_operands(const StsStep *step);
