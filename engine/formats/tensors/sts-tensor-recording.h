/* A tensor file as a recording, so that every view draws it. sts_formats_open() returns these. */
#pragma once

#include "engine/formats/tensors/sts-tensor-file.h"
#include "engine/record/sts-backing.h"

#define STS_OP_LOAD "load"
/* Its argument where the tensor is shown in another dtype: the name of the one in the file. */
#define STS_LOAD_STORED_AS "stored_as"

/* Each tensor is the one output of a step of STS_OP_LOAD, numbered by StsFileEntry.step, and has
 * its entry's name, or the file's if that is empty. Its one source is empty. Small storages are
 * kept in the recording; sts_values_new() serves the others from the file (see sts-backing.h).
 * An ONNX model's steps are those of its graph instead. They have no inputs or outputs, since a
 * record has no place for a size such as `batch`; its weights are there from the start.
 * Returns: (transfer full): a recording that keeps @file alive. */
StsRecording *sts_tensor_file_to_recording(StsTensorFile *file);
/* Returns: (transfer none) (nullable): the file that @recording was made from. */
StsTensorFile *sts_recording_get_tensor_file(const StsRecording *recording);
/* Returns: (transfer none) (nullable): the ONNX graph that @recording was made from. */
const StsOnnxGraph *sts_recording_get_onnx(const StsRecording *recording);
