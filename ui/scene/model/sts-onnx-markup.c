#include "ui/scene/model/sts-onnx-markup.h"

#include "engine/formats/onnx/sts-onnx-text.h"

static void append_size(GString *markup, const StsPalette *palette, const StsOnnxGraph *graph,
                        StsOnnxSize size) {
    g_autoptr(GString) text = g_string_new(NULL);
    sts_onnx_size_print(graph->symbols, size, text);
    g_autofree char *escaped = g_markup_escape_text(text->str, -1);
    if (sts_onnx_size_is_fixed(size) || !sts_onnx_size_is_named(graph->symbols, size))
        g_string_append(markup, escaped);
    else
        g_string_append_printf(
            markup, "<span foreground=\"%s\" weight=\"bold\">%s</span>",
            sts_colour_text(
                palette->axes[sts_onnx_size_get_origin(graph->symbols, size) % STS_N_AXIS_COLOURS])
                .text,
            escaped);
}

static char *join_sizes(const StsPalette *palette, const StsOnnxGraph *graph, int count,
                        const StsOnnxSize *sizes, const char *open, const char *close) {
    GString *markup = g_string_new(open);
    for (int i = 0; i < count; i++)
        append_size(g_string_append(markup, i > 0 ? ", " : ""), palette, graph, sizes[i]);
    return g_string_free(g_string_append(markup, close), FALSE);
}

char *sts_onnx_shape_markup(const StsPalette *palette, const StsOnnxGraph *graph,
                            const StsOnnxValue *value) {
    if (value->rank < 0)
        return g_strdup("?");
    return join_sizes(palette, graph, value->rank, value->shape, "(",
                      value->rank == 1 ? ",)" : ")");
}

char *sts_onnx_value_markup(const StsPalette *palette, const StsOnnxGraph *graph,
                            const StsOnnxValue *value, bool is_typed) {
    if (value->items != NULL && value->n_items <= STS_ONNX_MAX_SPELLED)
        return join_sizes(palette, graph, value->n_items, value->items,
                          value->rank > 0 ? "= [" : "= ", value->rank > 0 ? "]" : "");
    g_autofree char *contents =
        sts_onnx_value_is_setting(value) ? sts_onnx_graph_dup_contents(graph, value) : NULL;
    if (contents != NULL)
        return g_markup_printf_escaped("= %s", contents);
    if (value->type == STS_ONNX_SEQUENCE)
        return g_strdup(sts_onnx_type_name(value->type));
    g_autofree char *shape = sts_onnx_shape_markup(palette, graph, value);
    return is_typed && value->type != STS_ONNX_UNDEFINED
               ? g_strjoin(" ", sts_onnx_type_name(value->type), shape, NULL)
               : g_steal_pointer(&shape);
}
