/* ONNX files. Reading runs nothing, and follows no path that leaves the model's folder. */
#pragma once

#include "engine/formats/onnx/sts-onnx-graph.h"
#include "engine/formats/tensors/sts-mapping.h"

/* The tag of a model's first field, its version. */
#define STS_ONNX_FIRST_BYTE 0x08

/* False in a build without protobuf-c or ONNX's schema, where the functions below say so. */
bool sts_onnx_is_built_in(void);

/* @folder: (nullable): where external data lies; NULL reads none. @budget: in bytes.
 * Returns: (transfer full): with its shapes inferred; or NULL with @error in STS_FORMATS_ERROR. */
StsOnnxGraph *sts_onnx_parse(StsMapping *mapping, const char *folder, int64_t budget,
                             GError **error);

typedef enum {
    STS_ONNX_WEIGHTS_STORED,
    STS_ONNX_WEIGHTS_ALSO_INPUTS,
    STS_ONNX_WEIGHTS_LEFT_OUT, /* they claim to be in another file, which leaves their shapes */
} StsOnnxWeights;

/* Returns: (transfer full): the file of a graph that has been tidied; or NULL with @error. */
GBytes *sts_onnx_serialize(const StsOnnxGraph *graph, StsOnnxWeights weights, GError **error);
