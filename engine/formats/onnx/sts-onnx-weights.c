/* An ONNX model as a tensor file, whose entries are its weights. */
#include <glib/gi18n-lib.h>
#include <string.h>

#include "engine/formats/onnx/sts-onnx-file.h"
#include "engine/formats/tensors/sts-tensor-file-private.h"

#define MAX_IR_VERSION 31

bool sts_bytes_are_onnx(const char *head, size_t length) {
    /* The tags of the fields that may follow the version. */
    static const char next[] = {0x12, 0x1A, 0x22, 0x28, 0x32, 0x3A, 0x42};
    return length > 3 && head[0] == STS_ONNX_FIRST_BYTE && head[1] > 0 &&
           head[1] <= MAX_IR_VERSION && memchr(next, head[2], sizeof next) != NULL;
}

/* Two to a byte, the first in its low half. */
static GBytes *unpack_halves(const StsOnnxValue *value, int64_t budget, GError **error) {
    int64_t count = sts_onnx_value_get_numel(value);
    const uint8_t *packed = g_bytes_get_data(value->data, NULL);
    uint8_t *bytes = sts_formats_allocate(count, budget, error);
    for (int64_t i = 0; bytes != NULL && i < count; i++) {
        bytes[i] = packed[i / 2] >> i % 2 * 4 & 0xF;
        bytes[i] |= value->type == STS_ONNX_INT4 && bytes[i] >= 8 ? 0xF0 : 0;
    }
    return bytes != NULL ? g_bytes_new_take(bytes, count) : NULL;
}

static gboolean add_description(StsTensorFile *self, const StsOnnxValue *value, GError **error) {
    g_autofree char *shape = sts_onnx_graph_dup_shape(self->graph, value);
    g_autofree char *text = g_strjoin(" ", sts_onnx_type_name(value->type), shape, NULL);
    return sts_tensor_file_add(self, &(StsFileEntry){.name = value->name, .text = text}, NULL,
                               error);
}

static gboolean add_weight(StsTensorFile *self, StsOnnxValue *value, GError **error) {
    bool is_halved = value->type == STS_ONNX_INT4 || value->type == STS_ONNX_UINT4;
    const StsElement *element =
        is_halved ? sts_element_for_dtype(value->type == STS_ONNX_INT4 ? STS_INT8 : STS_UINT8)
                  : sts_element_find(sts_onnx_type_name(value->type));
    if (element == NULL || sts_onnx_value_get_numel(value) < 0)
        return add_description(self, value, error);
    int64_t shape[STS_MAX_RANK];
    for (int dim = 0; dim < value->rank; dim++)
        shape[dim] = value->shape[dim].offset;
    StsFileStorage storage = {.n_bytes = sts_count_dense_bytes(value->rank, shape, element)};
    if (storage.n_bytes < 0)
        return add_description(self, value, error);
    if (value->data == NULL) {
        storage.device = "meta";
    } else if (is_halved) {
        storage.own = unpack_halves(value, self->budget - self->graph->n_allocated, error);
        self->graph->n_allocated += storage.n_bytes;
        if (storage.own == NULL)
            return FALSE;
        sts_tensor_file_add_note(self, _("Weights of 4 bits are shown as integers of 8."));
    } else {
        storage.own = g_bytes_ref(value->data);
    }
    StsLayout layout;
    sts_layout_init(&layout, value->rank, shape);
    value->tensor = sts_tensor_file_get_n_tensors(self);
    g_ptr_array_add(self->graph->weights, value);
    StsFileEntry entry = {.name = value->name,
                          .element = element,
                          .storage = sts_tensor_file_add_storage(self, storage)};
    return sts_tensor_file_add(self, &entry, &layout, error);
}

gboolean sts_onnx_read(StsTensorFile *self, GError **error) {
    const char *head = (const char *)sts_mapping_get_data(self->mapping);
    if (sts_mapping_holds(self->mapping, 4, 4) && memcmp(head + 4, "ORTM", 4) == 0)
        return STS_REFUSE(error, UNKNOWN,
                          _("It is in ONNX Runtime’s own format. Open the model that it was "
                            "converted from."));
    g_autofree char *folder =
        sts_mapping_is_of_file(self->mapping) ? g_path_get_dirname(self->path) : NULL;
    self->format = STS_TENSOR_FORMAT_ONNX;
    self->graph = sts_onnx_parse(self->mapping, folder, self->budget, error);
    if (self->graph == NULL)
        return FALSE;
    for (guint i = 0; i < self->graph->notes->len; i++)
        sts_tensor_file_add_note(self, "%s", (const char *)self->graph->notes->pdata[i]);
    for (guint i = 0; i < self->graph->values->len; i++) {
        StsOnnxValue *value = self->graph->values->pdata[i];
        /* Some exporters write their weights as constants. */
        bool is_listed = value->role == STS_ONNX_WEIGHT ||
                         (value->role == STS_ONNX_CONSTANT &&
                          sts_onnx_value_get_numel(value) > STS_ONNX_MAX_SPELLED);
        if (is_listed && !add_weight(self, value, error))
            return FALSE;
    }
    return TRUE;
}
