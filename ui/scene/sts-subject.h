/* What a diagram is about. */
#pragma once

#include <cairo.h>

#include "engine/explain/model/sts-outline.h"
#include "engine/explain/sts-lineage.h"
#include "engine/record/sts-values.h"

/* The rows of the table in sts-views.c, in the order of the window's switch. */
typedef enum {
    STS_VIEW_AUTOMATIC, /* the one that explains the step best */
    STS_VIEW_TENSOR,
    STS_VIEW_SPARSE,
    STS_VIEW_QUANTIZED,
    STS_VIEW_DEVICES,
    STS_VIEW_ALIASES,
    STS_VIEW_BROADCAST,
    STS_VIEW_REPEAT,
    STS_VIEW_DTYPE,
    STS_VIEW_LAYOUT,
    STS_VIEW_COMPARE,
    STS_VIEW_OTHER_WAY,
    STS_VIEW_THREADS,
    STS_VIEW_FLOW,
    STS_VIEW_FIELD,
    STS_VIEW_LAYER,
    STS_VIEW_GRAPH,
    STS_VIEW_MODEL,
    STS_N_VIEWS,
} StsView;

#define STS_LAST_PART 0

/* Borrows everything; a scene takes references of its own. */
typedef struct {
    StsRecording *recording;
    StsValues *values;
    StsLineage *lineage;
    int step;   /* values are shown as they were after it */
    int tensor; /* usually an output of the step; -1 for its first, if it has any */
    /* Zero is the default for the rest. */
    StsView view;
    int part;    /* of the step, from 1, or STS_LAST_PART for the finished picture */
    int variant; /* what the view's own buttons chose; only its scene knows the meaning */
    bool has_compared;
    int compared;             /* a second tensor, to set beside `tensor` */
    cairo_surface_t *picture; /* (nullable): to replay operations on, in place of the boat */
    StsOutline *outline;      /* (nullable): which layers are open, if not the usual ones */
} StsSubject;

/* Gives @self references to what @other has, making values, a lineage and an outline where it has
 * none. */
void sts_subject_copy(StsSubject *self, const StsSubject *other);
/* Whether they ask for the same picture of the same recording. */
bool sts_subject_equal(const StsSubject *a, const StsSubject *b);
/* Drops the references of a copy, and zeroes it. */
void sts_subject_clear(StsSubject *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StsSubject, sts_subject_clear)

/* Returns: (nullable): the closed fold that the subject stands for, since its step ends it. */
const StsFold *sts_subject_get_fold(const StsSubject *self);
/* Opens or closes a fold of the subject's outline. A subject in that fold moves to its first stop,
 * or to the fold itself. Returns: (transfer full): the new outline, which @self then borrows. */
StsOutline *sts_subject_toggle_fold(StsSubject *self, const StsFold *fold);

/* In pixels. */
typedef struct {
    double x, y, width, height;
} StsRect;

static inline bool sts_rect_contains(StsRect self, double x, double y) {
    return x >= self.x && x < self.x + self.width && y >= self.y && y < self.y + self.height;
}
static inline double sts_rect_right(StsRect self) { return self.x + self.width; }
static inline double sts_rect_bottom(StsRect self) { return self.y + self.height; }
static inline double sts_rect_middle_x(StsRect self) { return self.x + self.width / 2; }
static inline double sts_rect_middle_y(StsRect self) { return self.y + self.height / 2; }
/* Negative amounts shrink it. */
static inline StsRect sts_rect_grow(StsRect self, double x, double y) {
    return (StsRect){self.x - x, self.y - y, self.width + 2 * x, self.height + 2 * y};
}
