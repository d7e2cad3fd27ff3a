/* A length, a JSON header of that length, and the tensors' bytes one after another. */
#include <glib/gi18n-lib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "engine/formats/tensors/sts-tensor-file-private.h"

#define LENGTH_BYTES 8
#define MAX_HEADER_BYTES 100000000
#define MAX_VALUE_BYTES 400
#define METADATA "__metadata__"

typedef struct {
    StsTensorFile *file;
    GError *error;
    int64_t data_start;
    int depth;
    /* Of the tensor that is being read. */
    char *name, *field, *type;
    StsLayout layout;
    bool has_shape;
    int n_offsets;
    int64_t offsets[2];
} Parser;

bool sts_bytes_are_safetensors(const char *head, size_t length) {
    return length > LENGTH_BYTES && head[LENGTH_BYTES] == '{' && memcmp(head + 5, "\0\0", 3) == 0;
}

static bool is_in(const Parser *self, int depth, const char *field) {
    return self->depth == depth && g_strcmp0(self->name, METADATA) != 0 &&
           g_strcmp0(self->field, field) == 0;
}

static gboolean fail_tensor(Parser *self) {
    return STS_REFUSE(&self->error, DAMAGED, _("Its header’s description of “%s” is damaged."),
                      self->name != NULL ? self->name : "");
}

static gboolean add_tensor(Parser *self) {
    StsLayout *layout = &self->layout;
    if (self->type == NULL || !self->has_shape || self->n_offsets != 2 ||
        self->offsets[0] > self->offsets[1] || self->offsets[1] > INT64_MAX / 2 ||
        sts_tensor_file_find(self->file, self->name) != NULL)
        return fail_tensor(self);
    const StsElement *element = sts_element_find_safetensors(self->type);
    if (element == NULL)
        return STS_REFUSE(&self->error, UNKNOWN, _("The tensor “%s” has the unknown dtype “%s”."),
                          self->name, self->type);
    /* The format counts four-bit numbers, and PyTorch pairs of them. */
    if (g_str_equal(self->type, "F4") && layout->rank > 0)
        layout->shape[layout->rank - 1] /= 2;
    int64_t n_bytes = self->offsets[1] - self->offsets[0];
    if (sts_count_dense_bytes(layout->rank, layout->shape, element) != n_bytes)
        return STS_REFUSE(&self->error, DAMAGED,
                          _("The tensor “%s” has %lld bytes, which is wrong for %s of shape %s."),
                          self->name, STS_LL(n_bytes), element->name,
                          sts_sizes_text(layout->rank, layout->shape).text);
    sts_layout_init(layout, layout->rank, layout->shape);
    StsFileStorage storage = {{self->data_start + self->offsets[0], n_bytes, n_bytes},
                              .n_bytes = n_bytes,
                              .is_swapped = G_BYTE_ORDER == G_BIG_ENDIAN};
    g_autofree char *subscript = sts_dup_subscript(self->name);
    StsFileEntry entry = {.name = self->name, subscript, .element = element};
    entry.storage = sts_tensor_file_add_storage(self->file, storage);
    return sts_tensor_file_add(self->file, &entry, layout, &self->error);
}

static void set_text(char **place, const unsigned char *text, size_t length) {
    g_free(*place);
    *place = g_utf8_make_valid((const char *)text, (gssize)MIN(length, STS_MAX_NAME_BYTES + 1));
}

static int on_key(void *data, const unsigned char *text, size_t length) {
    Parser *self = data;
    if (self->depth <= 2)
        set_text(self->depth == 1 ? &self->name : &self->field, text, length);
    return TRUE;
}

static int on_string(void *data, const unsigned char *text, size_t length) {
    Parser *self = data;
    if (self->depth == 1 || is_in(self, 3, "shape"))
        return fail_tensor(self);
    if (is_in(self, 2, "dtype"))
        set_text(&self->type, text, length);
    if (self->depth != 2 || self->field == NULL || !g_str_equal(self->name, METADATA))
        return TRUE;
    g_autofree char *name = g_strconcat(METADATA ".", self->field, NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    size_t n_shown = MIN(length, MAX_VALUE_BYTES);
    while (n_shown > 0 && n_shown < length && (text[n_shown] & 0xC0) == 0x80)
        n_shown--;
    sts_append_python_string(value, (const char *)text, n_shown);
    g_string_append(value, n_shown < length ? "…" : "");
    const StsFileEntry entry = {.name = name, .text = value->str};
    return sts_tensor_file_add(self->file, &entry, NULL, &self->error);
}

static int on_number(void *data, const char *text, size_t length) {
    Parser *self = data;
    bool is_size = is_in(self, 3, "shape");
    if (!is_size && !is_in(self, 3, "data_offsets"))
        return self->depth > 1 || fail_tensor(self);
    g_autofree char *digits = g_strndup(text, length);
    gint64 number;
    if (is_size && self->layout.rank == STS_MAX_RANK)
        return sts_tensor_file_fail_rank(&self->error);
    if (!g_ascii_string_to_signed(digits, 10, 0, G_MAXINT64, &number, NULL) ||
        (!is_size && self->n_offsets == 2))
        return fail_tensor(self);
    *(is_size ? &self->layout.shape[self->layout.rank++] : &self->offsets[self->n_offsets++]) =
        number;
    return TRUE;
}

static int on_map(void *data) {
    Parser *self = data;
    if (++self->depth == 2) {
        g_clear_pointer(&self->type, g_free);
        g_clear_pointer(&self->field, g_free);
        self->layout.rank = self->n_offsets = 0;
        self->has_shape = false;
    }
    return TRUE;
}

static int on_map_end(void *data) {
    Parser *self = data;
    return self->depth-- != 2 || g_str_equal(self->name, METADATA) || add_tensor(self);
}

static int on_list(void *data) {
    Parser *self = data;
    self->has_shape |= is_in(self, 2, "shape");
    return ++self->depth > 2 || fail_tensor(self);
}

static int on_list_end(void *data) {
    ((Parser *)data)->depth--;
    return TRUE;
}

static int compare_extents(const void *a, const void *b) {
    const StsExtent *first = a, *second = b;
    if (first->offset != second->offset)
        return first->offset < second->offset ? -1 : 1;
    return (first->n_bytes > second->n_bytes) - (first->n_bytes < second->n_bytes);
}

/* The format has every byte belong to exactly one tensor. */
static gboolean check_coverage(StsTensorFile *self, int64_t end, GError **error) {
    g_autoptr(GArray) extents = g_array_new(FALSE, FALSE, sizeof(StsExtent));
    for (int i = 0; i < (int)self->storages->len; i++)
        g_array_append_vals(extents, &sts_tensor_file_get_storage(self, i)->extent, 1);
    g_array_sort(extents, compare_extents);
    guint i = 0;
    for (; i < extents->len && g_array_index(extents, StsExtent, i).offset == end; i++)
        end += g_array_index(extents, StsExtent, i).n_bytes;
    if (i < extents->len || end < sts_mapping_get_size(self->mapping))
        return STS_REFUSE(error, DAMAGED, _("Its tensors overlap or leave a gap, at byte %lld."),
                          STS_LL(end));
    return sts_mapping_holds(self->mapping, 0, end) ||
           sts_mapping_fail_cut(self->mapping, end, error);
}

gboolean sts_safetensors_read(StsTensorFile *self, GError **error) {
    static const yajl_callbacks callbacks = {
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_map,
        .yajl_map_key = on_key,
        .yajl_end_map = on_map_end,
        .yajl_start_array = on_list,
        .yajl_end_array = on_list_end,
    };
    const uint8_t *data = sts_mapping_get_data(self->mapping);
    if (!sts_bytes_are_safetensors((const char *)data, sts_mapping_get_size(self->mapping)))
        return STS_REFUSE(error, UNKNOWN, _("It does not start as a safetensors file does."));
    uint64_t length;
    memcpy(&length, data, sizeof length);
    length = GUINT64_FROM_LE(length);
    if (length > MAX_HEADER_BYTES)
        return STS_REFUSE(error, TOO_LARGE,
                          _("Its header claims %lld bytes, and the format allows %d."),
                          STS_LL(length), MAX_HEADER_BYTES);
    Parser parser = {self, .data_start = LENGTH_BYTES + (int64_t)length};
    if (!sts_mapping_holds(self->mapping, 0, parser.data_start))
        return sts_mapping_fail_cut(self->mapping, parser.data_start, error);
    self->format = STS_TENSOR_FORMAT_SAFETENSORS;
    yajl_handle json = yajl_alloc(&callbacks, NULL, &parser);
    bool is_read = yajl_parse(json, data + LENGTH_BYTES, length) == yajl_status_ok &&
                   yajl_complete_parse(json) == yajl_status_ok;
    yajl_free(json);
    g_free(parser.name);
    g_free(parser.field);
    g_free(parser.type);
    if (is_read)
        return check_coverage(self, parser.data_start, error);
    if (parser.error == NULL)
        return STS_REFUSE(error, DAMAGED, _("Its header is not valid JSON."));
    g_propagate_error(error, parser.error);
    return FALSE;
}
