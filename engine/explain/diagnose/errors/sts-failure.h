/* What the rules about errors share: the failed call, what our shape rule says of it, and
 * shorthand for writing the finding. Every `const char *` given here lives as long as the failure.
 */
#pragma once

#include <glib/gi18n.h>
#include <string.h>

#include "engine/explain/diagnose/source/sts-definition.h"
#include "engine/explain/diagnose/sts-inquiry.h"

typedef const StsTensorRecord *StsTensorRef;

/* A size, and the axis that has it. */
typedef struct {
    StsTensorRef tensor; /* (nullable) */
    int dim;             /* -1 if the size is no axis's */
    long long size;
} StsSide;

typedef struct {
    StsInquiry *inquiry;
    StsRecording *recording;
    StsSource *source;
    const StsErrorRecord *error;
    StsFinding *finding;
    StsExpr code; /* that raised */
    /* The failed step. If Python raised, a stand-in with index -1, whose op is "". */
    const StsStep *step;
    const StsScopeRecord *layer;   /* (nullable): the call of the torch.nn layer that raised */
    const StsModuleRecord *module; /* (nullable): that layer */
    /* From the shape rule, run again; for a layer's own check, from its settings. */
    bool has_verdict;
    StsErrorCode verdict;
    StsErrorFacts facts;
    StsSide found, needed; /* where facts.mistake is stated */
    /* Where Python raised, the tensor that a rule found in the line, and how it is written there.
     */
    StsTensorRef subject;
    StsExpr subject_code;
    StsStep stand_in;
    GPtrArray *strings;
} StsFailure;

/* A rule returns false, having changed nothing, if the failure is not of its kind. */
bool sts_explain_kernel(StsFailure *self);
bool sts_explain_gap(StsFailure *self);
bool sts_explain_device(StsFailure *self);
bool sts_explain_written_leaf(StsFailure *self);
bool sts_explain_written_saved(StsFailure *self);
bool sts_explain_non_scalar(StsFailure *self);
bool sts_explain_freed_graph(StsFailure *self);
bool sts_explain_no_graph(StsFailure *self);
bool sts_explain_in_graph(StsFailure *self);
bool sts_explain_compound(StsFailure *self);
bool sts_explain_dtype(StsFailure *self);
bool sts_explain_index(StsFailure *self);
bool sts_explain_features(StsFailure *self);
bool sts_explain_channels(StsFailure *self);
bool sts_explain_target(StsFailure *self);
bool sts_explain_state(StsFailure *self);
bool sts_explain_layer_input(StsFailure *self);
bool sts_explain_product(StsFailure *self);
bool sts_explain_join(StsFailure *self);
bool sts_explain_broadcast(StsFailure *self);
bool sts_explain_view(StsFailure *self);
bool sts_explain_reshape(StsFailure *self);
bool sts_explain_dim(StsFailure *self);
bool sts_explain_unpacking(StsFailure *self);
bool sts_explain_other(StsFailure *self);
/* Gives a verdict where a layer's Python refused its input before any op saw it. */
void sts_failure_check_layer(StsFailure *self);

/* Reading the recording. */

static inline StsSide sts_side(StsTensorRef tensor, int dim) {
    return (StsSide){tensor, dim, tensor->shape[dim]};
}
static inline uint64_t sts_mark(int dim) { return dim >= 0 && dim < 64 ? UINT64_C(1) << dim : 0; }
static inline bool sts_is_floating(StsTensorRef tensor) {
    return sts_dtype_kind(tensor->dtype) >= STS_KIND_FLOAT;
}

/* These return (nullable). */
StsTensorRef sts_failure_get_tensor(const StsFailure *self, int tensor);
StsTensorRef sts_failure_get_input(const StsFailure *self, const StsStep *step, int position);
/* The argument @name of @step or, of a list, its entry @item. */
StsTensorRef sts_failure_get_arg(const StsFailure *self, const StsStep *step, const char *name,
                                 int item);
/* The step that made @tensor. */
const StsStep *sts_failure_get_maker(const StsFailure *self, StsTensorRef tensor);
/* The latest tensor that @expr made or that has it as its name. */
StsTensorRef sts_failure_find_tensor(const StsFailure *self, StsExpr expr);
/* The tensor from which the failed backward pass was to start. */
StsTensorRef sts_failure_find_root(StsFailure *self);
/* The layer of torch.nn that took @step. */
const StsModuleRecord *sts_failure_get_module(const StsFailure *self, const StsStep *step);

/* Of @step, entry @item of the argument @name, or that argument if it is one number. */
long long sts_step_read_int(const StsStep *step, const char *name, int item, long long fallback);
/* Whether the error has our @code or, having none, a message that holds PyTorch's @words. */
bool sts_failure_is(const StsFailure *self, StsErrorCode code, const char *words);
bool sts_failure_has_verdict(const StsFailure *self, StsErrorCode code);
/* Whether the shape rule of the failed step would accept @tensor with this shape. */
bool sts_failure_would_pass(const StsFailure *self, StsTensorRef tensor, int rank,
                            const int64_t *shape);

/* Reading the source. */

StsExpr sts_failure_get_code(const StsFailure *self, const StsStep *step);
/* `loss` of the `loss.backward()` that failed. */
StsExpr sts_failure_find_root_code(StsFailure *self);
/* @tensor where the failed step reads it. */
StsExpr sts_failure_get_use(const StsFailure *self, StsTensorRef tensor);
/* The same or, failing that, the expression that made it. */
StsExpr sts_failure_locate(const StsFailure *self, StsTensorRef tensor);
/* (nullable): the name by which code at @where can read @tensor, an operand of the failed step. */
const char *sts_failure_name_at(StsFailure *self, StsTensorRef tensor, StsExpr where);

/* Words. */

/* @text: (transfer full) (nullable) */
const char *sts_failure_keep(StsFailure *self, char *text);
const char *sts_failure_format(StsFailure *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *sts_failure_label(StsFailure *self, StsTensorRef tensor);
/* "(8, 400)" */
const char *sts_failure_shape(StsFailure *self, StsTensorRef tensor);
/* On one line, and shortened; "" for none. */
const char *sts_failure_quote(StsFailure *self, StsExpr expr);
/* "fc" or "features[3]" for a step of a layer, "+" for an operator, otherwise "cat". */
const char *sts_failure_name_step(StsFailure *self, const StsStep *step);
const char *sts_failure_name_module(StsFailure *self, const StsModuleRecord *module);
/* "nn" or "F", as the file of @where has them. */
const char *sts_failure_spell_nn(StsFailure *self, StsExpr where);
const char *sts_failure_spell_functional(StsFailure *self, StsExpr where);

/* Writing the finding. */

void sts_failure_entitle(StsFailure *self, const char *kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Adds sentences to the message. */
void sts_failure_say(StsFailure *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
StsExhibit *sts_failure_show(StsFailure *self, StsTensorRef tensor, uint64_t marked);
/* A shape that was only asked for. */
StsExhibit *sts_failure_show_shape(StsFailure *self, const char *label, int rank,
                                   const int64_t *shape, uint64_t marked);
/* Sets the hint, "400 ≠ 256", and adds a trail for each side that is an axis. */
void sts_failure_contrast(StsFailure *self, StsSide one, StsSide other);
/* @step: (nullable): its span is used unless @where exists. */
void sts_trail_note(StsTrail *self, const StsStep *step, StsExpr where, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Adds a fix of the code at @where, unless there are enough already.
 * @source: (transfer full) (nullable): from a rewriting of @where.
 * Returns: (transfer none) (nullable) */
StsFix *sts_failure_offer(StsFailure *self, StsExpr where, char *source, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Adds a sentence to the detail of @fix, which may be NULL. */
void sts_fix_remark(StsFix *fix, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds the rewriting @more of @where to @edits, and takes over both; either may be NULL. A
 * rewriting that overlaps the earlier ones is left out. */
char *sts_edits_add(StsExpr where, char *edits, char *more);
