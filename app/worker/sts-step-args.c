#include "app/worker/sts-step-args.h"

typedef struct {
    StsWriter *writer;
    const int *next_input;
} Encoder;

static bool was_given(const StsCall *call, int param) { return (call->given >> param & 1) != 0; }

void sts_step_foreach_input(const StsCall *call, void (*visit)(StsTensor *, void *),
                            void *user_data) {
    for (int i = 0; i < call->schema->n_params; i++)
        if (was_given(call, i))
            sts_value_foreach_tensor(&call->args[i], visit, user_data);
    sts_value_foreach_tensor(&call->out, visit, user_data);
}

static void put_int(Encoder *self, StsArgCode code, int64_t value) {
    sts_writer_put_code(self->writer, code);
    sts_writer_put_i64(self->writer, value);
}

static void put_text(Encoder *self, StsArgCode code, const char *text) {
    sts_writer_put_code(self->writer, code);
    sts_writer_put_string(self->writer, text);
}

static void put_tensor(Encoder *self) {
    sts_writer_put_code(self->writer, STS_CODE_TENSOR);
    sts_writer_put_i32(self->writer, *self->next_input++);
}

static void put_scalar(Encoder *self, StsScalar scalar) {
    if (scalar.kind <= STS_KIND_INT) {
        put_int(self, scalar.kind == STS_KIND_BOOL ? STS_CODE_BOOL : STS_CODE_INT, scalar.integer);
        return;
    }
    bool is_complex = scalar.kind == STS_KIND_COMPLEX;
    sts_writer_put_code(self->writer, is_complex ? STS_CODE_COMPLEX : STS_CODE_FLOAT);
    sts_writer_put_f64(self->writer, scalar.real);
    if (is_complex)
        sts_writer_put_f64(self->writer, scalar.imag);
}

static void put_slice_part(Encoder *self, bool is_there, int64_t value) {
    if (is_there)
        put_int(self, STS_CODE_INT, value);
    else
        sts_writer_put_code(self->writer, STS_CODE_NONE);
}

static void put_index_item(Encoder *self, const StsIndexItem *item) {
    switch (item->kind) {
    case STS_INDEX_INT:
    case STS_INDEX_BOOL:
        put_int(self, item->kind == STS_INDEX_INT ? STS_CODE_INT : STS_CODE_BOOL, item->start);
        break;
    case STS_INDEX_SLICE:
        sts_writer_put_code(self->writer, STS_CODE_SLICE);
        put_slice_part(self, item->has_start, item->start);
        put_slice_part(self, item->has_stop, item->stop);
        put_slice_part(self, item->step != 1, item->step);
        break;
    case STS_INDEX_NEW_AXIS:
        sts_writer_put_code(self->writer, STS_CODE_NONE);
        break;
    case STS_INDEX_ELLIPSIS:
        sts_writer_put_code(self->writer, STS_CODE_ELLIPSIS);
        break;
    case STS_INDEX_TENSOR:
        put_tensor(self);
        break;
    }
}

static void put_list(Encoder *self, const StsValue *list) {
    sts_writer_put_code(self->writer, STS_CODE_LIST);
    sts_writer_put_i32(self->writer, list->count);
    for (int i = 0; i < list->count; i++) {
        if (list->kind == STS_VALUE_TENSORS)
            put_tensor(self);
        else if (list->kind == STS_VALUE_INTS)
            put_int(self, STS_CODE_INT, list->ints[i]);
        else
            put_index_item(self, &list->index[i]);
    }
}

static void put_value(Encoder *self, const StsValue *value) {
    switch (value->kind) {
    case STS_VALUE_NONE:
        sts_writer_put_code(self->writer, STS_CODE_NONE);
        break;
    case STS_VALUE_SCALAR:
        put_scalar(self, value->scalar);
        break;
    case STS_VALUE_TENSOR:
        put_tensor(self);
        break;
    case STS_VALUE_TENSORS:
    case STS_VALUE_INTS:
    case STS_VALUE_INDEX:
        put_list(self, value);
        break;
    case STS_VALUE_STRING:
        put_text(self, STS_CODE_STRING, value->string);
        break;
    case STS_VALUE_DTYPE:
        put_text(self, STS_CODE_DTYPE, sts_dtype_name(value->dtype));
        break;
    case STS_VALUE_DEVICE:
        put_text(self, STS_CODE_DEVICE, sts_device_name(value->device).text);
        break;
    case STS_VALUE_FORMAT:
        put_text(self, STS_CODE_FORMAT, sts_memory_format_name(value->format));
        break;
    case STS_VALUE_STRIDED:
        put_text(self, STS_CODE_OTHER, "strided");
        break;
    case STS_VALUE_FORM:
        put_text(self, STS_CODE_OTHER, value->string);
        break;
    case STS_VALUE_GENERATOR:
        put_text(self, STS_CODE_OTHER, "generator");
        break;
    case STS_VALUE_DATA:
        put_text(self, STS_CODE_OTHER, "data");
        break;
    default:
        put_text(self, STS_CODE_OTHER, "object");
    }
}

void sts_step_put_args(StsWriter *writer, const StsCall *call, const int *inputs) {
    Encoder encoder = {writer, inputs};
    bool has_out = !sts_value_is_none(&call->out);
    int count = has_out;
    for (int i = 0; i < call->schema->n_params; i++)
        count += was_given(call, i);
    sts_writer_put_i32(writer, count);
    for (int i = 0; i < call->schema->n_params; i++) {
        if (!was_given(call, i))
            continue;
        sts_writer_put_string(writer, call->schema->params[i].name);
        put_value(&encoder, &call->args[i]);
    }
    if (has_out) {
        sts_writer_put_string(writer, "out");
        put_value(&encoder, &call->out);
    }
}

static void put_positions(Encoder *self, const char *name, StsTensor *const *tensors, int count) {
    int n_present = 0;
    for (int i = 0; i < count; i++)
        n_present += tensors[i] != NULL;
    sts_writer_put_string(self->writer, name);
    sts_writer_put_code(self->writer, STS_CODE_LIST);
    sts_writer_put_i32(self->writer, n_present);
    for (int i = 0; i < count; i++)
        if (tensors[i] != NULL)
            put_int(self, STS_CODE_INT, i);
}

void sts_step_put_node_args(StsWriter *writer, const StsAutogradNode *node,
                            StsTensor *const *incoming, StsTensor *const *outgoing) {
    Encoder encoder = {writer};
    sts_writer_put_i32(writer, 2);
    put_positions(&encoder, "slots", incoming, node->n_results);
    put_positions(&encoder, "edges", outgoing, outgoing != NULL ? node->n_edges : 0);
}
