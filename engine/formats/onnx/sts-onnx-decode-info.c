/* What a file says of a value's type and shape, joined with what inference found. */
#include <string.h>

#include "engine/formats/onnx/sts-onnx-decode.h"

static StsOnnxSize decode_size(StsOnnxGraph *graph, const Onnx__TensorShapeProto__Dimension *dim) {
    if (dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
        dim->dim_value >= 0)
        return sts_onnx_number(dim->dim_value);
    if (dim->value_case != ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM ||
        *dim->dim_param == '\0' || g_str_equal(dim->dim_param, "?"))
        return STS_ONNX_UNKNOWN;
    g_autofree char *name = sts_onnx_dup_printable(dim->dim_param);
    return sts_onnx_symbol(graph->symbols, name);
}

/* A name such as unk__7 or Addoutput_dim_1 says less than a formula of the inputs' sizes. Only the
 * names of an output's axes are ever chosen by a person. */
static StsOnnxSize choose_size(StsOnnxGraph *graph, const Onnx__TensorShapeProto__Dimension *dim,
                               StsOnnxSize inferred, bool is_returned) {
    StsOnnxSize stated = decode_size(graph, dim);
    if (stated.n_symbols <= 0)
        return stated.n_symbols < 0 ? inferred : stated;
    bool is_chosen = is_returned && strstr(dim->dim_param, "_dim_") == NULL &&
                     !g_str_has_prefix(dim->dim_param, "unk__");
    return sts_onnx_size_is_fixed(inferred) ||
                   (!is_chosen && sts_onnx_size_is_named(graph->symbols, inferred))
               ? inferred
               : stated;
}

void sts_onnx_apply_info(StsOnnxGraph *graph, const Onnx__ValueInfoProto *info, bool is_returned,
                         StsOnnxValue *value) {
    if (info == NULL || info->type == NULL)
        return;
    if (info->type->value_case == ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE)
        value->type = STS_ONNX_SEQUENCE;
    if (info->type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
        return;
    const Onnx__TypeProto__Tensor *tensor = info->type->tensor_type;
    value->type = tensor->elem_type > 0 ? tensor->elem_type : value->type;
    if (tensor->shape == NULL || tensor->shape->n_dim > STS_MAX_RANK)
        return;
    int rank = (int)tensor->shape->n_dim;
    StsOnnxSize shape[STS_MAX_RANK];
    for (int dim = 0; dim < rank; dim++)
        shape[dim] =
            choose_size(graph, tensor->shape->dim[dim],
                        rank == value->rank ? value->shape[dim] : STS_ONNX_UNKNOWN, is_returned);
    /* Rules take the items of a value to fit the shape that they were made with. */
    for (int dim = 0; dim < MAX(rank, 1) && value->items != NULL; dim++) {
        if (rank != value->rank ||
            (rank > 0 && !sts_onnx_size_equal(shape[dim], value->shape[dim]))) {
            value->items = NULL;
            value->n_items = 0;
        }
    }
    sts_onnx_graph_set_shape(graph, value, rank, shape);
}

void sts_onnx_apply_branches(StsOnnxGraph *graph, const Onnx__NodeProto *node, size_t output,
                             StsOnnxValue *value) {
    StsOnnxValue branches[2] = {{.rank = -1}, {.rank = -1}};
    for (size_t i = 0; i < MIN(node->n_attribute, G_N_ELEMENTS(branches)); i++)
        if (node->attribute[i]->g != NULL && output < node->attribute[i]->g->n_output)
            sts_onnx_apply_info(graph, node->attribute[i]->g->output[output], false, &branches[i]);
    value->type = branches[0].type;
    if (branches[0].rank != branches[1].rank)
        return;
    for (int dim = 0; dim < branches[0].rank; dim++)
        if (!sts_onnx_size_equal(branches[0].shape[dim], branches[1].shape[dim]))
            branches[0].shape[dim] = STS_ONNX_UNKNOWN;
    sts_onnx_graph_set_shape(graph, value, branches[0].rank, branches[0].shape);
}
