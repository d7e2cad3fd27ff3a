/* The ways to look at a step. Each is a row of one table, which the window's switch, the step bar,
 * `render --view` and the layout test all read. */
#pragma once

#include "ui/scene/sts-subject.h"

typedef struct StsSceneClass StsSceneClass;

typedef enum {
    STS_FIT_NONE,    /* the view has nothing to say about this step */
    STS_FIT_OFFERED, /* it can be switched to */
    STS_FIT_BEST,    /* the step opens in it; of several, in the first */
} StsFit;

/* The functions are given a subject with values, a lineage and its tensor resolved, which is -1 for
 * a failed step. They are called at every change of the selection, so they must be quick. */
typedef struct {
    const char *name;  /* for `render --view` */
    const char *label; /* for the switch; marked with N_() */
    const StsSceneClass *scene;
    StsFit (*fit)(const StsSubject *subject);
    /* Optional: a step has one part otherwise. */
    int (*count_parts)(const StsSubject *subject);
    /* Optional: markup about the subject's part; NULL leaves it to the step's own caption. */
    char *(*dup_caption)(const StsSubject *subject);
    bool outlasts_step; /* it is of the whole model, so stepping on stays in it */
} StsViewKind;

/* Returns: (transfer none) (nullable): NULL for STS_VIEW_AUTOMATIC. */
const StsViewKind *sts_view_get_kind(StsView view);
/* STS_VIEW_AUTOMATIC if no view has that name. */
StsView sts_view_find(const char *name);

/* For all of these the subject's step must exist. */

/* A bit for each view that applies to the step; that of STS_VIEW_TENSOR is set for all but
 * the nodes of an ONNX model and sparse and quantized tensors. */
unsigned sts_subject_list_views(const StsSubject *subject);
/* The same subject, borrowing as it does, with the tensor, view and part that a scene of it shows.
 * A view that does not apply gives way to the best. */
StsSubject sts_subject_resolve(const StsSubject *subject);
int sts_subject_count_parts(const StsSubject *subject);
/* Returns: (transfer full): a sentence, as markup. */
char *sts_subject_dup_caption(const StsSubject *subject);
/* Returns: (transfer full): "Step 3 of 9" or, for a closed fold, "Steps 3–7 of 9". */
char *sts_subject_dup_position(const StsSubject *subject, int n_steps);
/* Moves to the next part for a @direction of 1, or to the one before for -1, going on into other
 * stops, which open in their best view. Returns FALSE, and changes nothing, at either end. */
bool sts_subject_advance(StsSubject *subject, int direction);
