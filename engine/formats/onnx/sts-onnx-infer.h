/* What the rules of shape inference share. A rule trusts nothing about its node: where that makes
 * no sense, the rule leaves the results unknown. */
#pragma once

#include "engine/formats/onnx/sts-onnx-graph.h"

typedef struct {
    int count;
    StsOnnxSize at[STS_MAX_RANK];
} StsOnnxSizes;

typedef struct {
    StsOnnxGraph *graph;
    StsOnnxSymbols *symbols;
    const StsOnnxNode *node;
    const StsOnnxValue *first; /* the first input */
    StsOnnxValue *result;      /* the first result */
} StsInference;

typedef struct {
    const char *ops; /* between spaces */
    void (*infer)(StsInference *self);
    int type;         /* of the first result; 0 for that of the first input */
    bool needs_shape; /* it is called only if the rank of the first input is known */
} StsInferenceRule;

/* Each ends with an empty row. */
extern const StsInferenceRule sts_onnx_layout_rules[];
extern const StsInferenceRule sts_onnx_layer_rules[];

static inline void sts_onnx_sizes_add(StsOnnxSizes *self, StsOnnxSize size) {
    /* One too many is counted, so that the shape is refused rather than cut. */
    if (self->count < STS_MAX_RANK)
        self->at[self->count] = size;
    self->count = MIN(self->count + 1, STS_MAX_RANK + 1);
}

bool sts_infer_is(const StsInference *self, const char *op);
/* An input that is left out has no type, rank or items. */
const StsOnnxValue *sts_infer_input(const StsInference *self, int position);
/* Returns: (nullable) */
StsOnnxValue *sts_infer_output(const StsInference *self, int position);
StsOnnxSizes sts_infer_shape_of(const StsOnnxValue *value);
/* The attribute @name, or else the items of input @position. False if neither is known. */
bool sts_infer_list(const StsInference *self, const char *name, int position, StsOnnxSizes *list);
bool sts_infer_has_list(const StsInference *self, const char *name, int position);
/* Returns: @axis counted from the front, or -1. */
int sts_infer_wrap(StsOnnxSize axis, int rank);
int sts_infer_axis(const StsInference *self, int64_t fallback, int rank);
/* Marks the axes in @list. False if one is not a valid number. */
bool sts_infer_mark_axes(const StsOnnxSizes *list, int rank, bool *marks);
/* The size of two axes that must be equal. */
StsOnnxSize sts_infer_match(StsInference *self, StsOnnxSize a, StsOnnxSize b);
void sts_infer_broadcast(StsInference *self, StsOnnxSizes *shape, int rank,
                         const StsOnnxSize *other);
void sts_infer_set_shape(StsInference *self, const StsOnnxSizes *shape);
/* Only if they are as many as the result's shape holds. */
void sts_infer_set_items(StsInference *self, int count, const StsOnnxSize *items);
/* Gives output @position, if there is one, @type and the shape of the first result. */
void sts_infer_set_twin(StsInference *self, int position, int type);
