/* The values of an ONNX graph as markup, in which each size that varies has a colour. All return
 * (transfer full). */
#pragma once

#include "engine/formats/onnx/sts-onnx-graph.h"
#include "ui/scene/sts-palette.h"

/* "(batch, 3)", or "?". */
char *sts_onnx_shape_markup(const StsPalette *palette, const StsOnnxGraph *graph,
                            const StsOnnxValue *value);
/* Its contents if they are a few known numbers; otherwise its shape, after its dtype if @is_typed.
 */
char *sts_onnx_value_markup(const StsPalette *palette, const StsOnnxGraph *graph,
                            const StsOnnxValue *value, bool is_typed);
