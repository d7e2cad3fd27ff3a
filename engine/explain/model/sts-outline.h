/* A run as its reader steps through it: a call of a layer, a backward pass, an optimizer's step and
 * the making of parameters are folds, and a closed fold is one stop.
 *
 * Which folds are open never changes; opening one gives another outline. The recording may go on
 * growing, which ends the life of the folds that were lent. Reference-counted; use it from one
 * thread. */
#pragma once

#include "engine/record/sts-network.h"

typedef enum {
    STS_FOLD_LAYER = STS_SCOPE_LAYER,
    STS_FOLD_BACKWARD = STS_SCOPE_BACKWARD,
    STS_FOLD_UPDATE = STS_SCOPE_UPDATE,
    STS_FOLD_SETUP,    /* steps that only make and initialise parameters */
    STS_FOLD_CLIPPING, /* a call of clip_grad_norm_ or its kin */
} StsFoldKind;

typedef struct StsFold StsFold;
struct StsFold {
    StsFoldKind kind;
    const StsScopeRecord *scope; /* NULL for a setup or a clipping */
    const StsFold *parent;       /* (nullable) */
    int first_step, end_step;
    StsSpan span;
    int ordinal;       /* among its module's calls in one pass, or else the folds of its kind */
    bool has_own_code; /* steps in it are on other lines of the user's than its call */
    bool has_layers;
    bool is_open;
};

typedef struct StsOutline StsOutline;

/* By default a model opens down to its layers. A block that is like the one before it, a module
 * that is called again, an update, a setup and all but a short backward pass start closed.
 * @previous: (nullable): of an earlier run, whose reader's choices carry over by module path. */
StsOutline *sts_outline_new(StsRecording *recording, const StsOutline *previous);
StsOutline *sts_outline_ref(StsOutline *self);
void sts_outline_unref(StsOutline *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsOutline, sts_outline_unref)

/* These three return (transfer full). */
StsOutline *sts_outline_toggle(StsOutline *self, const StsFold *fold);
/* Opens what hides @step. A fold that ends with it stays closed, unless a @line is given that is
 * one of the fold's own rather than that of its call. */
StsOutline *sts_outline_reveal(StsOutline *self, int step, int line);
StsOutline *sts_outline_open_all(StsOutline *self);

/* Scopes keep their numbers, and the other folds follow them. */
int sts_outline_count_folds(StsOutline *self);
const StsFold *sts_outline_get_fold(StsOutline *self, int number);
/* Both return (nullable): of the folds that hold @step, the innermost and the outermost closed. */
const StsFold *sts_outline_find_fold(StsOutline *self, int step);
const StsFold *sts_outline_find_closed(StsOutline *self, int step);

/* A stop is named by its last step. */
int sts_outline_count_stops(StsOutline *self);
int sts_outline_get_stop(StsOutline *self, int number);
/* Returns: the number of the stop that holds @step. */
int sts_outline_find_stop(StsOutline *self, int step);

static inline int sts_fold_count_steps(const StsFold *self) {
    return self->end_step - self->first_step;
}
