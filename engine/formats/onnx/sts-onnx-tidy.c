/* The last pass over a graph that was built. */
#include "engine/formats/onnx/sts-onnx-graph.h"

typedef struct {
    StsOnnxGraph *graph;
    StsOnnxValue **stand_ins; /* by index: the earlier value that equals it */
    GHashTable *seen;         /* descriptions to nodes */
    GHashTable *names;        /* to how often each was asked for */
} Tidying;

static bool is_constant(const StsOnnxValue *value) {
    for (int i = 0; i < value->n_items; i++)
        if (!sts_onnx_size_is_fixed(value->items[i]))
            return false;
    return value->items != NULL && value->type == STS_ONNX_INT64;
}

static void fold(StsOnnxValue *value) {
    int64_t numbers[STS_ONNX_MAX_ITEMS];
    for (int i = 0; i < value->n_items; i++)
        numbers[i] = value->items[i].offset;
    value->role = STS_ONNX_CONSTANT;
    value->producer = NULL;
    value->data = g_bytes_new(numbers, (size_t)value->n_items * sizeof *numbers);
}

static void describe_attribute(const StsOnnxAttribute *attribute, GString *text) {
    g_string_append_printf(text, " %s=%p", attribute->name, (const void *)attribute->tensor);
    for (int i = 0; i < attribute->count; i++) {
        if (attribute->ints != NULL)
            g_string_append_printf(text, ",%" G_GINT64_FORMAT, attribute->ints[i]);
        else if (attribute->floats != NULL)
            g_string_append_printf(text, ",%a", attribute->floats[i]);
        else if (attribute->strings != NULL)
            g_string_append_printf(text, ",%s", attribute->strings[i]);
    }
}

static void merge_node(Tidying *self, StsOnnxNode *node) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %d", node->op, node->n_outputs);
    for (int i = 0; i < node->n_inputs; i++) {
        StsOnnxValue **input = &node->inputs[i];
        if (*input != NULL && self->stand_ins[(*input)->index] != NULL)
            *input = self->stand_ins[(*input)->index];
        g_string_append_printf(text, " %d", *input != NULL ? (*input)->index : -1);
    }
    for (int i = 0; i < node->n_attributes; i++)
        describe_attribute(&node->attributes[i], text);
    const StsOnnxNode *twin = g_hash_table_lookup(self->seen, text->str);
    bool is_unique = g_str_has_prefix(node->op, "Random") || g_str_equal(node->op, "Dropout") ||
                     node->domain != NULL;
    for (int i = 0; twin != NULL && !is_unique && i < node->n_outputs; i++)
        self->stand_ins[node->outputs[i]->index] = twin->outputs[i];
    if (twin == NULL)
        g_hash_table_insert(self->seen, g_strdup(text->str), node);
    g_string_free(text, TRUE);
}

static void drop_unneeded(StsOnnxGraph *graph, bool *is_needed) {
    for (guint i = 0; i < graph->outputs->len; i++)
        is_needed[((StsOnnxValue *)graph->outputs->pdata[i])->index] = true;
    for (guint place = graph->nodes->len; place-- > 0;) {
        StsOnnxNode *node = graph->nodes->pdata[place];
        bool is_kept = false;
        for (int i = 0; i < node->n_outputs; i++)
            is_kept |= node->outputs[i]->producer == node && is_needed[node->outputs[i]->index];
        for (int i = 0; is_kept && i < node->n_inputs; i++)
            if (node->inputs[i] != NULL)
                is_needed[node->inputs[i]->index] = true;
        graph->nodes->pdata[place] = is_kept ? node : NULL;
    }
    guint n_kept = 0;
    for (guint place = 0; place < graph->nodes->len; place++)
        if (graph->nodes->pdata[place] != NULL)
            graph->nodes->pdata[n_kept++] = graph->nodes->pdata[place];
    g_ptr_array_set_size(graph->nodes, (int)n_kept);
}

/* @stem: (transfer full) */
static const char *claim_name(Tidying *self, char *stem) {
    g_autofree char *owned = stem;
    g_autofree char *name = g_strdup(stem);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(self->names, stem));
    while (g_hash_table_contains(self->names, name)) {
        g_free(name);
        name = g_strdup_printf("%s_%d", stem, count++);
    }
    g_hash_table_insert(self->names, g_strdup(name), GINT_TO_POINTER(1));
    g_hash_table_insert(self->names, g_steal_pointer(&owned), GINT_TO_POINTER(MAX(count, 1)));
    return sts_onnx_graph_keep(self->graph, name);
}

static void name_node(Tidying *self, StsOnnxNode *node) {
    bool has_scope = node->scope != NULL && *node->scope != '\0';
    node->name = claim_name(
        self, g_strconcat(has_scope ? "/" : "", has_scope ? node->scope : "", "/", node->op, NULL));
    for (int i = 0; i < node->n_outputs; i++)
        if (node->outputs[i]->name == NULL)
            node->outputs[i]->name =
                claim_name(self, g_strdup_printf("%s_output_%d", node->name, i));
}

/* An output needs a node and a name of its own, even if it is an input or is returned twice. */
static void name_outputs(Tidying *self, const char *const *names) {
    GPtrArray *outputs = self->graph->outputs;
    for (guint i = 0; i < outputs->len; i++) {
        StsOnnxValue *value = outputs->pdata[i];
        if (value->role != STS_ONNX_RESULT || value->name != NULL)
            value = sts_onnx_graph_add_node(
                        self->graph, &(StsOnnxNode){"Identity", .call = G_MAXINT, .n_inputs = 1,
                                                    .n_outputs = 1, .inputs = &value})
                        ->outputs[0];
        value->name = sts_onnx_graph_keep(self->graph, names[i]);
        outputs->pdata[i] = value;
    }
}

void sts_onnx_graph_tidy(StsOnnxGraph *self, const char *const *output_names) {
    g_autofree StsOnnxValue **stand_ins = g_new0(StsOnnxValue *, self->values->len);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Tidying tidying = {self, stand_ins, seen, names};
    for (guint i = 0; i < self->nodes->len; i++) {
        StsOnnxNode *node = self->nodes->pdata[i];
        if (node->n_outputs == 1 && is_constant(node->outputs[0]))
            fold(node->outputs[0]);
        else
            merge_node(&tidying, node);
    }
    for (guint i = 0; i < self->outputs->len; i++) {
        StsOnnxValue *twin = stand_ins[((StsOnnxValue *)self->outputs->pdata[i])->index];
        self->outputs->pdata[i] = twin != NULL ? twin : self->outputs->pdata[i];
    }
    name_outputs(&tidying, output_names);
    g_autofree bool *is_needed = g_new0(bool, self->values->len);
    drop_unneeded(self, is_needed);
    for (guint i = 0; i < self->values->len; i++) {
        StsOnnxValue *value = self->values->pdata[i];
        if (value->role != STS_ONNX_INPUT && !is_needed[i])
            value->name = NULL;
        else if (value->name != NULL && value->role != STS_ONNX_WEIGHT)
            g_hash_table_insert(names, g_strdup(value->name), GINT_TO_POINTER(1));
    }
    for (guint i = 0; i < self->values->len; i++) {
        StsOnnxValue *value = self->values->pdata[i];
        if (is_needed[i] && (value->role == STS_ONNX_WEIGHT || value->role == STS_ONNX_CONSTANT))
            value->name =
                claim_name(&tidying, g_strdup(value->name != NULL ? value->name : "constant"));
    }
    for (guint i = 0; i < self->nodes->len; i++)
        name_node(&tidying, self->nodes->pdata[i]);
}
