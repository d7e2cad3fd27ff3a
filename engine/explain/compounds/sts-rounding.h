/* What quantizing did to the numbers that it was given. */
#pragma once

#include "engine/explain/compounds/sts-unpacked.h"

/* A summary covers this many elements at most, the first. */
#define STS_MAX_SUMMED_ROUNDINGS (1 << 18)

/* Of one element. */
typedef struct {
    StsScaling scaling;
    int64_t integer;
    double value; /* that the integer stands for */
    bool has_original;
    double original, error; /* value - original */
    bool is_clamped;
    double nearest; /* the integer that it would have had without bounds */
} StsRounding;

typedef struct {
    int64_t count, n_clamped;
    double mean_error, largest_error; /* of the magnitudes that are finite */
    int64_t worst;                    /* the element with the largest */
} StsRoundingSummary;

/* Returns: (transfer none) (nullable): the floats that the record @tensor was quantized from.
 * @step: (out): after which they had those values. */
const StsTensorRecord *sts_rounding_find_original(const StsRecording *recording, int tensor,
                                                  int *step);
/* @original: (nullable). FALSE if the integer or its scale is not to be had. */
bool sts_rounding_read(StsUnpacked *tensor, StsPartReader *original, int64_t element,
                       StsRounding *rounding);
/* FALSE if any value is missing. */
bool sts_rounding_summarize(StsUnpacked *tensor, StsPartReader *original,
                            StsRoundingSummary *summary);
