/* One thing that is wrong with a run: what, the evidence, and ways out. Texts are plain, never
 * markup, and translated; `kind` is not. A finding owns all that it points to. */
#pragma once

#include "engine/record/sts-recording.h"

typedef enum { STS_FINDING_ERROR, STS_FINDING_WARNING } StsFindingSeverity;

/* The kind of an error that no rule explains, and of an API that we lack, which is our gap. */
#define STS_KIND_OTHER_ERROR "other"
#define STS_KIND_UNSUPPORTED "unsupported"

/* A tensor in the evidence. */
typedef struct {
    char *label; /* as the user would write it: "x", "fc.weight.T" */
    int tensor;  /* its record, for colours and values; -1 for a shape that was only asked for */
    int step;    /* after which its values are meant */
    int rank;
    int64_t shape[STS_MAX_RANK];
    int dims[STS_MAX_RANK]; /* the axis of `tensor` behind each of these, or -1 */
    uint64_t marked;        /* bit d: axis d is at fault */
    int64_t element;        /* the row-major position of an element at fault, or -1 */
    char *note;             /* (nullable): a few words under it, such as "float64" */
} StsExhibit;

/* How the exhibits are drawn. */
typedef enum {
    STS_PICTURE_NONE,
    STS_PICTURE_SHAPES,    /* side by side, with `symbol` between; marked axes must be equal */
    STS_PICTURE_PRODUCT,   /* the same for two factors, with a row against a column */
    STS_PICTURE_BROADCAST, /* two operands aligned at the right, then the result if there is one */
    STS_PICTURE_RESHAPE,   /* before and after, with how the new axes cut the old */
    STS_PICTURE_VALUES,    /* operands, then the result, with their cells around `element` */
    STS_PICTURE_STORY,     /* the first trail, as a sequence of events */
} StsPictureKind;

typedef struct {
    StsSpan span; /* line 0 for a hint; as narrow as the typed number, where that is known */
    int step;     /* or -1 */
    char *text;   /* "flatten(1) merges 16 × 5 × 5" */
} StsClue;

/* Where a size came from, the latest first; or what happened, in order. */
typedef struct {
    char *title;      /* "Where 400 comes from" */
    GPtrArray *clues; /* of StsClue */
} StsTrail;

typedef enum {
    STS_FIX_UNTRIED,
    STS_FIX_WORKS, /* a confined run of it got past the problem */
    STS_FIX_FAILS,
} StsFixState;

typedef struct {
    char *title;  /* "Let fc take 400 features" */
    char *detail; /* (nullable) */
    int file;     /* which source it changes; 0 is the script */
    char *source; /* the whole of that file, fixed */
    StsFixState state;
    char *outcome; /* (nullable): what the trial showed: "Runs, out is (8, 10)" */
} StsFix;

typedef struct {
    StsFindingSeverity severity;
    const char *kind; /* static: "outer-broadcast" */
    StsSpan span;
    int step;        /* that shows it best, or -1 */
    int n_times;     /* that it happened on this line */
    char *title;     /* a few words: "fc expects 256 features but gets 400" */
    char *message;   /* the cause, in whole sentences that stand without the title */
    char *hint;      /* (nullable): for the editor's margin: "400 ≠ 256" */
    char *exception; /* of an error: its class */
    char *exception_message;
    StsPictureKind picture;
    const char *symbol;  /* (nullable): static: "@", "×" */
    GPtrArray *exhibits; /* of StsExhibit */
    GPtrArray *trails;   /* of StsTrail */
    GPtrArray *fixes;    /* of StsFix; the one that best keeps the author's meaning first */
} StsFinding;

StsFinding *sts_finding_new(StsFindingSeverity severity, const char *kind, const StsSpan *span,
                            int step);
void sts_finding_free(StsFinding *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsFinding, sts_finding_free)

/* Whether it is about something that we lack, and so no fault of the script. */
static inline bool sts_finding_is_our_gap(const StsFinding *self) {
    return g_str_equal(self->kind, STS_KIND_UNSUPPORTED);
}

/* These return (transfer none) what they added, and take over the strings that are not const. */

/* @tensor: (nullable): NULL leaves the shape to the caller. */
StsExhibit *sts_finding_add_exhibit(StsFinding *self, char *label, const StsTensorRecord *tensor,
                                    uint64_t marked);
StsTrail *sts_finding_add_trail(StsFinding *self, char *title);
/* @span: (nullable): NULL for a hint. */
StsClue *sts_trail_add_clue(StsTrail *self, const StsSpan *span, int step, char *text);
/* Returns NULL, adding nothing, if @source is NULL or that of an earlier fix. */
StsFix *sts_finding_add_fix(StsFinding *self, char *title, char *detail, int file, char *source);
