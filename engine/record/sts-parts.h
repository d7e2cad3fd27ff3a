/* The parts of a sparse or quantized tensor. Its own record has the shape, strides of 0 and a
 * storage without values, which is all that a reader sees that does not know of these. */
#pragma once

#include "engine/record/sts-recording.h"
#include "engine/tensor/sts-encoding.h"

#define STS_TAG_PARTS "PART"

enum { STS_PARTS_COALESCED = 1 << 0 };

/* The reader has checked that the shapes and dtypes of the parts fit the tensor, but not that the
 * indices in them do. */
typedef struct {
    StsEncoding encoding;
    int count;
    /* No tensors of the recording: `index` and `first` are -1, and `name` is the part's. */
    StsTensorRecord parts[STS_MAX_PARTS];
} StsPartsRecord;

/* Returns: (transfer none) (nullable): NULL for a dense tensor, or a @tensor of -1. */
const StsPartsRecord *sts_recording_get_parts(const StsRecording *self, int tensor);
/* Whether an input or an output of @step has parts. */
bool sts_step_has_parts(const StsRecording *recording, const StsStep *step);

/* What the elements of the parts take together, in bytes. */
int64_t sts_parts_record_count_bytes(const StsPartsRecord *self);
/* "float32", or for a quantized tensor "qint8"; never translated. */
const char *sts_recording_get_dtype_name(const StsRecording *self, const StsTensorRecord *tensor);
