/* The bytes of a file as a graph. */
#include "engine/formats/onnx/sts-onnx-decode.h"

#include <string.h>

#define MAX_NODES 100000
#define MAX_ATTRIBUTE_BYTES 200
#define FIRST_IR_WITH_OPSETS 3

typedef struct {
    StsOnnxDecoder decoder;
    StsOnnxGraph *graph;
    GHashTable *values; /* by the names in the file */
    GHashTable *infos;  /* what the file says of a name */
    GHashTable *returned;
} Reading;

static const char *or_empty(const char *text) { return text != NULL ? text : ""; }

static StsOnnxValue *define(Reading *self, StsOnnxRole role, const char *name) {
    StsOnnxValue *value = sts_onnx_graph_add_value(self->graph, role, or_empty(name));
    if (g_hash_table_insert(self->values, (void *)or_empty(name), value))
        return value;
    return sts_formats_fail(self->decoder.error, STS_FORMATS_ERROR_DAMAGED,
                            _("Its graph has two values called “%s”."), value->name);
}

static StsOnnxValue *find(Reading *self, const char *name) {
    StsOnnxValue *value = g_hash_table_lookup(self->values, or_empty(name));
    if (value != NULL)
        return value;
    return sts_formats_fail(self->decoder.error, STS_FORMATS_ERROR_DAMAGED,
                            _("Its graph uses “%s”, which is no input, weight or result."),
                            sts_onnx_graph_keep(self->graph, or_empty(name)));
}

static const char *const *keep_texts(Reading *self, size_t count,
                                     const ProtobufCBinaryData *texts) {
    const char **kept = sts_onnx_graph_copy(self->graph, NULL, count, sizeof *kept);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *text = g_strndup(texts[i].len > 0 ? (const char *)texts[i].data : "",
                                          MIN(texts[i].len, MAX_ATTRIBUTE_BYTES));
        kept[i] = sts_onnx_graph_keep(self->graph, text);
    }
    return kept;
}

static const char *const *describe_other(Reading *self, const Onnx__AttributeProto *message) {
    gulong count = message->g != NULL ? message->g->n_node : 0;
    g_autofree char *text =
        message->g != NULL
            ? g_strdup_printf(ngettext("a graph of %lu node", "a graph of %lu nodes", count), count)
            : g_strdup("…");
    return keep_texts(self, 1, &(ProtobufCBinaryData){strlen(text), (uint8_t *)text});
}

/* The oldest files give no type, so the field that is there decides. */
static gboolean decode_attribute(Reading *self, const Onnx__AttributeProto *message,
                                 StsOnnxAttribute *attribute) {
    StsOnnxGraph *graph = self->graph;
    Onnx__AttributeProto__AttributeType type = message->type;
    const char *name = sts_onnx_graph_keep(graph, or_empty(message->name));
    if (message->t != NULL) {
        StsOnnxValue *tensor = sts_onnx_graph_add_value(graph, STS_ONNX_RESULT, name);
        *attribute = (StsOnnxAttribute){name, STS_ONNX_ATTRIBUTE_TENSOR, .tensor = tensor};
        return sts_onnx_decode_tensor(&self->decoder, message->t, tensor);
    }
    if (message->n_ints > 0 || type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS)
        *attribute = (StsOnnxAttribute){
            name, STS_ONNX_ATTRIBUTE_INTS, (int)message->n_ints,
            .ints = sts_onnx_graph_copy(graph, message->ints, message->n_ints, sizeof(int64_t))};
    else if (message->n_floats > 0 || type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOATS)
        *attribute =
            (StsOnnxAttribute){name, STS_ONNX_ATTRIBUTE_FLOATS, (int)message->n_floats,
                               .floats = sts_onnx_graph_copy(graph, message->floats,
                                                             message->n_floats, sizeof(float))};
    else if (message->n_strings > 0)
        *attribute =
            (StsOnnxAttribute){name, STS_ONNX_ATTRIBUTE_STRINGS, (int)message->n_strings,
                               .strings = keep_texts(self, message->n_strings, message->strings)};
    else if (type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT || (type == 0 && message->has_i))
        *attribute =
            (StsOnnxAttribute){name, STS_ONNX_ATTRIBUTE_INT, 1,
                               .ints = sts_onnx_graph_copy(graph, &message->i, 1, sizeof(int64_t))};
    else if (type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT || (type == 0 && message->has_f))
        *attribute =
            (StsOnnxAttribute){name, STS_ONNX_ATTRIBUTE_FLOAT, 1,
                               .floats = sts_onnx_graph_copy(graph, &message->f, 1, sizeof(float))};
    else if (type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING || message->has_s)
        *attribute = (StsOnnxAttribute){name, STS_ONNX_ATTRIBUTE_STRING, 1,
                                        .strings = keep_texts(self, 1, &message->s)};
    else
        *attribute = (StsOnnxAttribute){name, STS_ONNX_ATTRIBUTE_OTHER, 1,
                                        .strings = describe_other(self, message)};
    return TRUE;
}

static bool is_standard(const char *domain) {
    return domain == NULL || *domain == '\0' || g_str_equal(domain, "ai.onnx");
}

static gboolean decode_constant(Reading *self, const Onnx__NodeProto *message) {
    StsOnnxValue *value = define(self, STS_ONNX_CONSTANT, message->output[0]);
    StsOnnxAttribute given;
    if (value == NULL)
        return FALSE;
    if (message->attribute[0]->t != NULL)
        return sts_onnx_decode_tensor(&self->decoder, message->attribute[0]->t, value);
    decode_attribute(self, message->attribute[0], &given);
    if (given.ints == NULL && given.floats == NULL)
        return TRUE;
    bool is_list = given.kind == STS_ONNX_ATTRIBUTE_INTS || given.kind == STS_ONNX_ATTRIBUTE_FLOATS;
    value->type = given.ints != NULL ? STS_ONNX_INT64 : STS_ONNX_FLOAT;
    sts_onnx_graph_set_fixed_shape(self->graph, value, is_list, &(int64_t){given.count});
    sts_onnx_graph_set_data(self->graph, value,
                            given.ints != NULL
                                ? g_bytes_new(given.ints, given.count * sizeof *given.ints)
                                : g_bytes_new(given.floats, given.count * sizeof *given.floats));
    return TRUE;
}

static gboolean decode_node(Reading *self, const Onnx__NodeProto *message) {
    StsOnnxGraph *graph = self->graph;
    if (*or_empty(message->op_type) == '\0')
        return STS_REFUSE(self->decoder.error, DAMAGED, _("One of its nodes has no operator."));
    if (is_standard(message->domain) && g_str_equal(message->op_type, "Constant") &&
        message->n_output == 1 && message->n_attribute == 1)
        return decode_constant(self, message);
    g_autoptr(GPtrArray) captures = sts_onnx_list_captures(message);
    g_autofree StsOnnxValue **inputs = g_new0(StsOnnxValue *, message->n_input + captures->len + 1);
    g_autofree StsOnnxValue **outputs = g_new0(StsOnnxValue *, message->n_output + 1);
    StsOnnxAttribute *attributes =
        sts_onnx_graph_copy(graph, NULL, message->n_attribute, sizeof *attributes);
    StsOnnxNode node = {
        sts_onnx_graph_keep(graph, message->op_type),
        is_standard(message->domain) ? NULL : sts_onnx_graph_keep(graph, message->domain),
        *or_empty(message->name) != '\0' ? sts_onnx_graph_keep(graph, message->name) : NULL,
        .n_inputs = (int)(message->n_input + captures->len),
        .n_outputs = (int)message->n_output,
        .n_attributes = (int)message->n_attribute,
        .inputs = inputs,
        .outputs = outputs,
        .attributes = attributes};
    for (size_t i = 0; i < (size_t)node.n_inputs; i++) {
        const char *name =
            i < message->n_input ? message->input[i] : captures->pdata[i - message->n_input];
        if (*name != '\0' && (inputs[i] = find(self, name)) == NULL)
            return FALSE;
    }
    for (int i = 0; i < node.n_outputs; i++)
        if (*message->output[i] != '\0' &&
            (outputs[i] = define(self, STS_ONNX_RESULT, message->output[i])) == NULL)
            return FALSE;
    for (int i = 0; i < node.n_attributes; i++)
        if (!decode_attribute(self, message->attribute[i], &attributes[i]))
            return FALSE;
    sts_onnx_graph_add_node(graph, &node);
    for (int i = 0; i < node.n_outputs; i++) {
        if (outputs[i] != NULL && g_str_equal(node.op, "If"))
            sts_onnx_apply_branches(graph, message, i, outputs[i]);
        if (outputs[i] != NULL)
            sts_onnx_apply_info(graph, g_hash_table_lookup(self->infos, message->output[i]),
                                g_hash_table_contains(self->returned, message->output[i]),
                                outputs[i]);
    }
    return graph->n_allocated <= self->decoder.budget ||
           STS_REFUSE(self->decoder.error, TOO_LARGE,
                      _("It is too large for this computer’s memory."));
}

static gboolean decode_sources(Reading *self, const Onnx__GraphProto *message) {
    for (size_t i = 0; i < message->n_initializer; i++) {
        StsOnnxValue *weight = define(self, STS_ONNX_WEIGHT, message->initializer[i]->name);
        if (weight == NULL ||
            !sts_onnx_decode_tensor(&self->decoder, message->initializer[i], weight))
            return FALSE;
    }
    for (size_t i = 0; i < message->n_sparse_initializer; i++) {
        const Onnx__SparseTensorProto *sparse = message->sparse_initializer[i];
        StsOnnxValue *weight =
            define(self, STS_ONNX_WEIGHT, sparse->values != NULL ? sparse->values->name : NULL);
        if (weight == NULL)
            return FALSE;
        weight->type = sparse->values != NULL ? sparse->values->data_type : STS_ONNX_UNDEFINED;
        sts_onnx_graph_set_fixed_shape(self->graph, weight, (int)sparse->n_dims, sparse->dims);
        sts_onnx_graph_add_note(self->graph, _("Sparse weights have only shapes."));
    }
    for (size_t i = 0; i < message->n_input; i++) {
        const StsOnnxValue *same =
            g_hash_table_lookup(self->values, or_empty(message->input[i]->name));
        /* Older files list every weight as an input too. */
        if (same != NULL && same->role == STS_ONNX_WEIGHT)
            continue;
        StsOnnxValue *input = define(self, STS_ONNX_INPUT, message->input[i]->name);
        if (input == NULL)
            return FALSE;
        sts_onnx_apply_info(self->graph, message->input[i], false, input);
        g_ptr_array_add(self->graph->inputs, input);
    }
    return TRUE;
}

static gboolean decode_graph(Reading *self, const Onnx__GraphProto *message) {
    if (message->n_node + message->n_input + message->n_output > MAX_NODES)
        return STS_REFUSE(self->decoder.error, TOO_LARGE, _("Its graph has more than %d nodes."),
                          MAX_NODES);
    for (size_t i = 0; i < message->n_value_info; i++)
        g_hash_table_insert(self->infos, (void *)or_empty(message->value_info[i]->name),
                            message->value_info[i]);
    for (size_t i = 0; i < message->n_output; i++) {
        g_hash_table_insert(self->infos, (void *)or_empty(message->output[i]->name),
                            message->output[i]);
        g_hash_table_add(self->returned, (void *)or_empty(message->output[i]->name));
    }
    g_autoptr(GArray) order = sts_onnx_order_nodes(message, self->decoder.error);
    if (order == NULL || !decode_sources(self, message))
        return FALSE;
    for (guint i = 0; i < order->len; i++)
        if (!decode_node(self, message->node[g_array_index(order, guint, i)]))
            return FALSE;
    for (size_t i = 0; i < message->n_output; i++) {
        StsOnnxValue *output = find(self, message->output[i]->name);
        if (output == NULL)
            return FALSE;
        g_ptr_array_add(self->graph->outputs, output);
    }
    sts_onnx_graph_list_steps(self->graph);
    return self->graph->steps->len > 0 ||
           STS_REFUSE(self->decoder.error, DAMAGED, _("Its graph is empty."));
}

static gboolean decode_model(Reading *self, const Onnx__ModelProto *model) {
    StsOnnxGraph *graph = self->graph;
    if (model->graph == NULL)
        return STS_REFUSE(self->decoder.error, DAMAGED,
                          _("It holds no graph, so it is cut short or is not an ONNX model."));
    if (model->n_opset_import == 0 && model->ir_version >= FIRST_IR_WITH_OPSETS)
        return STS_REFUSE(self->decoder.error, DAMAGED,
                          _("It names no opset, so it is cut short or damaged."));
    graph->ir_version = model->ir_version;
    for (size_t i = 0; i < model->n_opset_import; i++)
        if (is_standard(model->opset_import[i]->domain))
            graph->opset = model->opset_import[i]->version;
    g_autofree char *producer =
        g_strjoin(" ", or_empty(model->producer_name), or_empty(model->producer_version), NULL);
    graph->producer = *g_strstrip(producer) != '\0' ? sts_onnx_graph_keep(graph, producer) : NULL;
    graph->name = sts_onnx_graph_keep(graph, model->graph->name);
    return decode_graph(self, model->graph);
}

/* Two bytes of a file can stand for a message of two hundred. */
static void *allocate(void *room, size_t size) {
    *(int64_t *)room -= (int64_t)(size + 2 * sizeof(void *));
    return *(int64_t *)room >= 0 ? g_try_malloc(MAX(size, 1)) : NULL;
}

static void release(void *room, void *block) { g_free(block); }

StsOnnxGraph *sts_onnx_parse(StsMapping *mapping, const char *folder, int64_t budget,
                             GError **error) {
    g_autoptr(GByteArray) skimmed = sts_onnx_skim(mapping, budget, error);
    if (skimmed == NULL)
        return NULL;
    int64_t room = budget - skimmed->len;
    ProtobufCAllocator allocator = {allocate, release, &room};
    Onnx__ModelProto *model = onnx__model_proto__unpack(&allocator, skimmed->len, skimmed->data);
    if (model == NULL && room < 0)
        return sts_formats_fail(error, STS_FORMATS_ERROR_TOO_LARGE,
                                _("It is too large for this computer’s memory."));
    if (model == NULL)
        return sts_formats_fail(error, STS_FORMATS_ERROR_DAMAGED,
                                _("Its fields are not those of an ONNX model."));
    g_autoptr(StsOnnxGraph) graph = sts_onnx_graph_new();
    g_autoptr(GHashTable) companions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) infos = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) returned = g_hash_table_new(g_str_hash, g_str_equal);
    Reading reading = {
        {graph, mapping, folder, room, companions, error}, graph, values, infos, returned};
    gboolean done = decode_model(&reading, model);
    onnx__model_proto__free_unpacked(model, &allocator);
    return done ? g_steal_pointer(&graph) : NULL;
}
