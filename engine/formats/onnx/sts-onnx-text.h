/* The parts of an ONNX graph as plain text. All return (transfer full). */
#pragma once

#include "engine/formats/onnx/sts-onnx-graph.h"

/* "[3, 3]", "1e-05", "'constant'". */
char *sts_onnx_attribute_dup_text(const StsOnnxAttribute *self);
/* "0.5" or "[0, -1]" for a few stored numbers, "[batch, 4]" for sizes; otherwise NULL. */
char *sts_onnx_graph_dup_contents(const StsOnnxGraph *self, const StsOnnxValue *value);
/* "Conv(x, weight, pads=[1, 1, 1, 1])", with small constants spelled out. Its inputs must have
 * names. */
char *sts_onnx_graph_dup_call(const StsOnnxGraph *self, const StsOnnxNode *node);
