/* What becomes of the graph once the model has run: a file, a listing and a record. */
#include "engine/export/sts-exporter-private.h"

#include "engine/formats/onnx/sts-onnx-file.h"
#include "engine/formats/onnx/sts-onnx-text.h"
#include "engine/ops/sts-call-listener.h"
#include "engine/record/sts-exports.h"

#define MAX_LISTED_REFUSALS 10
#define MAX_RECORDED_BYTES (4 << 20)

static gboolean check_refusals(const StsExporter *self, GError **error) {
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->graph->nodes->len; i++) {
        const StsOnnxNode *node = self->graph->nodes->pdata[i];
        if (node->domain != NULL && g_hash_table_size(listed) < MAX_LISTED_REFUSALS &&
            g_hash_table_add(listed, (void *)node->scope))
            g_string_append_printf(list, "\n  %s", node->scope);
    }
    return list->len == 0 ||
           sts_fail(error, STS_ERROR_NOT_IMPLEMENTED,
                    _("the model’s outputs depend on what has no ONNX form here; write it with "
                      "other ops:%s"),
                    list->str);
}

GBytes *sts_exporter_finish(StsExporter *self, GError **error) {
    sts_call_set_listener(NULL);
    if (self->error != NULL) {
        g_propagate_error(error, g_steal_pointer(&self->error));
        return NULL;
    }
    sts_onnx_graph_tidy(self->graph, (const char *const *)self->output_names->pdata);
    for (guint i = 0; i < self->graph->outputs->len; i++) {
        Value *output = self->graph->outputs->pdata[i];
        sts_onnx_graph_set_shape(self->graph, output, output->rank, self->output_axes->pdata[i]);
    }
    return check_refusals(self, error) ? sts_onnx_serialize(self->graph,
                                                            self->options.lists_weights_as_inputs
                                                                ? STS_ONNX_WEIGHTS_ALSO_INPUTS
                                                                : STS_ONNX_WEIGHTS_STORED,
                                                            error)
                                       : NULL;
}

char *sts_exporter_dup_listing(const StsExporter *self) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < self->graph->nodes->len; i++) {
        const StsOnnxNode *node = self->graph->nodes->pdata[i];
        g_autofree char *call = sts_onnx_graph_dup_call(self->graph, node);
        g_autofree char *shape = sts_onnx_graph_dup_shape(self->graph, node->outputs[0]);
        g_string_append_printf(text, "%s = %s  # %s\n", node->outputs[0]->name, call, shape);
    }
    return g_string_free(text, FALSE);
}

void sts_exporter_record(const StsExporter *self, StsWriter *writer) {
    const GPtrArray *nodes = self->graph->nodes;
    int end = self->options.locate().step;
    g_autoptr(GBytes) model = sts_onnx_serialize(self->graph, STS_ONNX_WEIGHTS_LEFT_OUT, NULL);
    if (end <= self->first_step || model == NULL || g_bytes_get_size(model) > MAX_RECORDED_BYTES)
        return;
    g_autofree int *steps = g_new(int, nodes->len);
    for (guint i = 0; i < nodes->len; i++)
        steps[i] = CLAMP(((StsOnnxNode *)nodes->pdata[i])->call, self->first_step, end - 1);
    sts_writer_add_export(writer, &(StsExportRecord){self->first_step, end, (int)nodes->len, steps,
                                                     g_bytes_get_data(model, NULL),
                                                     g_bytes_get_size(model)});
}
