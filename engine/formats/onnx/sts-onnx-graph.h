/* An ONNX model in memory, as the exporter builds it and as a file is read into it.
 *
 * The graph owns its values, nodes and strings, all of which are valid UTF-8. Values and nodes are
 * in an order in which they can be computed. Any thread may read one that no longer changes. */
#pragma once

#include "engine/formats/onnx/sts-onnx-size.h"
#include "engine/tensor/sts-layout.h"
#include "engine/tensor/sts-scalar.h"

/* The longest tensor of integers whose contents are followed. */
#define STS_ONNX_MAX_ITEMS STS_MAX_RANK
/* The most elements that are written out in place of a name. */
#define STS_ONNX_MAX_SPELLED 8

/* TensorProto.DataType. A file may hold any other number. */
enum {
    STS_ONNX_SEQUENCE = -1, /* ours, for what is a list of tensors */
    STS_ONNX_UNDEFINED = 0,
    STS_ONNX_FLOAT = 1,
    STS_ONNX_UINT8 = 2,
    STS_ONNX_INT32 = 6,
    STS_ONNX_INT64 = 7,
    STS_ONNX_STRING = 8,
    STS_ONNX_BOOL = 9,
    STS_ONNX_UINT4 = 21,
    STS_ONNX_INT4 = 22,
};

int sts_onnx_type_from_dtype(StsDtype dtype);
bool sts_onnx_type_to_dtype(int type, StsDtype *dtype);
/* PyTorch's name where it has one, such as "float32"; "?" if it is not known. */
const char *sts_onnx_type_name(int type);
/* 0 if it is not known or varies. */
int sts_onnx_type_bits(int type);

typedef enum {
    STS_ONNX_RESULT,
    STS_ONNX_INPUT,
    STS_ONNX_WEIGHT,   /* an initializer */
    STS_ONNX_CONSTANT, /* the result of a Constant node, which is not among the nodes */
} StsOnnxRole;

typedef struct StsOnnxNode StsOnnxNode;

typedef struct {
    int index;
    StsOnnxRole role;
    const char *name; /* (nullable) until the graph is tidied */
    int type;
    int rank; /* -1 if it is not known */
    StsOnnxSize *shape;
    /* (nullable): the contents of a short tensor of integers, such as a shape being put together */
    StsOnnxSize *items;
    int n_items;
    GBytes *data;          /* (nullable): row-major and little-endian, of the right length */
    const char *location;  /* (nullable): the file that holds its data, if that is another */
    StsOnnxNode *producer; /* (nullable) */
    int step;              /* that makes it or, if it is stored, first uses it; or -1 */
    int tensor;            /* its place in `weights`, or -1 */
} StsOnnxValue;

typedef enum {
    STS_ONNX_ATTRIBUTE_INT,
    STS_ONNX_ATTRIBUTE_FLOAT,
    STS_ONNX_ATTRIBUTE_INTS,
    STS_ONNX_ATTRIBUTE_FLOATS,
    STS_ONNX_ATTRIBUTE_STRING,
    STS_ONNX_ATTRIBUTE_STRINGS,
    STS_ONNX_ATTRIBUTE_TENSOR,
    STS_ONNX_ATTRIBUTE_OTHER, /* `string` describes it: a subgraph and the like */
} StsOnnxAttributeKind;

typedef struct {
    const char *name;
    StsOnnxAttributeKind kind;
    int count; /* 1 for a single number or string */
    const int64_t *ints;
    const float *floats;
    const char *const *strings;
    const StsOnnxValue *tensor;
} StsOnnxAttribute;

struct StsOnnxNode {
    const char *op;
    const char *domain; /* (nullable): NULL for the standard operators */
    const char *name;   /* (nullable) */
    const char *scope;  /* (nullable): the path of the module that it came from */
    int n_inputs, n_outputs, n_attributes;
    StsOnnxValue **inputs, **outputs; /* NULL where an optional one is left out */
    const StsOnnxAttribute *attributes;
    int call;    /* of a graph that was built: the step that made it, in the run's recording */
    bool is_end; /* a step that stands for an input or an output of the graph */
};

typedef struct StsOnnxGraph {
    const char *name, *producer; /* (nullable) */
    int64_t ir_version, opset;
    GPtrArray *values, *nodes;
    GPtrArray *inputs, *outputs; /* values; the inputs without the weights */
    /* These four are of a graph that was read. */
    GPtrArray *steps;    /* nodes: one for each input, then `nodes`, then one for each output */
    GPtrArray *weights;  /* the values that are its file's tensors, in their order */
    GPtrArray *mappings; /* of the files that hold external data */
    GPtrArray *notes;    /* translated sentences on what could not be read */
    StsOnnxSymbols *symbols;
    /* Inference sets this when a node works only if a size that may vary has a certain value. */
    bool has_pinned;
    StsOnnxSize pinned;
    int64_t pinned_at;
    GPtrArray *blocks;
    int64_t n_allocated; /* bytes */
} StsOnnxGraph;

StsOnnxGraph *sts_onnx_graph_new(void);
void sts_onnx_graph_free(StsOnnxGraph *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsOnnxGraph, sts_onnx_graph_free)

/* These return memory that lives as long as the graph. @source: (nullable): NULL for zeros. */
void *sts_onnx_graph_copy(StsOnnxGraph *self, const void *source, size_t count, size_t item_size);
/* @text: (nullable): any bytes, as for sts_onnx_dup_printable(). */
const char *sts_onnx_graph_keep(StsOnnxGraph *self, const char *text);
/* Returns: (transfer full): @text as valid UTF-8 on one line, cut if it is very long. */
char *sts_onnx_dup_printable(const char *text);
void sts_onnx_graph_add_note(StsOnnxGraph *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Of no known type or rank. @name: (nullable) */
StsOnnxValue *sts_onnx_graph_add_value(StsOnnxGraph *self, StsOnnxRole role, const char *name);
/* Adds a copy of @model, whose attributes must live as long as the graph, and infers its results.
 * Without `outputs` it gets new ones. */
StsOnnxNode *sts_onnx_graph_add_node(StsOnnxGraph *self, const StsOnnxNode *model);
/* Fills `steps`, once the graph is whole. */
void sts_onnx_graph_list_steps(StsOnnxGraph *self);
/* Each unknown size becomes a nameless symbol. */
void sts_onnx_graph_set_shape(StsOnnxGraph *self, StsOnnxValue *value, int rank,
                              const StsOnnxSize *shape);
void sts_onnx_graph_set_fixed_shape(StsOnnxGraph *self, StsOnnxValue *value, int rank,
                                    const int64_t *shape);
/* @data: (transfer full). The type and the shape come first. A constant also gets its items. */
void sts_onnx_graph_set_data(StsOnnxGraph *self, StsOnnxValue *value, GBytes *data);
/* Reads the items of a short tensor of integers from its data. */
void sts_onnx_graph_read_items(StsOnnxGraph *self, StsOnnxValue *value);
/* Works out what it can of the types, shapes and items of the results of @node. */
void sts_onnx_graph_infer(StsOnnxGraph *self, StsOnnxNode *node);
/* For a graph that was built: folds what is constant, merges equal nodes, drops those that no
 * output needs, and names the rest. A value that is left without a name is not in use. */
void sts_onnx_graph_tidy(StsOnnxGraph *self, const char *const *output_names);

/* Returns: (transfer full): "(batch, 3)", "(4,)", "()", or "?" if the rank is not known. */
char *sts_onnx_graph_dup_shape(const StsOnnxGraph *self, const StsOnnxValue *value);
/* Whether it is a few stored numbers that say how a node works, such as a shape, not a weight. */
bool sts_onnx_value_is_setting(const StsOnnxValue *self);
/* -1 unless every size is a number. */
int64_t sts_onnx_value_get_numel(const StsOnnxValue *self);
bool sts_onnx_value_read(const StsOnnxValue *self, int64_t position, StsScalar *number);
/* Returns: (nullable) */
const StsOnnxAttribute *sts_onnx_node_find(const StsOnnxNode *self, const char *name,
                                           StsOnnxAttributeKind kind);
int64_t sts_onnx_node_get_int(const StsOnnxNode *self, const char *name, int64_t fallback);
/* Returns: (nullable): its first result, or the output that it stands for. */
const StsOnnxValue *sts_onnx_node_get_shown(const StsOnnxNode *self);
