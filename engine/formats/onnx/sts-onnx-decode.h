/* What the parts of the reader share. */
#pragma once

#include <glib/gi18n-lib.h>

#include "engine/formats/onnx/sts-onnx-file.h"
#include "onnx.pb-c.h"

typedef struct {
    StsOnnxGraph *graph;
    StsMapping *mapping;
    const char *folder; /* (nullable) */
    int64_t budget;
    GHashTable *companions; /* the locations of external data, to their mappings or NULL */
    GError **error;
} StsOnnxDecoder;

/* What stands in a skimmed message in place of a tensor's raw_data. */
typedef struct {
    int64_t offset, n_bytes;
} StsOnnxRawData;

/* Checks the framing of a ModelProto and copies it without its raw data, its documentation and the
 * fields that the schema lacks. protobuf-c would copy every weight, would recurse as deep as the
 * file nests, and does not say why it fails. Returns: (transfer full): or NULL with @error. */
GByteArray *sts_onnx_skim(StsMapping *mapping, int64_t budget, GError **error);

/* Gives @value the type, shape and data of @tensor. Data that is elsewhere and cannot be read
 * becomes a note. */
gboolean sts_onnx_decode_tensor(StsOnnxDecoder *self, const Onnx__TensorProto *tensor,
                                StsOnnxValue *value);

/* A size that @info (nullable) gives as a number wins over the inferred one. */
void sts_onnx_apply_info(StsOnnxGraph *graph, const Onnx__ValueInfoProto *info, bool is_returned,
                         StsOnnxValue *value);
/* Gives a result of an If what its two branches agree on. */
void sts_onnx_apply_branches(StsOnnxGraph *graph, const Onnx__NodeProto *node, size_t output,
                             StsOnnxValue *value);

/* Returns: (transfer full): the positions of @graph's nodes in an order in which they can be
 * computed, which is the file's where that will do; or NULL with @error. */
GArray *sts_onnx_order_nodes(const Onnx__GraphProto *graph, GError **error);
/* Returns: (transfer container): the names that the subgraphs of @node take from around it. */
GPtrArray *sts_onnx_list_captures(const Onnx__NodeProto *node);
