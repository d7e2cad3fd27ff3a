/* Which folds a recording has. That takes a walk through every step and does not depend on which
 * are open, so the outlines of a recording share it. It never changes once it is made. */
#pragma once

#include "engine/explain/model/sts-outline.h"

/* As much of a fold as it takes to find the stops; small, since that goes through all of them. */
typedef struct {
    int first_step, end_step;
    int after; /* the number of the first fold that is not inside it */
} StsFoldReach;

typedef struct {
    StsRecording *recording; /* not owned */
    int n_steps, n_scopes;   /* that it had then */
    GArray *folds;           /* of StsFold, open as they start: the scopes, then the setups */
    StsFoldReach *reaches;
    uint64_t *keys;    /* the same for folds that open and close together, as a loop's passes do */
    GHashTable *kinds; /* a module's class and path to a number above 0 */
} StsFolds;

StsFolds *sts_folds_new(StsRecording *recording);
StsFolds *sts_folds_ref(StsFolds *self);
void sts_folds_unref(StsFolds *self);

/* Returns: (transfer full): the class and path of @fold's module, by which another run knows it. */
char *sts_folds_dup_module_name(const StsFolds *self, const StsFold *fold);
/* Returns: the key of the folds that are all this, if there are any. */
uint64_t sts_folds_find_key(const StsFolds *self, StsFoldKind kind, int ordinal,
                            const char *module_name);
