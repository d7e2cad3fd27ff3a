/* What a compiler said about code that the script gave it. */
#pragma once

#include "engine/record/sts-recording.h"
#include "engine/record/sts-writer.h"

#define STS_TAG_REMARK "DIAG"

typedef struct {
    bool is_error;
    StsSpan span;        /* where that code is written, or else the call that compiled it */
    const char *subject; /* the kernel's name */
    const char *message; /* the compiler's own words */
} StsRemark;

void sts_writer_add_remark(StsWriter *writer, const StsRemark *remark);
/* Returns: (transfer none): in the order of their making. */
const StsRemark *const *sts_recording_get_remarks(const StsRecording *self, int *count);
