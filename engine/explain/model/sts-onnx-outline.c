#include "engine/explain/model/sts-onnx-outline.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/sts-facts.h"
#include "engine/formats/onnx/sts-onnx-file.h"
#include "engine/formats/onnx/sts-onnx-text.h"

#define EXPORT_BUDGET (256 << 20)

StsOnnxGraph *sts_export_record_read(const StsExportRecord *export) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(export->model, export->n_model_bytes);
    g_autoptr(StsMapping) mapping = sts_mapping_new(bytes);
    g_autoptr(StsOnnxGraph) graph = sts_onnx_parse(mapping, NULL, EXPORT_BUDGET, NULL);
    return graph != NULL && (int)graph->nodes->len == export->n_nodes ? g_steal_pointer(&graph)
                                                                      : NULL;
}

int sts_export_record_get_step(const StsExportRecord *export, const StsOnnxGraph *graph,
                               int place) {
    int node = place - (int)graph->inputs->len;
    return node < 0                 ? export->first_step
           : node < export->n_nodes ? export->steps[node]
                                    : export->end_step - 1;
}

static bool flows(const StsOnnxValue *value) {
    return value != NULL && (value->role == STS_ONNX_RESULT || value->role == STS_ONNX_INPUT);
}

StsGraph *sts_graph_new_for_onnx(const StsOnnxGraph *onnx, int current, int max_abreast) {
    int count = (int)onnx->steps->len;
    StsGraph *self = g_new(StsGraph, 1);
    *self = (StsGraph){count, .n_nodes = (int)onnx->nodes->len, .vertices = g_new(StsVertex, count),
                       .current = current};
    GArray *links = g_array_new(FALSE, FALSE, sizeof(StsLink));
    g_autofree int *last_fed = g_new0(int, count);
    for (int step = 0; step < count; step++) {
        const StsOnnxNode *node = onnx->steps->pdata[step];
        self->vertices[step] =
            (StsVertex){step < (int)onnx->inputs->len ? STS_VERTEX_LEAF : STS_VERTEX_NODE,
                        .node = -1,
                        .tensor = -1,
                        .step = step,
                        .first_run = -1,
                        .last_run = -1};
        for (int i = 0; i < node->n_inputs; i++) {
            if (!flows(node->inputs[i]) || last_fed[node->inputs[i]->step] == step)
                continue;
            last_fed[node->inputs[i]->step] = step;
            g_array_append_val(links, ((StsLink){node->inputs[i]->step, step}));
        }
    }
    self->n_links = (int)links->len;
    self->links = (StsLink *)g_array_free(links, FALSE);
    sts_graph_assign_ranks(self, max_abreast);
    return self;
}

bool sts_onnx_value_is_weight(const StsOnnxValue *value) {
    return !flows(value) && sts_onnx_value_get_numel(value) >= 0 &&
           !sts_onnx_value_is_setting(value);
}

int sts_onnx_graph_find_weight(const StsOnnxGraph *self, int step) {
    const StsOnnxNode *node = self->steps->pdata[step];
    for (int i = 0; i < node->n_inputs; i++)
        if (node->inputs[i] != NULL && sts_onnx_value_is_weight(node->inputs[i]))
            return node->inputs[i]->tensor;
    return -1;
}

StsOnnxTotals sts_onnx_graph_add_up(const StsOnnxGraph *self) {
    StsOnnxTotals totals = {0};
    for (guint i = 0; i < self->values->len; i++) {
        const StsOnnxValue *weight = self->values->pdata[i];
        int64_t count = sts_onnx_value_get_numel(weight);
        /* Weights that lack their data can claim any size. */
        if (!sts_onnx_value_is_weight(weight) || count > INT64_MAX / 256 - totals.n_elements)
            continue;
        totals.n_weights++;
        totals.n_elements += count;
        totals.n_bytes += (count * sts_onnx_type_bits(weight->type) + 7) / 8;
    }
    return totals;
}

char *sts_onnx_graph_dup_summary(const StsOnnxGraph *self) {
    StsOnnxTotals totals = sts_onnx_graph_add_up(self);
    int count = (int)self->nodes->len;
    GString *text = g_string_new(NULL);
    g_string_printf(text, ngettext("%d node", "%d nodes", count), count);
    g_string_append(text, " · ");
    /* Translators: %s is a size such as "1.5 MiB". */
    g_string_append_printf(text, ngettext("%d weight of %s", "%d weights of %s", totals.n_weights),
                           totals.n_weights, sts_bytes_text(totals.n_bytes).text);
    if (self->opset > 0)
        g_string_append_printf(text, " · opset %lld", STS_LL(self->opset));
    return g_string_free(text, FALSE);
}

static char *caption_end(const StsOnnxNode *node, const StsOnnxValue *value, const char *shape) {
    if (node->n_inputs > 0)
        return g_markup_printf_escaped(_("The model returns <b>%s</b>, of shape %s."), value->name,
                                       shape);
    if (value->rank >= 0 && sts_onnx_value_get_numel(value) < 0)
        return g_markup_printf_escaped(_("The model takes <b>%s</b>, of shape %s. A size that is "
                                         "not a number may differ in each run."),
                                       value->name, shape);
    return g_markup_printf_escaped(_("The model takes <b>%s</b>, of shape %s."), value->name,
                                   shape);
}

char *sts_caption_onnx(const StsOnnxGraph *graph, int step, int tensor) {
    if (tensor >= 0)
        return g_strdup(_("This tensor is shown as the file holds it."));
    const StsOnnxNode *node = graph->steps->pdata[step];
    const StsOnnxValue *value = sts_onnx_node_get_shown(node);
    if (value == NULL || (value->rank < 0 && !node->is_end))
        return g_markup_printf_escaped(
            _("The file gives no shape for the result of <b>%s</b>, and none can be inferred."),
            node->op);
    g_autofree char *shape = sts_onnx_graph_dup_shape(graph, value);
    if (node->is_end)
        return caption_end(node, value, shape);
    g_autofree char *contents = sts_onnx_graph_dup_contents(graph, value);
    if (contents != NULL)
        return g_markup_printf_escaped(_("<b>%s</b> works on sizes, not on values, and gives %s."),
                                       node->op, contents);
    const StsOnnxValue *first = node->n_inputs > 0 ? node->inputs[0] : NULL;
    g_autofree char *before = flows(first) && first->rank >= 0 && first->items == NULL
                                  ? sts_onnx_graph_dup_shape(graph, first)
                                  : NULL;
    if (before == NULL)
        return g_markup_printf_escaped(_("<b>%s</b> gives the shape %s."), node->op, shape);
    if (g_str_equal(before, shape))
        return g_markup_printf_escaped(_("<b>%s</b> keeps the shape %s."), node->op, shape);
    return g_markup_printf_escaped(_("<b>%s</b> turns the shape %s into %s."), node->op, before,
                                   shape);
}
