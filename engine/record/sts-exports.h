/* The ONNX graphs that a script exported, each with the steps that it was made from. */
#pragma once

#include "engine/record/sts-recording.h"
#include "engine/record/sts-writer.h"

#define STS_TAG_EXPORT "ONNX"

typedef struct {
    int first_step, end_step; /* the model's run; the writer's end is the coming step */
    int n_nodes;
    const int *steps;  /* for each node that is no Constant, the one of those that made it */
    const void *model; /* an ONNX file without its weights' values; the reader does not check it */
    size_t n_model_bytes;
} StsExportRecord;

void sts_writer_add_export(StsWriter *writer, const StsExportRecord *export);
/* Returns: (transfer none) (nullable): the export whose run holds @step. */
const StsExportRecord *sts_recording_find_export(const StsRecording *self, int step);
