/* A tensor's values: raw in the file, in a field of their type, or in a file beside the model. */
#include <string.h>

#include "engine/formats/onnx/sts-onnx-decode.h"

/* A mapped file takes a descriptor, and a model may have a file for each weight. */
#define MAX_MAPPED_FILES 200

static bool stays_in_folder(const char *location) {
    g_auto(GStrv) parts = g_strsplit(location, "/", -1);
    return *location != '\0' && !g_path_is_absolute(location) &&
           !g_strv_contains((const char *const *)parts, "..");
}

static const char *find_setting(const Onnx__TensorProto *tensor, const char *key) {
    for (size_t i = 0; i < tensor->n_external_data; i++)
        if (g_strcmp0(tensor->external_data[i]->key, key) == 0)
            return tensor->external_data[i]->value;
    return NULL;
}

/* Returns: (transfer full) (nullable) */
static StsMapping *open_companion(StsOnnxDecoder *self, const char *location, const char *shown) {
    StsMapping *mapping = NULL;
    if (g_hash_table_lookup_extended(self->companions, location, NULL, (void **)&mapping))
        return mapping != NULL ? sts_mapping_ref(mapping) : NULL;
    /* A model that was saved on Windows may name a subfolder in its way. */
    g_autofree char *relative = g_strdelimit(g_strdup(location), "\\", '/');
    g_autoptr(GError) error = NULL;
    if (!stays_in_folder(relative)) {
        sts_onnx_graph_add_note(
            self->graph,
            _("Weights in “%s” are not read, since that is not in the model’s folder."), shown);
    } else if (self->folder != NULL) {
        g_autofree char *path = g_build_filename(self->folder, relative, NULL);
        mapping = sts_mapping_open(path, false, &error);
    }
    if (error != NULL)
        /* Translators: a file's name, then a cause such as "No such file or directory". */
        sts_onnx_graph_add_note(self->graph,
                                _("The weights in “%s” have only shapes (%s). That file belongs "
                                  "beside the model."),
                                shown, error->message);
    if (mapping != NULL && self->graph->mappings->len == MAX_MAPPED_FILES)
        return mapping;
    if (mapping != NULL)
        g_ptr_array_add(self->graph->mappings, sts_mapping_ref(mapping));
    g_hash_table_insert(self->companions, (void *)location, mapping);
    return mapping;
}

static gboolean extract(StsOnnxDecoder *self, StsMapping *mapping, StsOnnxRawData raw,
                        bool needs_copy, StsOnnxValue *value) {
    int64_t room = self->budget - self->graph->n_allocated;
    value->data = sts_mapping_extract(mapping, &(StsExtent){raw.offset, raw.n_bytes, raw.n_bytes},
                                      0, raw.n_bytes, needs_copy, room, self->error);
    if (value->data != NULL &&
        g_bytes_get_data(value->data, NULL) != sts_mapping_get_data(mapping) + raw.offset)
        self->graph->n_allocated += raw.n_bytes;
    return value->data != NULL;
}

static gboolean fail_length(StsOnnxDecoder *self, const StsOnnxValue *value, int64_t n_bytes) {
    g_autofree char *shape = sts_onnx_graph_dup_shape(self->graph, value);
    return STS_REFUSE(self->error, DAMAGED,
                      _("The tensor “%s” has %lld bytes, which is wrong for %s of shape %s."),
                      value->name, STS_LL(n_bytes), sts_onnx_type_name(value->type), shape);
}

static gboolean read_external(StsOnnxDecoder *self, const Onnx__TensorProto *tensor,
                              int64_t n_bytes, StsOnnxValue *value) {
    const char *location = find_setting(tensor, "location");
    const char *offset = find_setting(tensor, "offset"), *length = find_setting(tensor, "length");
    StsOnnxRawData raw = {0, n_bytes};
    if (location == NULL ||
        (offset != NULL &&
         !g_ascii_string_to_signed(offset, 10, 0, INT64_MAX, &raw.offset, NULL)) ||
        (length != NULL && !g_ascii_string_to_signed(length, 10, 0, INT64_MAX, &raw.n_bytes, NULL)))
        return STS_REFUSE(self->error, DAMAGED, _("It does not say where the values of “%s” are."),
                          value->name);
    if (raw.n_bytes != n_bytes)
        return fail_length(self, value, raw.n_bytes);
    value->location = sts_onnx_graph_keep(self->graph, location);
    g_autoptr(StsMapping) mapping = open_companion(self, location, value->location);
    if (mapping == NULL)
        return TRUE;
    if (sts_mapping_holds(mapping, raw.offset, raw.n_bytes))
        return extract(self, mapping, raw, !g_hash_table_contains(self->companions, location),
                       value);
    sts_onnx_graph_add_note(self->graph, _("“%s” is cut short, so some weights have only shapes."),
                            value->location);
    return TRUE;
}

/* Each number of a typed field holds one element in its low bytes, or half of a complex one, or
 * a byte of packed ones. */
static gboolean read_typed(StsOnnxDecoder *self, const Onnx__TensorProto *tensor, int64_t n_bytes,
                           StsOnnxValue *value) {
    const struct {
        const void *numbers;
        size_t count, size;
    } fields[] = {
        {tensor->float_data, tensor->n_float_data, sizeof(float)},
        {tensor->double_data, tensor->n_double_data, sizeof(double)},
        {tensor->int64_data, tensor->n_int64_data, sizeof(int64_t)},
        {tensor->uint64_data, tensor->n_uint64_data, sizeof(uint64_t)},
        {tensor->int32_data, tensor->n_int32_data, sizeof(int32_t)},
    };
    size_t field = 0;
    while (field + 1 < G_N_ELEMENTS(fields) && fields[field].count == 0)
        field++;
    size_t count = fields[field].count, pitch = fields[field].size;
    size_t width = MIN(pitch, (size_t)MAX(sts_onnx_type_bits(value->type) / 8, 1));
    if (count * width != (size_t)n_bytes)
        return fail_length(self, value, (int64_t)(count * width));
    uint8_t *bytes =
        sts_formats_allocate(n_bytes, self->budget - self->graph->n_allocated, self->error);
    if (bytes == NULL)
        return FALSE;
    for (size_t i = 0; i < count; i++)
        memcpy(bytes + i * width, (const uint8_t *)fields[field].numbers + i * pitch, width);
    value->data = g_bytes_new_take(bytes, n_bytes);
    self->graph->n_allocated += n_bytes;
    return TRUE;
}

static gboolean read_data(StsOnnxDecoder *self, const Onnx__TensorProto *tensor, int64_t n_bytes,
                          StsOnnxValue *value) {
    if (tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        return read_external(self, tensor, n_bytes, value);
    StsOnnxRawData raw = {0};
    if (tensor->raw_data.len == sizeof raw)
        memcpy(&raw, tensor->raw_data.data, sizeof raw);
    if (raw.n_bytes == 0)
        return read_typed(self, tensor, n_bytes, value);
    return raw.n_bytes == n_bytes ? extract(self, self->mapping, raw, false, value)
                                  : fail_length(self, value, raw.n_bytes);
}

gboolean sts_onnx_decode_tensor(StsOnnxDecoder *self, const Onnx__TensorProto *tensor,
                                StsOnnxValue *value) {
    int rank = (int)MIN(tensor->n_dims, STS_MAX_RANK + 1);
    if (rank > STS_MAX_RANK || !sts_shape_check(rank, tensor->dims, NULL) ||
        sts_shape_numel(rank, tensor->dims) > INT64_MAX / 1024)
        return STS_REFUSE(self->error, DAMAGED, _("The tensor “%s” has an impossible shape."),
                          value->name);
    value->type = tensor->data_type;
    sts_onnx_graph_set_fixed_shape(self->graph, value, rank, tensor->dims);
    int bits = sts_onnx_type_bits(value->type);
    if (bits == 0)
        return TRUE;
    if (!read_data(self, tensor, (sts_shape_numel(rank, tensor->dims) * bits + 7) / 8, value))
        return FALSE;
    sts_onnx_graph_read_items(self->graph, value);
    return TRUE;
}
