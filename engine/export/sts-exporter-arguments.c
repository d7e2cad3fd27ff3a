/* The arguments of the call that is being translated, and which of its numbers vary. */
#include "engine/export/sts-exporter-private.h"

bool sts_exporter_op_is(const StsExporter *self, const char *name) {
    return g_str_equal(self->call->schema->name, name);
}

const StsValue *sts_given(const StsExporter *self, const char *name) {
    static const StsValue none = {STS_VALUE_NONE};
    const StsValue *found = sts_call_find_arg(self->call, name);
    return found != NULL ? found : &none;
}

bool sts_given_has(const StsExporter *self, const char *name) {
    return !sts_value_is_none(sts_given(self, name));
}

int64_t sts_given_int(const StsExporter *self, const char *name) {
    return sts_given_has(self, name) ? sts_given(self, name)->scalar.integer : 0;
}

double sts_given_real(const StsExporter *self, const char *name, double fallback) {
    return sts_given_has(self, name) ? sts_given(self, name)->scalar.real : fallback;
}

bool sts_given_equals(const StsExporter *self, const char *name, const char *text) {
    const StsValue *arg = sts_given(self, name);
    return arg->kind == STS_VALUE_STRING && g_str_equal(arg->string, text);
}

int64_t sts_given_item(const StsExporter *self, const char *name, int item) {
    const StsValue *arg = sts_given(self, name);
    if (arg->kind != STS_VALUE_INTS)
        return sts_given_int(self, name);
    return arg->count > 0 ? arg->ints[MIN(item, arg->count - 1)] : 0;
}

int sts_given_axis(const StsExporter *self, const char *name, int rank) {
    int64_t dim = sts_given_item(self, name, 0);
    return (int)(dim < 0 ? dim + MAX(rank, 1) : dim);
}

Value *sts_given_first(StsExporter *self) {
    return sts_tracks_get(self, self->call->args[0].tensor);
}

Value *sts_given_tensor(StsExporter *self, const char *name) {
    const StsValue *arg = sts_given(self, name);
    return arg->kind == STS_VALUE_TENSOR ? sts_tracks_get(self, arg->tensor) : NULL;
}

Value *sts_given_take_number(StsExporter *self, const char *name, int item) {
    int param = sts_schema_find_param(self->call->schema, name);
    for (guint i = 0; i < self->numbers->len; i++) {
        StsPlacedNumber *number = &g_array_index(self->numbers, StsPlacedNumber, i);
        if (number->param != param || number->item != item)
            continue;
        number->is_settled = true;
        Value *value = sts_tracks_get(self, number->given.tensor);
        return value->rank == 0 ? value : sts_emit(self, "Squeeze(%v)", value);
    }
    return NULL;
}

Value *sts_given_operand(StsExporter *self, const char *name, StsDtype dtype) {
    const StsValue *arg = sts_given(self, name);
    if (arg->kind != STS_VALUE_SCALAR)
        return sts_exporter_cast(self, sts_given_tensor(self, name), dtype);
    Value *varying = sts_given_take_number(self, name, 0);
    return varying != NULL ? sts_exporter_cast(self, varying, dtype)
                           : sts_exporter_number(self, arg->scalar, dtype);
}

Value *sts_given_size(StsExporter *self, const char *name, int item) {
    const StsValue *arg = sts_given(self, name);
    item = arg->kind == STS_VALUE_INTS ? MIN(item, arg->count - 1) : 0;
    Value *varying = sts_given_take_number(self, name, item);
    return varying != NULL ? sts_exporter_cast(self, varying, STS_INT64)
                           : sts_emit(self, "%D", sts_given_item(self, name, item));
}

Value *sts_given_sizes(StsExporter *self, const char *name) {
    const StsValue *arg = sts_given(self, name);
    if (arg->kind != STS_VALUE_INTS)
        return sts_given_size(self, name, 0);
    g_autofree Value **items = g_new(Value *, arg->count);
    for (int i = 0; i < arg->count; i++)
        items[i] = sts_given_size(self, name, i);
    return sts_exporter_list(self, arg->count, items);
}

void sts_exporter_forget_numbers(StsExporter *self) {
    for (guint i = 0; i < self->numbers->len; i++)
        sts_tensor_unref(
            (StsTensor *)g_array_index(self->numbers, StsPlacedNumber, i).given.tensor);
    g_array_set_size(self->numbers, 0);
}

void sts_exporter_expect_number(StsExporter *self, const StsExporterNumber *number) {
    if (self->call != NULL || !sts_exporter_varies(self, number->tensor))
        return;
    StsPlacedNumber placed = {*number};
    placed.given.keyword = g_intern_string(number->keyword);
    sts_tensor_ref((StsTensor *)number->tensor);
    g_array_append_val(self->numbers, placed);
}

bool sts_exporter_expects(const StsExporter *self, const StsTensor *tensor) {
    for (guint i = 0; i < self->numbers->len; i++)
        if (g_array_index(self->numbers, StsPlacedNumber, i).given.tensor == tensor)
            return true;
    return false;
}

static void place_number(const StsSchema *schema, StsPlacedNumber *number) {
    const StsExporterNumber *given = &number->given;
    number->item = MAX(given->item, 0);
    number->param =
        given->keyword != NULL ? sts_schema_find_param(schema, given->keyword) : given->position;
    for (int param = 0; param < MIN(given->position, schema->n_params); param++) {
        if (schema->params[param].is_variadic) {
            number->param = param;
            number->item = given->position - param;
        }
    }
}

unsigned sts_given_place_numbers(StsExporter *self) {
    const StsCall *call = self->call;
    unsigned descent = 0;
    for (guint i = 0; i < self->numbers->len; i++) {
        StsPlacedNumber *number = &g_array_index(self->numbers, StsPlacedNumber, i);
        place_number(call->schema, number);
        const StsValue *arg = number->param >= 0 && number->param < call->schema->n_params
                                  ? &call->args[number->param]
                                  : &call->out;
        /* One that arrived as a tensor is followed as any other. */
        number->is_settled = arg->kind == STS_VALUE_TENSOR || arg->kind == STS_VALUE_TENSORS;
        descent |= number->is_settled ? 0 : STS_FROM_INPUT;
    }
    return descent;
}

void sts_given_check_numbers(StsExporter *self) {
    const StsSchema *schema = self->call->schema;
    for (guint i = 0; i < self->numbers->len; i++) {
        const StsPlacedNumber *number = &g_array_index(self->numbers, StsPlacedNumber, i);
        if (number->is_settled)
            continue;
        bool has_param = number->param >= 0 && number->param < schema->n_params;
        sts_exporter_warn(self,
                          _("“%s” of %s() depends on the input, but must be a constant in ONNX; it "
                            "is frozen at its value for the example"),
                          has_param ? schema->params[number->param].name : "dim",
                          self->call->entry->name);
    }
}
