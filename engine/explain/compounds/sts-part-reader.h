/* Reads the elements of one dense tensor by the thousand, wherever its values are. */
#pragma once

#include "engine/record/sts-values.h"

/* Borrows what it was given. */
typedef struct {
    const StsTensorRecord *tensor;
    StsValues *values;
    int step;
    StsValuesState state; /* READY until some value was missed */
    int64_t n_slots, page_start, page_slots;
    GBytes *page; /* (owned) (nullable): the run of slots that was last asked for */
} StsPartReader;

/* For the values of @tensor after @step, or its first if its storage is younger than that. */
void sts_part_reader_init(StsPartReader *self, const StsRecording *recording, StsValues *values,
                          const StsTensorRecord *tensor, int step);
void sts_part_reader_clear(StsPartReader *self);
/* FALSE if the value is not to be had, or not yet. */
bool sts_part_reader_read(StsPartReader *self, int64_t element, StsScalar *value);
