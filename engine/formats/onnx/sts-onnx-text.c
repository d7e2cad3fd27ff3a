#include "engine/formats/onnx/sts-onnx-text.h"

#define MAX_PRINTED_ITEMS 12

static void print_attribute_item(const StsOnnxAttribute *self, int item, GString *text) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (self->ints != NULL)
        g_string_append_printf(text, "%" G_GINT64_FORMAT, self->ints[item]);
    else if (self->floats != NULL)
        g_string_append(text, g_ascii_formatd(digits, sizeof digits, "%g", self->floats[item]));
    else
        g_string_append_printf(text, self->kind == STS_ONNX_ATTRIBUTE_OTHER ? "%s" : "'%s'",
                               self->strings[item]);
}

char *sts_onnx_attribute_dup_text(const StsOnnxAttribute *self) {
    if (self->kind == STS_ONNX_ATTRIBUTE_TENSOR) {
        StsScalar number;
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        bool is_number = sts_onnx_value_get_numel(self->tensor) == 1 &&
                         sts_onnx_value_read(self->tensor, 0, &number);
        return g_strdup(is_number ? g_ascii_formatd(digits, sizeof digits, "%g", number.real)
                                  : sts_onnx_type_name(self->tensor->type));
    }
    bool is_list = self->kind == STS_ONNX_ATTRIBUTE_INTS ||
                   self->kind == STS_ONNX_ATTRIBUTE_FLOATS ||
                   self->kind == STS_ONNX_ATTRIBUTE_STRINGS;
    GString *text = g_string_new(is_list ? "[" : "");
    for (int i = 0; i < MIN(self->count, MAX_PRINTED_ITEMS); i++) {
        g_string_append(text, i > 0 ? ", " : "");
        print_attribute_item(self, i, text);
    }
    g_string_append(text, self->count > MAX_PRINTED_ITEMS ? ", …" : "");
    return g_string_free(g_string_append(text, is_list ? "]" : ""), FALSE);
}

static bool print_item(const StsOnnxGraph *self, const StsOnnxValue *value, int item,
                       GString *text) {
    StsScalar number;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (value->items != NULL) {
        sts_onnx_size_print(self->symbols, value->items[item], text);
        return true;
    }
    if (!sts_onnx_value_read(value, item, &number) || number.kind == STS_KIND_COMPLEX)
        return false;
    if (number.kind == STS_KIND_FLOAT)
        g_string_append(text, g_ascii_formatd(digits, sizeof digits, "%g", number.real));
    else
        g_string_append_printf(text, "%" G_GINT64_FORMAT, number.integer);
    return true;
}

char *sts_onnx_graph_dup_contents(const StsOnnxGraph *self, const StsOnnxValue *value) {
    int64_t count = sts_onnx_value_get_numel(value);
    if (count < 0 || count > STS_ONNX_MAX_SPELLED || (value->items == NULL && value->data == NULL))
        return NULL;
    g_autoptr(GString) text = g_string_new(value->rank > 0 ? "[" : "");
    for (int i = 0; i < count; i++)
        if (!print_item(self, value, i, g_string_append(text, i > 0 ? ", " : "")))
            return NULL;
    return g_strconcat(text->str, value->rank > 0 ? "]" : "", NULL);
}

char *sts_onnx_graph_dup_call(const StsOnnxGraph *self, const StsOnnxNode *node) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s(", node->op);
    for (int i = 0; i < MIN(node->n_inputs, MAX_PRINTED_ITEMS); i++) {
        const StsOnnxValue *input = node->inputs[i];
        g_autofree char *contents = input != NULL && sts_onnx_value_is_setting(input)
                                        ? sts_onnx_graph_dup_contents(self, input)
                                        : NULL;
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "",
                               contents != NULL ? contents
                               : input != NULL  ? input->name
                                                : "None");
    }
    g_string_append(text, node->n_inputs > MAX_PRINTED_ITEMS ? ", …" : "");
    for (int i = 0; i < MIN(node->n_attributes, MAX_PRINTED_ITEMS); i++) {
        g_autofree char *setting = sts_onnx_attribute_dup_text(&node->attributes[i]);
        g_string_append_printf(text, "%s%s=%s", i + node->n_inputs > 0 ? ", " : "",
                               node->attributes[i].name, setting);
    }
    g_string_append(text, node->n_attributes > MAX_PRINTED_ITEMS ? ", …" : "");
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}
