/* Which tensors of a recording hold NaN or an infinity, by their values or by what was noted of
 * those that it did not keep. */
#pragma once

#include "engine/record/sts-survey.h"

typedef enum {
    STS_ODD_NAN = 1 << 0,
    STS_ODD_PLUS_INFINITY = 1 << 1,
    STS_ODD_MINUS_INFINITY = 1 << 2,
    STS_ODD_INFINITY = STS_ODD_PLUS_INFINITY | STS_ODD_MINUS_INFINITY,
    STS_ODD_ANY = STS_ODD_NAN | STS_ODD_INFINITY,
    STS_ODD_UNKNOWN = 1 << 3, /* comes alone */
} StsOdd;

typedef struct {
    int step;
    int tensor;      /* the record that holds it */
    int64_t element; /* its row-major position, or -1 if the values were not kept */
    StsOdd odd;      /* which of those that were asked for it holds */
} StsOddPlace;

/* The first step that leaves one of @wanted in a result, on purpose or not; what `torch.empty`
 * happened to hold does not count. Takes time linear in the recording's size.
 * Returns: false if there is none. */
bool sts_find_first_odd(const StsRecording *recording, StsOdd wanted, StsOddPlace *place);

/* Remembers what it has looked at. Borrows the recording, which must not grow. */
typedef struct StsOddities StsOddities;

StsOddities *sts_oddities_new(const StsRecording *recording);
void sts_oddities_free(StsOddities *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsOddities, sts_oddities_free)

/* Returns: (transfer none) (nullable): of all of @storage after @step. */
const StsSurvey *sts_oddities_get_survey(StsOddities *self, int storage, int step);
/* What the record @tensor holds after @step. */
StsOdd sts_oddities_get(StsOddities *self, int tensor, int step);
/* Returns: the first element of @tensor that is one of @wanted, or -1 if none is known. */
int64_t sts_oddities_find_element(StsOddities *self, int tensor, int step, StsOdd wanted);

StsOdd sts_odd_of(StsScalar value);
/* Whether the results of @step are fresh memory that it did not fill. */
bool sts_step_leaves_garbage(const StsStep *step);
