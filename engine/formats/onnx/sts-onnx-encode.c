/* A graph as the bytes of a file. The messages borrow the graph's strings and data. */
#include "engine/formats/onnx/sts-onnx-file.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#include "onnx.pb-c.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

typedef struct {
    const StsOnnxGraph *graph;
    GPtrArray *blocks;
    StsOnnxWeights weights;
} Encoder;

bool sts_onnx_is_built_in(void) { return true; }

static void *hold(Encoder *self, void *block) {
    g_ptr_array_add(self->blocks, block);
    return block;
}

static void *new_array(Encoder *self, size_t count, size_t item_size) {
    return hold(self, g_malloc0_n(count + 1, item_size));
}

static void *new_message(Encoder *self, const ProtobufCMessageDescriptor *descriptor) {
    void *message = hold(self, g_malloc(descriptor->sizeof_message));
    protobuf_c_message_init(descriptor, message);
    return message;
}

static void point_elsewhere(Encoder *self, Onnx__TensorProto *tensor) {
    Onnx__StringStringEntryProto *entry =
        new_message(self, &onnx__string_string_entry_proto__descriptor);
    entry->key = "location";
    entry->value = "weights";
    tensor->external_data = new_array(self, 1, sizeof(void *));
    tensor->external_data[tensor->n_external_data++] = entry;
    tensor->has_data_location = true;
    tensor->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
}

static Onnx__TensorProto *encode_tensor(Encoder *self, const StsOnnxValue *value) {
    Onnx__TensorProto *tensor = new_message(self, &onnx__tensor_proto__descriptor);
    tensor->name = (char *)value->name;
    tensor->has_data_type = true;
    tensor->data_type = value->type;
    tensor->n_dims = value->rank;
    tensor->dims = new_array(self, value->rank, sizeof *tensor->dims);
    for (int dim = 0; dim < value->rank; dim++)
        tensor->dims[dim] = value->shape[dim].offset;
    if (self->weights == STS_ONNX_WEIGHTS_LEFT_OUT && value->items == NULL &&
        !sts_onnx_value_is_setting(value)) {
        point_elsewhere(self, tensor);
        return tensor;
    }
    tensor->has_raw_data = true;
    const void *bytes = g_bytes_get_data(value->data, &tensor->raw_data.len);
    tensor->raw_data.data = (uint8_t *)(bytes != NULL ? bytes : "");
    return tensor;
}

static Onnx__TensorShapeProto__Dimension *encode_size(Encoder *self, StsOnnxSize size) {
    Onnx__TensorShapeProto__Dimension *dim =
        new_message(self, &onnx__tensor_shape_proto__dimension__descriptor);
    if (sts_onnx_size_is_fixed(size)) {
        dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        dim->dim_value = size.offset;
    } else if (sts_onnx_size_is_named(self->graph->symbols, size)) {
        GString *text = g_string_new(NULL);
        sts_onnx_size_print(self->graph->symbols, size, text);
        dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
        dim->dim_param = hold(self, g_string_free(text, FALSE));
    }
    return dim;
}

static Onnx__ValueInfoProto *encode_info(Encoder *self, const StsOnnxValue *value) {
    Onnx__TensorShapeProto *shape = new_message(self, &onnx__tensor_shape_proto__descriptor);
    shape->dim = new_array(self, MAX(value->rank, 0), sizeof(void *));
    for (int dim = 0; dim < value->rank; dim++)
        shape->dim[shape->n_dim++] = encode_size(self, value->shape[dim]);
    Onnx__TypeProto__Tensor *tensor = new_message(self, &onnx__type_proto__tensor__descriptor);
    tensor->has_elem_type = true;
    tensor->elem_type = value->type;
    tensor->shape = shape;
    Onnx__ValueInfoProto *info = new_message(self, &onnx__value_info_proto__descriptor);
    info->name = (char *)value->name;
    info->type = new_message(self, &onnx__type_proto__descriptor);
    info->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    info->type->tensor_type = tensor;
    return info;
}

static ProtobufCBinaryData encode_text(const char *text) {
    return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

static Onnx__AttributeProto *encode_attribute(Encoder *self, const StsOnnxAttribute *attribute) {
    Onnx__AttributeProto *message = new_message(self, &onnx__attribute_proto__descriptor);
    message->name = (char *)attribute->name;
    message->has_type = true;
    switch (attribute->kind) {
    case STS_ONNX_ATTRIBUTE_INT:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
        message->has_i = true;
        message->i = attribute->ints[0];
        break;
    case STS_ONNX_ATTRIBUTE_FLOAT:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT;
        message->has_f = true;
        message->f = attribute->floats[0];
        break;
    case STS_ONNX_ATTRIBUTE_INTS:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS;
        message->n_ints = attribute->count;
        message->ints = (int64_t *)attribute->ints;
        break;
    case STS_ONNX_ATTRIBUTE_FLOATS:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOATS;
        message->n_floats = attribute->count;
        message->floats = (float *)attribute->floats;
        break;
    case STS_ONNX_ATTRIBUTE_STRINGS:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRINGS;
        message->strings = new_array(self, attribute->count, sizeof *message->strings);
        for (int i = 0; i < attribute->count; i++)
            message->strings[message->n_strings++] = encode_text(attribute->strings[i]);
        break;
    case STS_ONNX_ATTRIBUTE_TENSOR:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR;
        message->t = encode_tensor(self, attribute->tensor);
        break;
    default:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING;
        message->has_s = true;
        message->s = encode_text(attribute->strings[0]);
    }
    return message;
}

static char **encode_names(Encoder *self, int count, StsOnnxValue *const *values) {
    char **names = new_array(self, count, sizeof *names);
    for (int i = 0; i < count; i++)
        names[i] = (char *)(values[i] != NULL ? values[i]->name : "");
    return names;
}

static Onnx__NodeProto *encode_node(Encoder *self, const StsOnnxNode *node) {
    Onnx__NodeProto *message = new_message(self, &onnx__node_proto__descriptor);
    message->op_type = (char *)node->op;
    message->name = (char *)node->name;
    message->domain = (char *)node->domain;
    message->n_input = node->n_inputs;
    message->input = encode_names(self, node->n_inputs, node->inputs);
    message->n_output = node->n_outputs;
    message->output = encode_names(self, node->n_outputs, node->outputs);
    message->attribute = new_array(self, node->n_attributes, sizeof(void *));
    for (int i = 0; i < node->n_attributes; i++)
        message->attribute[message->n_attribute++] = encode_attribute(self, &node->attributes[i]);
    return message;
}

static Onnx__NodeProto *encode_constant(Encoder *self, StsOnnxValue *value) {
    StsOnnxAttribute contents = {"value", STS_ONNX_ATTRIBUTE_TENSOR, .tensor = value};
    return encode_node(self, &(StsOnnxNode){"Constant", .name = value->name, .n_outputs = 1,
                                            .outputs = &value, .n_attributes = 1,
                                            .attributes = &contents});
}

static Onnx__GraphProto *encode_graph(Encoder *self) {
    const StsOnnxGraph *graph = self->graph;
    Onnx__GraphProto *message = new_message(self, &onnx__graph_proto__descriptor);
    message->name = (char *)graph->name;
    message->input = new_array(self, graph->values->len, sizeof(void *));
    message->initializer = new_array(self, graph->values->len, sizeof(void *));
    message->node = new_array(self, graph->values->len + graph->nodes->len, sizeof(void *));
    message->output = new_array(self, graph->outputs->len, sizeof(void *));
    for (guint i = 0; i < graph->inputs->len; i++)
        message->input[message->n_input++] = encode_info(self, graph->inputs->pdata[i]);
    for (guint i = 0; i < graph->values->len; i++) {
        StsOnnxValue *value = graph->values->pdata[i];
        bool is_weight = value->name != NULL && value->role == STS_ONNX_WEIGHT;
        if (is_weight && value->data != NULL)
            message->initializer[message->n_initializer++] = encode_tensor(self, value);
        if (is_weight && (self->weights == STS_ONNX_WEIGHTS_ALSO_INPUTS || value->data == NULL))
            message->input[message->n_input++] = encode_info(self, value);
        if (value->name != NULL && value->role == STS_ONNX_CONSTANT)
            message->node[message->n_node++] = encode_constant(self, value);
    }
    for (guint i = 0; i < graph->nodes->len; i++)
        message->node[message->n_node++] = encode_node(self, graph->nodes->pdata[i]);
    for (guint i = 0; i < graph->outputs->len; i++)
        message->output[message->n_output++] = encode_info(self, graph->outputs->pdata[i]);
    return message;
}

GBytes *sts_onnx_serialize(const StsOnnxGraph *graph, StsOnnxWeights weights, GError **error) {
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
    Encoder encoder = {graph, blocks, weights};
    Onnx__OperatorSetIdProto opset = ONNX__OPERATOR_SET_ID_PROTO__INIT, *opsets = &opset;
    opset.domain = "";
    opset.has_version = true;
    opset.version = graph->opset;
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = true;
    model.ir_version = graph->ir_version;
    model.producer_name = "stridescope";
    model.producer_version = STS_VERSION;
    model.n_opset_import = 1;
    model.opset_import = &opsets;
    model.graph = encode_graph(&encoder);
    size_t n_bytes = onnx__model_proto__get_packed_size(&model);
    if (n_bytes > G_MAXINT32) {
        sts_fail(error, STS_ERROR_INVALID,
                 _("an ONNX file holds at most 2 GiB, and this model is larger; pass "
                   "export_params=False, or export its parts"));
        return NULL;
    }
    uint8_t *bytes = g_try_malloc(n_bytes);
    if (bytes == NULL) {
        sts_fail(error, STS_ERROR_OUT_OF_MEMORY, _("there is no memory left for the ONNX file"));
        return NULL;
    }
    return g_bytes_new_take(bytes, onnx__model_proto__pack(&model, bytes));
}
