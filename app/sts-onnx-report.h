/* What `info` and `steps` say about the graph of an ONNX model. In JSON a size is a number, a name
 * or formula, or null; so is a shape whose rank is not known. */
#pragma once

#include "app/sts-terminal.h"
#include "engine/explain/search/sts-step-query.h"
#include "engine/formats/onnx/sts-onnx-graph.h"

void sts_onnx_add_info_json(JsonBuilder *json, const StsOnnxGraph *graph);
void sts_onnx_add_info_rows(StsTable *table, const StsOnnxGraph *graph);

/* Adds "inputs" and "outputs" to the open object of a step. */
void sts_onnx_add_step_json(JsonBuilder *json, const StsOnnxGraph *graph, int step);
/* @recording: of an ONNX model. */
void sts_onnx_print_steps(const StsRecording *recording, const StsStepQuery *query);
