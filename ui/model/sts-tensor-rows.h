/* The rows of the tensor list: one for each name at each place that assigns it, however often a
 * loop comes by, grouped by storage. A parameter keeps its row while it is written to. */
#pragma once

#include "engine/record/sts-recording.h"

typedef struct {
    GArray *tensors; /* of int: each time the name was assigned there, in order */
    guint n_repeats; /* those of them that count: not the writes to a parameter */
    int group;       /* the storage of the first */
    bool starts_group, ends_group;
} StsTensorRow;

/* Returns: (transfer full) (element-type StsTensorRow). @recording: (nullable) */
GPtrArray *sts_tensor_rows_new(const StsRecording *recording);
/* The tensor that the row stands for after @step: the latest so far, else its first. */
int sts_tensor_row_get_tensor(const StsTensorRow *self, const StsRecording *recording, int step);
