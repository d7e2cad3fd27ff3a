/* The course of an export: each call becomes nodes, a constant, or a reason to refuse. */
#include "engine/export/sts-exporter-private.h"

#include "engine/ops/sts-call-listener.h"
#include "engine/tensor/sts-compound.h"

/* A larger constant takes more room than the nodes that make it. */
#define MAX_FOLDED_ELEMENTS 4096

static gpointer index_forms(gpointer unused) {
    const StsOnnxForm *tables[] = {sts_elementwise_forms, sts_reduction_forms, sts_layout_forms,
                                   sts_index_forms,       sts_creation_forms,  sts_layer_forms,
                                   sts_window_forms,      sts_attention_forms, sts_recurrent_forms};
    GHashTable *by_op = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const StsOnnxForm *form = tables[i]; form->ops != NULL; form++) {
            g_auto(GStrv) ops = g_strsplit(form->ops, " ", -1);
            for (char **op = ops; *op != NULL; op++)
                g_hash_table_insert(by_op, (void *)g_intern_string(*op), (void *)form);
        }
    }
    return by_op;
}

static const StsOnnxForm *find_form(const StsCall *call) {
    static GOnce once = G_ONCE_INIT;
    return g_hash_table_lookup(g_once(&once, index_forms, NULL), call->schema->name);
}

void sts_exporter_warn(StsExporter *self, const char *format, ...) {
    va_list args;
    va_start(args, format);
    StsExporterWarning warning = {self->options.locate(), g_strdup_vprintf(format, args)};
    va_end(args);
    if (g_hash_table_add(self->warned, g_strdup_printf("%s:%d:%s", warning.place.path,
                                                       warning.place.line, warning.message)))
        g_array_append_val(self->warnings, warning);
    else
        g_free(warning.message);
}

const StsExporterWarning *sts_exporter_get_warnings(const StsExporter *self, int *count) {
    *count = (int)self->warnings->len;
    return (const StsExporterWarning *)self->warnings->data;
}

void sts_exporter_freeze(StsExporter *self, StsOnnxSize size, int64_t example) {
    if (sts_onnx_size_is_fixed(size))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    sts_onnx_size_print(self->graph->symbols, size, text);
    self->graph->has_pinned = false;
    sts_exporter_warn(
        self,
        _("%s() freezes the dynamic size “%s” at %lld, so the exported model is right "
          "only for that size; take sizes from a tensor’s shape, not from numbers"),
        self->call->entry->name, text->str, STS_LL(example));
}

void sts_exporter_add_result(StsExporter *self, Value *value) {
    g_ptr_array_add(self->results, value);
}

Value *sts_exporter_refuse(StsExporter *self, const char *param) {
    self->refused_param = param;
    return NULL;
}

Value *sts_exporter_stand_in(StsExporter *self, const char *reason) {
    StsExporterPlace place = self->options.locate();
    /* Translators: a file, a line in it, and what cannot be exported there. */
    g_autofree char *text = g_strdup_printf(_("%s, line %d: %s"), place.path, place.line, reason);
    StsOnnxNode node = {"Refused", STS_EXPORTER_REFUSED,
                        .scope = sts_onnx_graph_keep(self->graph, text), .n_outputs = 1};
    return sts_exporter_add_node(self, &node)->outputs[0];
}

static bool writes(const StsCall *call) {
    for (int param = 0; param < call->schema->n_params; param++)
        if (call->schema->params[param].is_written)
            return true;
    return call->entry->is_in_place || !sts_value_is_none(&call->out);
}

/* A kind of tensor that ONNX does not compute with. */
typedef enum { NO_ALIEN, COMPLEX, COMPOUND } Alien;

typedef struct {
    StsExporter *export;
    bool writes;
    Alien alien;
    unsigned descent;
    const StsTensor *result, *parent; /* the first input on the storage of the result */
} Survey;

static void visit_inputs(const StsCall *call, void (*visit)(StsTensor *, void *), Survey *survey) {
    for (int param = 0; param < call->schema->n_params; param++)
        sts_value_foreach_tensor(&call->args[param], visit, survey);
}

static void look_at(StsTensor *tensor, Survey *survey) {
    if (sts_tensor_get_compound(tensor) != NULL)
        survey->alien = COMPOUND;
    else if (sts_dtype_kind(tensor->dtype) == STS_KIND_COMPLEX)
        survey->alien = MAX(survey->alien, COMPLEX);
}

static void meet_input(StsTensor *tensor, void *user_data) {
    Survey *survey = user_data;
    survey->descent |=
        sts_exporter_get_descent(survey->export, sts_tracks_get(survey->export, tensor));
    look_at(tensor, survey);
    if (survey->writes)
        sts_tracks_protect(survey->export, tensor);
}

static void find_parent(StsTensor *tensor, void *user_data) {
    Survey *survey = user_data;
    if (survey->parent == NULL && tensor->storage == survey->result->storage)
        survey->parent = tensor;
}

static void before_call(const StsCall *call, void *user_data) {
    StsExporter *self = user_data;
    self->call = call;
    self->place = self->options.locate();
    Survey survey = {self, writes(call)};
    visit_inputs(call, meet_input, &survey);
    sts_value_foreach_tensor(&call->out, meet_input, &survey);
    self->example.rank = 0;
    if (call->schema->n_params > 0 && call->args[0].kind == STS_VALUE_TENSOR)
        sts_tensor_get_layout(call->args[0].tensor, &self->example);
}

static StsDtype promote_operands(const StsCall *call) {
    StsPromotion promotion = {0};
    for (int param = 0; param < MIN(call->schema->n_params, 2); param++) {
        const StsValue *arg = &call->args[param];
        if (arg->kind == STS_VALUE_TENSOR)
            sts_promotion_add(&promotion,
                              arg->tensor->rank > 0 ? STS_TIER_DIMENSIONED : STS_TIER_ZERO_DIM,
                              arg->tensor->dtype);
        else if (arg->kind == STS_VALUE_SCALAR &&
                 call->schema->params[param].type == STS_PARAM_OPERAND)
            sts_promotion_add(&promotion, STS_TIER_NUMBER, sts_dtype_for_kind(arg->scalar.kind));
    }
    return sts_promotion_result(&promotion);
}

/* Inference is checked against what the call made, so a form that is wrong for these arguments is
 * refused rather than written. */
static bool settle_result(StsExporter *self, int position) {
    const StsTensor *tensor = self->call->results.items[position];
    Value *value = self->results->pdata[position];
    if (value->rank < 0)
        sts_onnx_graph_set_shape(self->graph, value, tensor->rank, NULL);
    if (value->rank != tensor->rank)
        return false;
    for (int dim = 0; dim < value->rank; dim++)
        if (sts_onnx_size_is_fixed(value->shape[dim]) &&
            value->shape[dim].offset != tensor->shape[dim])
            return false;
    self->results->pdata[position] = sts_exporter_cast(self, value, tensor->dtype);
    return true;
}

static bool is_in_table(const StsOnnxForm *form, const StsOnnxForm *table) {
    while (table->ops != NULL && table != form)
        table++;
    return table == form;
}

/* Few operators take narrow integers. The cast of the result wraps around as the op would. */
static StsDtype widen(const StsOnnxForm *form, StsDtype dtype) {
    bool is_narrow = dtype == STS_UINT8 || dtype == STS_INT8 || dtype == STS_INT16;
    return is_narrow && (is_in_table(form, sts_elementwise_forms) ||
                         is_in_table(form, sts_reduction_forms))
               ? STS_INT32
               : dtype;
}

static bool write_form(StsExporter *self, const StsOnnxForm *form) {
    const StsCall *call = self->call;
    self->dtype = form->flags & STS_ONNX_FORM_COMPARES ? promote_operands(call)
                                                       : call->results.items[0]->dtype;
    self->dtype = widen(form, self->dtype);
    self->graph->has_pinned = false;
    Value *first = form->write != NULL ? form->write(self) : sts_emit(self, form->formula);
    g_ptr_array_insert(self->results, 0, first);
    if (first == NULL || self->results->len < (guint)call->results.count)
        return false;
    for (int i = 0; i < call->results.count; i++)
        if (!settle_result(self, i))
            return false;
    if (self->graph->has_pinned)
        sts_exporter_freeze(self, self->graph->pinned, self->graph->pinned_at);
    sts_given_check_numbers(self);
    return true;
}

static void fold_results(StsExporter *self) {
    g_ptr_array_set_size(self->results, 0);
    for (int i = 0; i < self->call->results.count; i++)
        sts_exporter_add_result(self, sts_tracks_snapshot(self, self->call->results.items[i]));
}

static void list_input(StsTensor *tensor, void *user_data) {
    StsExporter *self = ((Survey *)user_data)->export;
    sts_exporter_add_result(self, sts_tracks_get(self, tensor));
}

static void refuse_results(StsExporter *self, bool has_form, Alien alien) {
    const StsCall *call = self->call;
    const char *op = call->entry->name;
    g_autofree char *reason =
        alien == COMPLEX    ? g_strdup_printf(_("%s() of complex numbers"), op)
        : alien == COMPOUND ? g_strdup_printf(_("%s() of sparse or quantized tensors"), op)
        : !has_form         ? g_strdup_printf("%s()", op)
        : self->refused_param != NULL ? g_strdup_printf(_("%s() with this “%s” in opset %d"), op,
                                                        self->refused_param, self->options.opset)
                                      : g_strdup_printf(_("%s() with these arguments"), op);
    /* With its inputs, so that one error lists all that the outputs depend on. */
    g_ptr_array_set_size(self->results, 0);
    visit_inputs(call, list_input, &(Survey){self});
    int n_inputs = (int)self->results->len;
    Value **inputs =
        sts_onnx_graph_copy(self->graph, self->results->pdata, n_inputs, sizeof(void *));
    g_ptr_array_set_size(self->results, 0);
    for (int i = 0; i < call->results.count; i++) {
        const StsTensor *tensor = call->results.items[i];
        Value *value = sts_exporter_stand_in(self, reason);
        value->producer->inputs = inputs;
        value->producer->n_inputs = n_inputs;
        value->type = sts_onnx_type_from_dtype(tensor->dtype);
        sts_onnx_graph_set_fixed_shape(self->graph, value, tensor->rank, tensor->shape);
        sts_exporter_add_result(self, value);
    }
}

static bool is_random(const StsExporter *self) {
    return sts_call_find_arg(self->call, "generator") != NULL || sts_given_int(self, "train") ||
           sts_given_real(self, "dropout_p", 0) > 0 || sts_exporter_op_is(self, "gumbel_softmax");
}

static bool is_worth_folding(const StsExporter *self, const StsOnnxForm *form) {
    const StsCall *call = self->call;
    return self->options.folds_constants && call->effect != STS_EFFECT_VIEW &&
           !(call->op->flags & STS_OP_IN_PLACE_LAYOUT) &&
           !(form->flags & STS_ONNX_FORM_NEVER_FOLDED) &&
           call->results.items[0]->numel <= MAX_FOLDED_ELEMENTS;
}

static void translate(StsExporter *self, Survey *survey) {
    const StsCall *call = self->call;
    const StsOnnxForm *form = find_form(call);
    bool is_constant = !(survey->descent & STS_FROM_INPUT) && !is_random(self);
    look_at(call->results.items[0], survey);
    bool is_folded = is_constant && survey->descent == 0 && form && is_worth_folding(self, form);
    if (form != NULL && survey->alien == NO_ALIEN && !is_folded && write_form(self, form))
        return;
    if (is_constant)
        fold_results(self);
    else
        refuse_results(self, form != NULL, survey->alien);
}

static void deliver(StsExporter *self, int mark) {
    const StsCall *call = self->call;
    bool moves_axes = call->entry->is_in_place && call->op->flags & STS_OP_IN_PLACE_LAYOUT;
    for (int i = 0; i < call->results.count; i++) {
        Survey survey = {.result = call->results.items[i]};
        Value *value = self->results->pdata[i];
        visit_inputs(call, find_parent, &survey);
        if (call->effect == STS_EFFECT_IN_PLACE && !moves_axes)
            sts_tracks_write(self, survey.result, value);
        else if (survey.parent == NULL)
            sts_tracks_set(self, survey.result, value);
        else if (moves_axes || !sts_tracks_know(self, survey.result))
            sts_tracks_set_view(self, survey.result, survey.parent, value, mark);
    }
}

static void after_call(const StsCall *call, void *user_data) {
    StsExporter *self = user_data;
    Survey survey = {self, .descent = sts_given_place_numbers(self)};
    visit_inputs(call, meet_input, &survey);
    if (call->error == NULL && call->results.count > 0) {
        int mark = (int)self->graph->values->len;
        self->refused_param = NULL;
        g_ptr_array_set_size(self->results, 0);
        translate(self, &survey);
        deliver(self, mark);
    } else if (call->schema->returns == STS_RETURNS_SCALAR && survey.descent & STS_FROM_INPUT) {
        sts_exporter_warn(self,
                          _("%s() hands Python a result that depends on the input; it is frozen at "
                            "its value for the example"),
                          call->entry->name);
    }
    sts_exporter_forget_numbers(self);
    self->call = NULL;
}

static void clear_warning(gpointer warning) { g_free(((StsExporterWarning *)warning)->message); }

/* The oldest that has the opset, since a runtime refuses a file newer than itself. */
static int choose_ir_version(int opset) {
    return opset <= 14 ? 7 : opset <= 18 ? 8 : opset <= 20 ? 9 : MAX(10, opset - 12);
}

StsExporter *sts_exporter_new(const StsExporterOptions *options) {
    StsExporter *self = g_new(StsExporter, 1);
    *self = (StsExporter){
        *options,
        sts_onnx_graph_new(),
        {before_call, after_call, self},
        .descents = g_byte_array_new(),
        .constants =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .output_names = g_ptr_array_new_with_free_func(g_free),
        .output_axes = g_ptr_array_new_with_free_func(g_free),
        .numbers = g_array_new(FALSE, FALSE, sizeof(StsPlacedNumber)),
        .warnings = g_array_new(FALSE, FALSE, sizeof(StsExporterWarning)),
        .warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .results = g_ptr_array_new(),
        .first_step = options->locate().step,
    };
    g_array_set_clear_func(self->warnings, clear_warning);
    self->graph->name = "main_graph";
    self->graph->opset = options->opset;
    self->graph->ir_version = choose_ir_version(options->opset);
    sts_tracks_init(self);
    sts_call_set_listener(&self->listener);
    return self;
}

void sts_exporter_free(StsExporter *self) {
    sts_call_set_listener(NULL);
    sts_exporter_forget_numbers(self);
    sts_tracks_clear(self);
    sts_onnx_graph_free(self->graph);
    g_byte_array_unref(self->descents);
    g_hash_table_unref(self->constants);
    g_hash_table_unref(self->warned);
    g_ptr_array_unref(self->output_names);
    g_ptr_array_unref(self->output_axes);
    g_ptr_array_unref(self->results);
    g_array_unref(self->numbers);
    g_array_unref(self->warnings);
    g_clear_error(&self->error);
    g_free(self);
}

void sts_exporter_add_input(StsExporter *self, const StsTensor *tensor, const char *name,
                            const char *const *axes) {
    Value *value = sts_onnx_graph_add_value(self->graph, STS_ONNX_INPUT, name);
    value->type = sts_onnx_type_from_dtype(tensor->dtype);
    sts_onnx_graph_set_fixed_shape(self->graph, value, tensor->rank, tensor->shape);
    for (int dim = 0; dim < tensor->rank; dim++)
        if (axes[dim] != NULL)
            value->shape[dim] = sts_onnx_symbol(self->graph->symbols, axes[dim]);
    sts_exporter_set_descent(self, value, STS_FROM_INPUT);
    sts_tracks_set(self, tensor, value);
    g_ptr_array_add(self->graph->inputs, value);
}

void sts_exporter_add_output(StsExporter *self, StsTensor *tensor, const char *name,
                             const char *const *axes) {
    self->place.module = NULL;
    Value *value = sts_tracks_get(self, tensor);
    StsOnnxSize *shape = g_new(StsOnnxSize, value->rank + 1);
    for (int dim = 0; dim < value->rank; dim++) {
        bool is_fixed = sts_onnx_size_is_fixed(value->shape[dim]);
        if (axes[dim] != NULL && is_fixed)
            sts_exporter_warn(self,
                              _("axis %d of the output “%s” is listed as dynamic, but its size is "
                                "always %lld"),
                              dim, name, STS_LL(value->shape[dim].offset));
        shape[dim] = axes[dim] != NULL && !is_fixed
                         ? sts_onnx_symbol(self->graph->symbols, axes[dim])
                         : value->shape[dim];
    }
    g_ptr_array_add(self->graph->outputs, value);
    g_ptr_array_add(self->output_names, g_strdup(name));
    g_ptr_array_add(self->output_axes, shape);
}

StsTensor *sts_exporter_read_size(StsExporter *self, const StsTensor *tensor, int dim) {
    if (self->call != NULL || !sts_tracks_know(self, tensor))
        return NULL;
    Value *value = sts_tracks_get(self, tensor);
    if (dim < 0 || dim >= MIN(value->rank, tensor->rank) ||
        sts_onnx_size_is_fixed(value->shape[dim]))
        return NULL;
    StsTensor *size = sts_tensor_new(0, NULL, STS_INT64, STS_CPU, NULL);
    if (size == NULL || !sts_tensor_has_values(size)) {
        g_clear_pointer(&size, sts_tensor_unref);
        return NULL;
    }
    *(int64_t *)sts_tensor_get_data(size) = tensor->shape[dim];
    self->place = self->options.locate();
    sts_tracks_set(self, size, sts_exporter_size(self, value, dim));
    return size;
}

bool sts_exporter_varies(StsExporter *self, const StsTensor *tensor) {
    if (self->call != NULL || !sts_tracks_know(self, tensor))
        return false;
    const Value *value = sts_tracks_get(self, tensor);
    return sts_exporter_get_descent(self, value) & STS_FROM_INPUT &&
           !(value->n_items == 1 && sts_onnx_size_is_fixed(value->items[0]));
}
