/* The values of an ONNX graph as markup, in which each size that varies has a colour. */
#pragma once

#include "engine/formats/onnx/sts-onnx-graph.h"
#include "ui/scene/sts-palette.h"

typedef enum {
    STS_ONNX_BRIEF, /* long names of sizes are cut short */
    STS_ONNX_PLAIN,
    STS_ONNX_TYPED, /* the dtype comes first */
} StsOnnxDetail;

/* Returns: (transfer full): its contents if they are a few known numbers; otherwise its shape, such
 * as "(batch, 3)" or "?". */
char *sts_onnx_value_markup(const StsPalette *palette, const StsOnnxGraph *graph,
                            const StsOnnxValue *value, StsOnnxDetail detail);
