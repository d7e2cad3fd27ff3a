/* An ONNX graph as rows of vertices, and in sentences. */
#pragma once

#include "engine/explain/model/sts-graph.h"
#include "engine/formats/onnx/sts-onnx-graph.h"
#include "engine/record/sts-exports.h"

/* Returns: (transfer full) (nullable): the graph of @export, which it borrows from; NULL if that
 * cannot be read. */
StsOnnxGraph *sts_export_record_read(const StsExportRecord *export);
/* Returns: the step of the run that step @place of its @graph stands for. */
int sts_export_record_get_step(const StsExportRecord *export, const StsOnnxGraph *graph, int place);

/* A vertex for each of its steps, with the same number; an input is a leaf. Weights and constants
 * have none. @max_abreast: as for sts_graph_new(). */
StsGraph *sts_graph_new_for_onnx(const StsOnnxGraph *onnx, int current, int max_abreast);

typedef struct {
    int n_weights; /* without the settings that some exporters store beside them */
    int64_t n_elements, n_bytes;
} StsOnnxTotals;

StsOnnxTotals sts_onnx_graph_add_up(const StsOnnxGraph *self);
/* Whether @value is stored in the model, and is more than a setting. */
bool sts_onnx_value_is_weight(const StsOnnxValue *value);
/* Returns: the file's tensor that is the first weight of @step, or -1. */
int sts_onnx_graph_find_weight(const StsOnnxGraph *self, int step);
/* Returns: (transfer full): "9 nodes · 6 weights of 4.8 KiB · opset 17". */
char *sts_onnx_graph_dup_summary(const StsOnnxGraph *self);
/* Returns: (transfer full): markup about @step or, unless it is -1, about the weight @tensor. */
char *sts_caption_onnx(const StsOnnxGraph *graph, int step, int tensor);
