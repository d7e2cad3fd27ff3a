#include "engine/formats/onnx/sts-onnx-graph.h"

#include <string.h>

#include "engine/formats/tensors/sts-mapping.h"

#define NO_DTYPE STS_N_DTYPES
#define MAX_NAME_BYTES 1024
#define MAX_NOTES 8

static const struct {
    const char *name;
    int bits;
    StsDtype dtype;
} types[] = {
    {"?", 0, NO_DTYPE},
    {"float32", 32, STS_FLOAT32},
    {"uint8", 8, STS_UINT8},
    {"int8", 8, STS_INT8},
    {"uint16", 16, NO_DTYPE},
    {"int16", 16, STS_INT16},
    {"int32", 32, STS_INT32},
    {"int64", 64, STS_INT64},
    {"string", 0, NO_DTYPE},
    {"bool", 8, STS_BOOL},
    {"float16", 16, STS_FLOAT16},
    {"float64", 64, STS_FLOAT64},
    {"uint32", 32, NO_DTYPE},
    {"uint64", 64, NO_DTYPE},
    {"complex64", 64, STS_COMPLEX64},
    {"complex128", 128, STS_COMPLEX128},
    {"bfloat16", 16, STS_BFLOAT16},
    {"float8_e4m3fn", 8, NO_DTYPE},
    {"float8_e4m3fnuz", 8, NO_DTYPE},
    {"float8_e5m2", 8, NO_DTYPE},
    {"float8_e5m2fnuz", 8, NO_DTYPE},
    {"uint4", 4, NO_DTYPE},
    {"int4", 4, NO_DTYPE},
    {"float4_e2m1", 4, NO_DTYPE},
    {"float8_e8m0fnu", 8, NO_DTYPE},
    {"uint2", 2, NO_DTYPE},
    {"int2", 2, NO_DTYPE},
};

static int find_row(int type) { return type > 0 && type < (int)G_N_ELEMENTS(types) ? type : 0; }

int sts_onnx_type_from_dtype(StsDtype dtype) {
    for (int type = 1; type < (int)G_N_ELEMENTS(types); type++)
        if (types[type].dtype == dtype)
            return type;
    return STS_ONNX_UNDEFINED;
}

bool sts_onnx_type_to_dtype(int type, StsDtype *dtype) {
    if (types[find_row(type)].dtype == NO_DTYPE)
        return false;
    *dtype = types[type].dtype;
    return true;
}

const char *sts_onnx_type_name(int type) {
    return type == STS_ONNX_SEQUENCE ? "sequence" : types[find_row(type)].name;
}

int sts_onnx_type_bits(int type) { return types[find_row(type)].bits; }

static void free_value(gpointer data) {
    StsOnnxValue *value = data;
    g_clear_pointer(&value->data, g_bytes_unref);
    g_free(value);
}

StsOnnxGraph *sts_onnx_graph_new(void) {
    StsOnnxGraph *self = g_new0(StsOnnxGraph, 1);
    self->values = g_ptr_array_new_with_free_func(free_value);
    self->nodes = g_ptr_array_new();
    self->inputs = g_ptr_array_new();
    self->outputs = g_ptr_array_new();
    self->steps = g_ptr_array_new();
    self->weights = g_ptr_array_new();
    self->mappings = g_ptr_array_new_with_free_func((GDestroyNotify)sts_mapping_unref);
    self->notes = g_ptr_array_new_with_free_func(g_free);
    self->blocks = g_ptr_array_new_with_free_func(g_free);
    self->symbols = sts_onnx_symbols_new();
    return self;
}

void sts_onnx_graph_free(StsOnnxGraph *self) {
    GPtrArray *lists[] = {self->values,  self->nodes,    self->inputs, self->outputs, self->steps,
                          self->weights, self->mappings, self->notes,  self->blocks};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    sts_onnx_symbols_free(self->symbols);
    g_free(self);
}

void *sts_onnx_graph_copy(StsOnnxGraph *self, const void *source, size_t count, size_t item_size) {
    void *block = g_malloc0_n(MAX(count, 1), item_size);
    if (source != NULL && count > 0)
        memcpy(block, source, count * item_size);
    g_ptr_array_add(self->blocks, block);
    self->n_allocated += (int64_t)(count * item_size + 4 * sizeof(void *));
    return block;
}

char *sts_onnx_dup_printable(const char *text) {
    char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, MAX_NAME_BYTES));
    /* Names reach terminals, where a control character could rewrite what is shown. */
    for (char *at = valid; *at != '\0'; at++)
        *at = g_ascii_iscntrl(*at) ? ' ' : *at;
    return valid;
}

const char *sts_onnx_graph_keep(StsOnnxGraph *self, const char *text) {
    g_autofree char *valid = text != NULL ? sts_onnx_dup_printable(text) : NULL;
    return valid != NULL ? sts_onnx_graph_copy(self, valid, strlen(valid) + 1, 1) : NULL;
}

void sts_onnx_graph_add_note(StsOnnxGraph *self, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *note = g_strdup_vprintf(format, args);
    va_end(args);
    if (self->notes->len < MAX_NOTES &&
        !g_ptr_array_find_with_equal_func(self->notes, note, g_str_equal, NULL))
        g_ptr_array_add(self->notes, g_steal_pointer(&note));
}

StsOnnxValue *sts_onnx_graph_add_value(StsOnnxGraph *self, StsOnnxRole role, const char *name) {
    StsOnnxValue *value = g_new(StsOnnxValue, 1);
    *value = (StsOnnxValue){(int)self->values->len,
                            role,
                            sts_onnx_graph_keep(self, name),
                            .rank = -1,
                            .step = -1,
                            .tensor = -1};
    g_ptr_array_add(self->values, value);
    self->n_allocated += (int64_t)sizeof *value;
    return value;
}

StsOnnxNode *sts_onnx_graph_add_node(StsOnnxGraph *self, const StsOnnxNode *model) {
    StsOnnxNode *node = sts_onnx_graph_copy(self, model, 1, sizeof *model);
    node->inputs = sts_onnx_graph_copy(self, model->inputs, model->n_inputs, sizeof(void *));
    node->outputs = sts_onnx_graph_copy(self, model->outputs, model->n_outputs, sizeof(void *));
    for (int i = 0; i < node->n_outputs; i++) {
        if (model->outputs == NULL)
            node->outputs[i] = sts_onnx_graph_add_value(self, STS_ONNX_RESULT, NULL);
        if (node->outputs[i] != NULL)
            node->outputs[i]->producer = node;
    }
    g_ptr_array_add(self->nodes, node);
    sts_onnx_graph_infer(self, node);
    return node;
}

static void add_step(StsOnnxGraph *self, StsOnnxNode *node) {
    for (int i = 0; i < node->n_inputs + node->n_outputs; i++) {
        StsOnnxValue *value =
            i < node->n_inputs ? node->inputs[i] : node->outputs[i - node->n_inputs];
        if (value != NULL && value->step < 0)
            value->step = (int)self->steps->len;
    }
    g_ptr_array_add(self->steps, node);
}

static void add_end(StsOnnxGraph *self, StsOnnxValue *value, bool is_input) {
    StsOnnxValue **only = sts_onnx_graph_copy(self, &value, 1, sizeof(void *));
    StsOnnxNode end = {is_input ? "input" : "output",
                       .name = value->name,
                       .n_inputs = !is_input,
                       .n_outputs = is_input,
                       .inputs = only,
                       .outputs = only,
                       .is_end = true};
    add_step(self, sts_onnx_graph_copy(self, &end, 1, sizeof end));
}

void sts_onnx_graph_list_steps(StsOnnxGraph *self) {
    for (guint i = 0; i < self->inputs->len; i++)
        add_end(self, self->inputs->pdata[i], true);
    for (guint i = 0; i < self->nodes->len; i++)
        add_step(self, self->nodes->pdata[i]);
    for (guint i = 0; i < self->outputs->len; i++)
        add_end(self, self->outputs->pdata[i], false);
}

const StsOnnxValue *sts_onnx_node_get_shown(const StsOnnxNode *self) {
    for (int i = 0; i < self->n_outputs; i++)
        if (self->outputs[i] != NULL)
            return self->outputs[i];
    return self->is_end ? self->inputs[0] : NULL;
}

bool sts_onnx_value_is_setting(const StsOnnxValue *self) {
    int64_t count = sts_onnx_value_get_numel(self);
    if (self->data == NULL || count > STS_ONNX_MAX_SPELLED)
        return false;
    return self->role == STS_ONNX_CONSTANT || self->items != NULL || self->rank == 0;
}

void sts_onnx_graph_set_shape(StsOnnxGraph *self, StsOnnxValue *value, int rank,
                              const StsOnnxSize *shape) {
    if (value == NULL || rank < 0 || rank > STS_MAX_RANK)
        return;
    value->shape = sts_onnx_graph_copy(self, shape, rank, sizeof *shape);
    value->rank = rank;
    for (int dim = 0; dim < rank; dim++) {
        StsOnnxSize *size = &value->shape[dim];
        if (shape == NULL || size->n_symbols < 0 || (size->n_symbols == 0 && size->offset < 0))
            *size = sts_onnx_symbol(self->symbols, NULL);
    }
}

void sts_onnx_graph_set_fixed_shape(StsOnnxGraph *self, StsOnnxValue *value, int rank,
                                    const int64_t *shape) {
    StsOnnxSize sizes[STS_MAX_RANK];
    for (int dim = 0; dim < MIN(rank, STS_MAX_RANK); dim++)
        sizes[dim] = sts_onnx_number(shape[dim]);
    sts_onnx_graph_set_shape(self, value, rank, sizes);
}

void sts_onnx_graph_read_items(StsOnnxGraph *self, StsOnnxValue *value) {
    int64_t count = sts_onnx_value_get_numel(value);
    if (value->data == NULL || value->rank > 2 || count < 0 || count > STS_ONNX_MAX_ITEMS ||
        (value->type != STS_ONNX_INT64 && value->type != STS_ONNX_INT32))
        return;
    value->n_items = (int)count;
    value->items = sts_onnx_graph_copy(self, NULL, count, sizeof *value->items);
    StsScalar number;
    for (int i = 0; i < count && sts_onnx_value_read(value, i, &number); i++)
        value->items[i] = sts_onnx_number(number.integer);
}

void sts_onnx_graph_set_data(StsOnnxGraph *self, StsOnnxValue *value, GBytes *data) {
    g_clear_pointer(&value->data, g_bytes_unref);
    value->data = data;
    if (value->role == STS_ONNX_CONSTANT)
        sts_onnx_graph_read_items(self, value);
}

char *sts_onnx_graph_dup_shape(const StsOnnxGraph *self, const StsOnnxValue *value) {
    if (value->rank < 0)
        return g_strdup("?");
    GString *text = g_string_new("(");
    for (int dim = 0; dim < value->rank; dim++) {
        g_string_append(text, dim > 0 ? ", " : "");
        sts_onnx_size_print(self->symbols, value->shape[dim], text);
    }
    return g_string_free(g_string_append(text, value->rank == 1 ? ",)" : ")"), FALSE);
}

int64_t sts_onnx_value_get_numel(const StsOnnxValue *self) {
    int64_t count = self->rank >= 0 ? 1 : -1;
    for (int dim = 0; dim < self->rank; dim++)
        if (!sts_onnx_size_is_fixed(self->shape[dim]) ||
            __builtin_mul_overflow(count, self->shape[dim].offset, &count))
            return -1;
    return count;
}

bool sts_onnx_value_read(const StsOnnxValue *self, int64_t position, StsScalar *number) {
    StsDtype dtype;
    if (self == NULL || self->data == NULL || !sts_onnx_type_to_dtype(self->type, &dtype) ||
        (size_t)position >= g_bytes_get_size(self->data) / sts_dtype_size(dtype))
        return false;
    const char *bytes = g_bytes_get_data(self->data, NULL);
    *number = sts_scalar_load(dtype, bytes + (size_t)position * sts_dtype_size(dtype));
    return true;
}

const StsOnnxAttribute *sts_onnx_node_find(const StsOnnxNode *self, const char *name,
                                           StsOnnxAttributeKind kind) {
    for (int i = 0; i < self->n_attributes; i++)
        if (self->attributes[i].kind == kind && g_str_equal(self->attributes[i].name, name))
            return &self->attributes[i];
    return NULL;
}

int64_t sts_onnx_node_get_int(const StsOnnxNode *self, const char *name, int64_t fallback) {
    const StsOnnxAttribute *found = sts_onnx_node_find(self, name, STS_ONNX_ATTRIBUTE_INT);
    return found != NULL ? found->ints[0] : fallback;
}
