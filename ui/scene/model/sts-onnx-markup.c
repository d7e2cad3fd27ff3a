#include "ui/scene/model/sts-onnx-markup.h"

#include "engine/formats/onnx/sts-onnx-text.h"

#define MAX_BRIEF_NAME 5
#define KEPT_OF_NAME 3

typedef struct {
    const StsPalette *palette;
    const StsOnnxSymbols *symbols;
    StsOnnxDetail detail;
} Style;

/* "batch_size*sequence_length" becomes "bat…*seq…". */
static void shorten_names(GString *text) {
    for (gsize at = 0; at < text->len; at++) {
        gsize length = strspn(text->str + at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (length > MAX_BRIEF_NAME && !g_ascii_isdigit(text->str[at])) {
            g_string_erase(text, (gssize)(at + KEPT_OF_NAME), (gssize)(length - KEPT_OF_NAME));
            g_string_insert(text, (gssize)(at + KEPT_OF_NAME), "…");
            length = KEPT_OF_NAME;
        }
        at += length;
    }
}

static void append_size(GString *markup, const Style *style, StsOnnxSize size) {
    g_autoptr(GString) text = g_string_new(NULL);
    sts_onnx_size_print(style->symbols, size, text);
    if (sts_onnx_size_is_fixed(size) || !sts_onnx_size_is_named(style->symbols, size)) {
        g_string_append(markup, text->str);
        return;
    }
    if (style->detail == STS_ONNX_BRIEF)
        shorten_names(text);
    g_autofree char *escaped = g_markup_escape_text(text->str, -1);
    int colour = sts_onnx_size_get_origin(style->symbols, size) % STS_N_AXIS_COLOURS;
    g_string_append_printf(markup, "<span foreground=\"%s\" weight=\"bold\">%s</span>",
                           sts_colour_text(style->palette->axes[colour]).text, escaped);
}

static char *join_sizes(const Style *style, int count, const StsOnnxSize *sizes, const char *open,
                        const char *close) {
    GString *markup = g_string_new(open);
    for (int i = 0; i < count; i++)
        append_size(g_string_append(markup, i > 0 ? ", " : ""), style, sizes[i]);
    return g_string_free(g_string_append(markup, close), FALSE);
}

char *sts_onnx_value_markup(const StsPalette *palette, const StsOnnxGraph *graph,
                            const StsOnnxValue *value, StsOnnxDetail detail) {
    Style style = {palette, graph->symbols, detail};
    if (value->items != NULL && value->n_items <= STS_ONNX_MAX_SPELLED)
        return join_sizes(&style, value->n_items, value->items, value->rank > 0 ? "= [" : "= ",
                          value->rank > 0 ? "]" : "");
    g_autofree char *contents =
        sts_onnx_value_is_setting(value) ? sts_onnx_graph_dup_contents(graph, value) : NULL;
    if (contents != NULL)
        return g_markup_printf_escaped("= %s", contents);
    if (value->type == STS_ONNX_SEQUENCE)
        return g_strdup(sts_onnx_type_name(value->type));
    g_autofree char *shape = value->rank < 0 ? g_strdup("?")
                                             : join_sizes(&style, value->rank, value->shape, "(",
                                                          value->rank == 1 ? ",)" : ")");
    return detail == STS_ONNX_TYPED && value->type != STS_ONNX_UNDEFINED
               ? g_strjoin(" ", sts_onnx_type_name(value->type), shape, NULL)
               : g_steal_pointer(&shape);
}
