/* Builds nodes from the formulas that sts-exporter-private.h describes. A formula is our own text,
 * so a mistake in one is a bug, and aborts. */
#include "engine/export/sts-exporter-private.h"

#include <string.h>

#define MAX_OPERANDS 16
#define MAX_NAME_BYTES 48
#define AXES_AS_INPUT_OPSET 18

typedef struct {
    StsExporter *export;
    const char *at;
    va_list *args;
    int n_taken;
    Value *taken[MAX_OPERANDS];
} Parser;

typedef struct {
    char text[MAX_NAME_BYTES];
} Name;

unsigned sts_exporter_get_descent(const StsExporter *self, const Value *value) {
    return value != NULL && (guint)value->index < self->descents->len
               ? self->descents->data[value->index]
               : 0;
}

void sts_exporter_set_descent(StsExporter *self, const Value *value, unsigned descent) {
    while (self->descents->len <= (guint)value->index)
        g_byte_array_append(self->descents, &(guint8){0}, 1);
    self->descents->data[value->index] = (guint8)descent;
}

StsOnnxNode *sts_exporter_add_node(StsExporter *self, const StsOnnxNode *model) {
    StsOnnxNode *node = sts_onnx_graph_add_node(self->graph, model);
    bool is_random = g_str_has_prefix(node->op, "Random") || g_str_equal(node->op, "Dropout");
    unsigned descent = is_random || node->domain != NULL ? STS_FROM_INPUT : 0;
    node->call = self->place.step;
    node->scope = node->scope != NULL ? node->scope : self->place.module;
    for (int i = 0; i < node->n_inputs; i++)
        descent |= sts_exporter_get_descent(self, node->inputs[i]);
    for (int i = 0; i < node->n_outputs; i++)
        sts_exporter_set_descent(self, node->outputs[i], descent);
    return node;
}

Value *sts_exporter_constant(StsExporter *self, StsDtype dtype, int rank, int64_t count,
                             const void *elements) {
    size_t n_bytes = (size_t)count * sts_dtype_size(dtype);
    GByteArray *contents = g_byte_array_new();
    g_byte_array_append(contents, (guint8[]){dtype, (guint8)rank}, 2);
    g_autoptr(GBytes) key =
        g_byte_array_free_to_bytes(g_byte_array_append(contents, elements, (guint)n_bytes));
    Value *value = g_hash_table_lookup(self->constants, key);
    if (value != NULL)
        return value;
    value = sts_onnx_graph_add_value(self->graph, STS_ONNX_CONSTANT, NULL);
    value->type = sts_onnx_type_from_dtype(dtype);
    sts_onnx_graph_set_fixed_shape(self->graph, value, rank, &count);
    sts_onnx_graph_set_data(self->graph, value, g_bytes_new(elements, n_bytes));
    g_hash_table_insert(self->constants, g_steal_pointer(&key), value);
    return value;
}

Value *sts_exporter_number(StsExporter *self, StsScalar number, StsDtype dtype) {
    char element[2 * sizeof(double)];
    sts_scalar_store(number, dtype, element);
    return sts_exporter_constant(self, dtype, 0, 1, element);
}

Value *sts_exporter_cast(StsExporter *self, Value *value, StsDtype dtype) {
    int type = sts_onnx_type_from_dtype(dtype);
    return value == NULL || value->type == type ? value
                                                : sts_emit(self, "Cast(%v, to=%d)", value, type);
}

Value *sts_exporter_size(StsExporter *self, Value *value, int dim) {
    dim = dim < 0 ? dim + value->rank : dim;
    if (dim >= 0 && dim < value->rank && sts_onnx_size_is_fixed(value->shape[dim]))
        return sts_emit(self, "%D", value->shape[dim].offset);
    return sts_emit(self, "Gather(Shape(%v), %d)", value, dim);
}

Value *sts_exporter_sizes(StsExporter *self, Value *value, int first, int end) {
    if (first == 0 && end == value->rank && sts_onnx_value_get_numel(value) < 0)
        return sts_emit(self, "Shape(%v)", value);
    Value *sizes[STS_MAX_RANK];
    int count = 0;
    for (int dim = first; dim < end; dim++)
        sizes[count++] = sts_exporter_size(self, value, dim);
    return sts_exporter_list(self, count, sizes);
}

Value *sts_exporter_join(StsExporter *self, int axis, int count, Value *const *parts) {
    if (count == 1)
        return parts[0];
    StsOnnxAttribute along = {"axis", STS_ONNX_ATTRIBUTE_INT, 1,
                              sts_onnx_graph_copy(self->graph, &(int64_t){axis}, 1, 8)};
    StsOnnxNode model = {"Concat",
                         .n_inputs = count,
                         .n_outputs = 1,
                         .n_attributes = 1,
                         .inputs = (Value **)parts,
                         .attributes = sts_onnx_graph_copy(self->graph, &along, 1, sizeof along)};
    return sts_exporter_add_node(self, &model)->outputs[0];
}

static bool has_fixed_items(const Value *value) {
    for (int i = 0; i < value->n_items; i++)
        if (!sts_onnx_size_is_fixed(value->items[i]))
            return false;
    return value->items != NULL;
}

Value *sts_exporter_list(StsExporter *self, int count, Value *const *parts) {
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    g_autoptr(GArray) run = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int i = 0; i <= count; i++) {
        bool is_fixed = i < count && has_fixed_items(parts[i]);
        for (int item = 0; is_fixed && item < parts[i]->n_items; item++)
            g_array_append_val(run, parts[i]->items[item].offset);
        if (is_fixed)
            continue;
        if (run->len > 0 || (i == count && pieces->len == 0))
            g_ptr_array_add(pieces, sts_exporter_constant(self, STS_INT64, 1, run->len, run->data));
        g_array_set_size(run, 0);
        if (i < count)
            g_ptr_array_add(pieces, parts[i]->rank == 0
                                        ? sts_emit(self, "Unsqueeze(%v, {0})", parts[i])
                                        : parts[i]);
    }
    return sts_exporter_join(self, 0, (int)pieces->len, (Value **)pieces->pdata);
}

static bool accept(Parser *self, const char *text) {
    self->at += strspn(self->at, " ");
    if (!g_str_has_prefix(self->at, text))
        return false;
    self->at += strlen(text);
    return true;
}

static Name read_name(Parser *self) {
    Name name = {0};
    for (int i = 0; i < MAX_NAME_BYTES - 1 && (g_ascii_isalnum(*self->at) || *self->at == '_'); i++)
        name.text[i] = *self->at++;
    if (*name.text == '\0')
        g_error("a formula has no name at “%s”", self->at);
    return name;
}

static StsScalar read_number(Parser *self) {
    char *end;
    double number = g_ascii_strtod(self->at, &end);
    bool is_whole = end == self->at + strspn(self->at, "-0123456789");
    if (end == self->at)
        g_error("a formula has no number at “%s”", self->at);
    self->at = end;
    return is_whole ? sts_scalar_int((int64_t)number) : sts_scalar_float(number);
}

static StsOnnxAttribute read_attribute(Parser *self, const char *name) {
    StsOnnxGraph *graph = self->export->graph;
    StsOnnxAttribute attribute = {g_intern_string(name), .count = 1};
    if (accept(self, "%l")) {
        attribute.kind = STS_ONNX_ATTRIBUTE_INTS;
        attribute.count = va_arg(*self->args, int);
        attribute.ints = sts_onnx_graph_copy(graph, va_arg(*self->args, const int64_t *),
                                             attribute.count, sizeof(int64_t));
        return attribute;
    }
    if (accept(self, "%s")) {
        const char *text = sts_onnx_graph_keep(graph, va_arg(*self->args, const char *));
        attribute.kind = STS_ONNX_ATTRIBUTE_STRING;
        attribute.strings = sts_onnx_graph_copy(graph, &text, 1, sizeof text);
        return attribute;
    }
    StsScalar number = accept(self, "%d")   ? sts_scalar_int(va_arg(*self->args, int))
                       : accept(self, "%D") ? sts_scalar_int(va_arg(*self->args, int64_t))
                       : accept(self, "%f") ? sts_scalar_float(va_arg(*self->args, double))
                       : accept(self, "$")  ? sts_given(self->export, read_name(self).text)->scalar
                                            : read_number(self);
    attribute.kind =
        number.kind == STS_KIND_FLOAT ? STS_ONNX_ATTRIBUTE_FLOAT : STS_ONNX_ATTRIBUTE_INT;
    if (number.kind == STS_KIND_FLOAT)
        attribute.floats = sts_onnx_graph_copy(graph, &(float){(float)number.real}, 1, 4);
    else
        attribute.ints = sts_onnx_graph_copy(graph, &number.integer, 1, sizeof(int64_t));
    return attribute;
}

static Value *read_value(Parser *self, bool is_size);

static Value *apply_helper(StsExporter *self, const char *name, Value *const *operands) {
    Value *value = operands[0];
    if (value == NULL)
        return NULL;
    if (g_str_equal(name, "size") && operands[1] != NULL)
        return sts_exporter_size(self, value, (int)operands[1]->items[0].offset);
    if (g_str_equal(name, "shape"))
        return sts_exporter_sizes(self, value, 0, value->rank);
    if (g_str_equal(name, "flat"))
        return value->rank == 1 ? value : sts_emit(self, "Reshape(%v, {-1})", value);
    return sts_exporter_cast(self, value,
                             g_str_equal(name, "int")    ? STS_INT64
                             : g_str_equal(name, "bool") ? STS_BOOL
                                                         : self->dtype);
}

/* Before opset 18 only ReduceSum takes its axes as an input. */
static void move_axes(StsExporter *self, StsOnnxNode *node, StsOnnxAttribute *attributes) {
    if (self->options.opset >= AXES_AS_INPUT_OPSET || node->n_inputs != 2 ||
        !g_str_has_prefix(node->op, "Reduce") || g_str_equal(node->op, "ReduceSum"))
        return;
    const Value *axes = node->inputs[--node->n_inputs];
    attributes[node->n_attributes++] = (StsOnnxAttribute){
        "axes", STS_ONNX_ATTRIBUTE_INTS, axes->n_items, g_bytes_get_data(axes->data, NULL)};
}

/* A helper's one result is put in *@single. */
static Value *const *read_call(Parser *self, int n_results, Value **single) {
    const char *op = accept(self, "%s") ? va_arg(*self->args, const char *)
                                        : g_intern_string(read_name(self).text);
    Value *inputs[MAX_OPERANDS] = {0};
    StsOnnxAttribute attributes[MAX_OPERANDS];
    StsOnnxNode node = {op, .n_outputs = n_results, .inputs = inputs};
    for (accept(self, "("); !accept(self, ")"); accept(self, ",")) {
        size_t length = strcspn(self->at, "=,(){");
        if (self->at[length] == '=') {
            Name name = read_name(self);
            accept(self, "=");
            attributes[node.n_attributes++] = read_attribute(self, name.text);
        } else {
            inputs[node.n_inputs++] = read_value(self, g_str_equal(op, "size"));
        }
    }
    if (g_ascii_islower(*op)) {
        *single = apply_helper(self->export, op, inputs);
        return single;
    }
    while (node.n_inputs > 0 && inputs[node.n_inputs - 1] == NULL)
        node.n_inputs--;
    move_axes(self->export, &node, attributes);
    node.attributes =
        sts_onnx_graph_copy(self->export->graph, attributes, node.n_attributes, sizeof *attributes);
    return sts_exporter_add_node(self->export, &node)->outputs;
}

static Value *read_list(Parser *self) {
    Value *parts[MAX_OPERANDS];
    int count = 0;
    for (; !accept(self, "}"); accept(self, ","))
        parts[count++] = read_value(self, true);
    return sts_exporter_list(self->export, count, parts);
}

static Value *read_value(Parser *self, bool is_size) {
    StsExporter *export = self->export;
    if (accept(self, "{"))
        return read_list(self);
    if (accept(self, "$"))
        return sts_given_operand(export, read_name(self).text, export->dtype);
    if (accept(self, "@"))
        return sts_given_tensor(export, read_name(self).text);
    if (accept(self, "&"))
        return sts_given_sizes(export, read_name(self).text);
    if (accept(self, "_"))
        return NULL;
    if (accept(self, "%v"))
        return self->taken[self->n_taken++] = va_arg(*self->args, Value *);
    if (accept(self, "%f"))
        return sts_exporter_number(export, sts_scalar_float(va_arg(*self->args, double)),
                                   export->dtype);
    if (accept(self, "%d"))
        return sts_exporter_number(export, sts_scalar_int(va_arg(*self->args, int)), STS_INT64);
    if (accept(self, "%D"))
        return sts_exporter_number(export, sts_scalar_int(va_arg(*self->args, int64_t)), STS_INT64);
    if (accept(self, "%l")) {
        int count = va_arg(*self->args, int);
        return sts_exporter_constant(export, STS_INT64, 1, count, va_arg(*self->args, int64_t *));
    }
    if (*self->at == '%' && g_ascii_isdigit(self->at[1])) {
        self->at += 2;
        return self->taken[self->at[-1] - '1'];
    }
    is_size |= accept(self, "#");
    if (g_ascii_isdigit(*self->at) || *self->at == '-')
        return sts_exporter_number(export, read_number(self), is_size ? STS_INT64 : export->dtype);
    Value *single;
    return read_call(self, 1, &single)[0];
}

Value *sts_emit(StsExporter *self, const char *formula, ...) {
    va_list args;
    va_start(args, formula);
    Value *value = read_value(&(Parser){self, formula, &args}, false);
    va_end(args);
    return value;
}

Value *const *sts_emit_many(StsExporter *self, int n_results, const char *formula, ...) {
    va_list args;
    va_start(args, formula);
    Value **single = sts_onnx_graph_copy(self->graph, NULL, 1, sizeof(void *));
    Value *const *values = read_call(&(Parser){self, formula, &args}, n_results, single);
    va_end(args);
    return values;
}
