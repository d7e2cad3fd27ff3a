#include <string.h>

#include "engine/formats/onnx/sts-onnx-decode.h"

/* A subgraph takes three levels. */
#define MAX_DEPTH 100
#define MAX_VARINT_BYTES 10
#define LENGTH_BYTES 5
#define MAX_SKIMMED_BYTES (1 << 30)

typedef struct {
    StsMapping *mapping;
    const uint8_t *data;
    GByteArray *out;
    int64_t budget;
    GError **error;
} Skimmer;

typedef struct {
    int64_t start, tag_end, contents, end;
    uint32_t number;
    ProtobufCWireType type;
} Field;

static gboolean fail_at(const Skimmer *self, int64_t at) {
    return STS_REFUSE(self->error, DAMAGED,
                      _("It is not an ONNX model, or it is damaged at byte %lld."), STS_LL(at));
}

static bool read_varint(const Skimmer *self, int64_t *at, int64_t end, uint64_t *number) {
    *number = 0;
    for (int i = 0; i < MAX_VARINT_BYTES && *at < end; i++) {
        uint8_t byte = self->data[(*at)++];
        *number |= (uint64_t)(byte & 0x7F) << 7 * i;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static gboolean read_field(const Skimmer *self, int64_t at, int64_t end, int depth, Field *field) {
    uint64_t tag, number = 0, length = 0;
    *field = (Field){at};
    bool is_whole = read_varint(self, &at, end, &tag);
    field->tag_end = at;
    field->number = (uint32_t)(tag >> 3);
    field->type = tag & 7;
    if (is_whole && (field->number == 0 || tag > UINT32_MAX))
        return fail_at(self, field->start);
    if (field->type == PROTOBUF_C_WIRE_TYPE_VARINT)
        is_whole = is_whole && read_varint(self, &at, end, &number);
    else if (field->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        is_whole = is_whole && read_varint(self, &at, end, &length);
    else if (field->type == PROTOBUF_C_WIRE_TYPE_64BIT || field->type == PROTOBUF_C_WIRE_TYPE_32BIT)
        length = field->type == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4;
    else
        return fail_at(self, field->start);
    if (length > INT64_MAX / 2 || (!is_whole && at < end))
        return fail_at(self, field->start);
    field->contents = at;
    field->end = at + (int64_t)length + !is_whole;
    if (field->end <= end)
        return TRUE;
    return depth == 0 && self->data[0] == STS_ONNX_FIRST_BYTE
               ? sts_mapping_fail_cut(self->mapping, field->end, self->error)
               : fail_at(self, field->start);
}

static gboolean append(Skimmer *self, const void *bytes, int64_t length) {
    if (self->out->len + length > MIN(self->budget, MAX_SKIMMED_BYTES))
        return STS_REFUSE(self->error, TOO_LARGE, _("It is too large for this computer’s memory."));
    g_byte_array_append(self->out, bytes, (guint)length);
    return TRUE;
}

static gboolean skim_message(Skimmer *self, const ProtobufCMessageDescriptor *schema, int64_t at,
                             int64_t end, int depth);

/* The length is known only afterwards, so it is written as a varint of a fixed width. */
static gboolean rewrite(Skimmer *self, const Field *field, const ProtobufCFieldDescriptor *schema,
                        int depth) {
    if (!append(self, self->data + field->start, field->tag_end - field->start) ||
        !append(self, (uint8_t[LENGTH_BYTES]){0}, LENGTH_BYTES))
        return FALSE;
    guint start = self->out->len;
    StsOnnxRawData raw = {field->contents, field->end - field->contents};
    if (schema->type == PROTOBUF_C_TYPE_MESSAGE
            ? !skim_message(self, schema->descriptor, field->contents, field->end, depth + 1)
            : !append(self, &raw, sizeof raw))
        return FALSE;
    guint length = self->out->len - start;
    for (int i = 0; i < LENGTH_BYTES; i++)
        self->out->data[start - LENGTH_BYTES + i] =
            (length >> 7 * i & 0x7F) | (i + 1 < LENGTH_BYTES ? 0x80 : 0);
    return TRUE;
}

static gboolean skim_message(Skimmer *self, const ProtobufCMessageDescriptor *schema, int64_t at,
                             int64_t end, int depth) {
    if (depth > MAX_DEPTH)
        return STS_REFUSE(self->error, TOO_LARGE, _("Its subgraphs or types nest too deeply."));
    uint64_t seen = 0;
    for (Field field; at < end; at = field.end) {
        if (!read_field(self, at, end, depth, &field))
            return FALSE;
        const ProtobufCFieldDescriptor *known =
            protobuf_c_message_descriptor_get_field(schema, field.number);
        if (known == NULL || g_str_equal(known->name, "doc_string"))
            continue;
        bool is_rewritten =
            known->type == PROTOBUF_C_TYPE_MESSAGE || g_str_equal(known->name, "raw_data");
        uint64_t bit = UINT64_C(1) << (known - schema->fields) % 64;
        /* No writer gives a part twice, and merging them takes protobuf-c quadratic time. */
        if (is_rewritten && (field.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ||
                             (known->label != PROTOBUF_C_LABEL_REPEATED && (seen & bit))))
            return fail_at(self, at);
        seen |= bit;
        if (is_rewritten ? !rewrite(self, &field, known, depth)
                         : !append(self, self->data + at, field.end - at))
            return FALSE;
    }
    return TRUE;
}

GByteArray *sts_onnx_skim(StsMapping *mapping, int64_t budget, GError **error) {
    g_autoptr(GByteArray) out = g_byte_array_new();
    Skimmer self = {mapping, sts_mapping_get_data(mapping), out, budget, error};
    return skim_message(&self, &onnx__model_proto__descriptor, 0, sts_mapping_get_size(mapping), 0)
               ? g_steal_pointer(&out)
               : NULL;
}
