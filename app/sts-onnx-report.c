#include "app/sts-onnx-report.h"

#include <glib/gi18n-lib.h>

#include "app/sts-info-profile.h"
#include "engine/formats/onnx/sts-onnx-text.h"
#include "engine/formats/tensors/sts-tensor-recording.h"

static void add_size_json(JsonBuilder *json, const StsOnnxGraph *graph, StsOnnxSize size) {
    g_autoptr(GString) text = g_string_new(NULL);
    sts_onnx_size_print(graph->symbols, size, text);
    if (sts_onnx_size_is_fixed(size))
        json_builder_add_int_value(json, size.offset);
    else if (sts_onnx_size_is_named(graph->symbols, size))
        json_builder_add_string_value(json, text->str);
    else
        json_builder_add_null_value(json);
}

static void add_value_json(JsonBuilder *json, const StsOnnxGraph *graph,
                           const StsOnnxValue *value) {
    json_builder_begin_object(json);
    sts_json_add_string(json, "name", value->name);
    sts_json_add_string(json, "dtype",
                        value->type != STS_ONNX_UNDEFINED ? sts_onnx_type_name(value->type) : NULL);
    if (value->rank < 0) {
        sts_json_add_string(json, "shape", NULL);
    } else {
        sts_json_begin_array(json, "shape");
        for (int dim = 0; dim < value->rank; dim++)
            add_size_json(json, graph, value->shape[dim]);
        json_builder_end_array(json);
    }
    json_builder_end_object(json);
}

static void add_values_json(JsonBuilder *json, const char *key, const StsOnnxGraph *graph,
                            guint count, StsOnnxValue *const *values) {
    sts_json_begin_array(json, key);
    for (guint i = 0; i < count; i++)
        if (values[i] != NULL)
            add_value_json(json, graph, values[i]);
    json_builder_end_array(json);
}

static int by_text(gconstpointer a, gconstpointer b, gpointer unused) { return strcmp(a, b); }

/* Returns: (transfer full): each operator, to how many nodes it has. */
static GTree *count_ops(const StsOnnxGraph *graph) {
    GTree *counts = g_tree_new_full(by_text, NULL, g_free, NULL);
    for (guint i = 0; i < graph->nodes->len; i++) {
        const StsOnnxNode *node = graph->nodes->pdata[i];
        char *op = node->domain != NULL ? g_strjoin(".", node->domain, node->op, NULL)
                                        : g_strdup(node->op);
        int count = GPOINTER_TO_INT(g_tree_lookup(counts, op));
        g_tree_insert(counts, op, GINT_TO_POINTER(count + 1));
    }
    return counts;
}

static gboolean add_count_json(gpointer op, gpointer count, gpointer json) {
    sts_json_add_int(json, op, GPOINTER_TO_INT(count));
    return FALSE;
}

void sts_onnx_add_info_json(JsonBuilder *json, const StsOnnxGraph *graph) {
    g_autoptr(GTree) counts = count_ops(graph);
    sts_json_add_string(json, "producer", graph->producer);
    sts_json_add_int(json, "ir_version", graph->ir_version);
    sts_json_add_int(json, "opset", graph->opset);
    sts_json_add_int(json, "node_count", graph->nodes->len);
    sts_json_begin_object(json, "ops");
    g_tree_foreach(counts, add_count_json, json);
    json_builder_end_object(json);
    add_values_json(json, "inputs", graph, graph->inputs->len, (void *)graph->inputs->pdata);
    add_values_json(json, "outputs", graph, graph->outputs->len, (void *)graph->outputs->pdata);
}

static void add_end_rows(StsTable *table, const char *label, const StsOnnxGraph *graph,
                         const GPtrArray *values) {
    for (guint i = 0; i < values->len; i++) {
        const StsOnnxValue *value = values->pdata[i];
        g_autofree char *shape = sts_onnx_graph_dup_shape(graph, value);
        g_autofree char *text =
            g_strdup_printf("%s: %s %s", value->name, sts_onnx_type_name(value->type), shape);
        sts_info_add_text(table, i == 0 ? label : "", text);
    }
}

static gboolean append_count(gpointer op, gpointer count, gpointer data) {
    GString *text = data;
    g_string_append_printf(text, "%s%d %s", text->len > 0 ? ", " : "", GPOINTER_TO_INT(count),
                           (const char *)op);
    return FALSE;
}

void sts_onnx_add_info_rows(StsTable *table, const StsOnnxGraph *graph) {
    g_autoptr(GTree) counts = count_ops(graph);
    g_autoptr(GString) ops = g_string_new(NULL);
    g_tree_foreach(counts, append_count, ops);
    if (graph->producer != NULL)
        sts_info_add_text(table, _("Written by"), graph->producer);
    sts_info_add_count(table, _("Opset"), graph->opset);
    add_end_rows(table, _("Takes"), graph, graph->inputs);
    add_end_rows(table, _("Gives"), graph, graph->outputs);
    sts_info_add_count(table, _("Nodes"), graph->nodes->len);
    if (ops->len > 0)
        sts_info_add_text(table, "", ops->str);
}

void sts_onnx_add_step_json(JsonBuilder *json, const StsOnnxGraph *graph, int step) {
    const StsOnnxNode *node = graph->steps->pdata[step];
    add_values_json(json, "inputs", graph, node->n_inputs, node->inputs);
    add_values_json(json, "outputs", graph, node->is_end ? 1 : node->n_outputs, node->outputs);
}

static void add_step_rows(StsTable *table, const StsOnnxGraph *graph, int step) {
    const StsOnnxNode *node = graph->steps->pdata[step];
    g_autofree char *call = sts_onnx_graph_dup_call(graph, node);
    bool is_first = true;
    sts_table_add_row(table);
    sts_table_add_cell(table, "%d", step + 1);
    sts_table_add_cell(table, "%s", node->op);
    for (int i = 0; i < (node->is_end ? 1 : node->n_outputs); i++) {
        const StsOnnxValue *value = node->outputs[i];
        if (value == NULL)
            continue;
        if (!is_first) {
            sts_table_add_row(table);
            sts_table_add_cell(table, "%s", "");
            sts_table_add_cell(table, "%s", "");
        }
        g_autofree char *shape = sts_onnx_graph_dup_shape(graph, value);
        sts_table_add_cell(table, "%s", value->name);
        sts_table_add_cell(table, "%s", shape);
        sts_table_add_cell(table, "%s", sts_onnx_type_name(value->type));
        if (is_first && !node->is_end)
            sts_table_add_cell(table, "%s", call + strlen(node->op));
        is_first = false;
    }
}

void sts_onnx_print_steps(const StsRecording *recording, const StsStepQuery *query) {
    g_autoptr(StsTable) table = sts_table_new();
    const char *const headings[] = {_("step"),  _("op"),    _("name"),
                                    _("shape"), _("dtype"), _("arguments")};
    sts_table_add_row(table);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        sts_table_add_cell(table, "%s", headings[i]);
    for (int step = 0; step < sts_recording_get_n_steps(recording); step++)
        if (sts_step_query_matches(query, recording, step))
            add_step_rows(table, sts_recording_get_onnx(recording), step);
    sts_table_print(table);
}
