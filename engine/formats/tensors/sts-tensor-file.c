#include <glib/gi18n-lib.h>
#include <string.h>

#include "engine/formats/onnx/sts-onnx-graph.h"
#include "engine/formats/tensors/sts-rows.h"
#include "engine/formats/tensors/sts-tensor-file-private.h"

#define MAX_TEXT_BYTES (128 << 20)
#define MAX_REPEATED_ELEMENTS (1 << 28)

static const struct {
    const char *name, *title;
} formats[STS_N_TENSOR_FORMATS] = {
    {"npy", N_("NumPy array")},
    {"npz", N_("NumPy archive")},
    {"safetensors", N_("Safetensors file")},
    {"torch", N_("PyTorch checkpoint")},
    {"torch-legacy", N_("PyTorch checkpoint (legacy format)")},
    {"image", N_("Image")},
    {"table", N_("Table of numbers")},
    {"onnx", N_("ONNX model")},
};

const char *sts_tensor_format_name(StsTensorFormat format) { return formats[format].name; }
const char *sts_tensor_format_title(StsTensorFormat format) { return _(formats[format].title); }

static void clear_storage(gpointer storage) { g_bytes_unref(((StsFileStorage *)storage)->own); }

StsTensorFile *sts_tensor_file_new(StsMapping *mapping, const char *path, int64_t budget) {
    StsTensorFile *self = g_atomic_rc_box_new0(StsTensorFile);
    self->mapping = sts_mapping_ref(mapping);
    self->path = g_strdup(path != NULL ? path : "");
    self->budget = budget;
    self->entries = g_ptr_array_new_with_free_func(g_free);
    self->tensors = g_ptr_array_new();
    self->notes = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    self->storages = g_array_new(FALSE, FALSE, sizeof(StsFileStorage));
    g_array_set_clear_func(self->storages, clear_storage);
    self->strings = g_string_chunk_new(4096);
    self->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_mutex_init(&self->lock);
    return self;
}

static void clear(gpointer data) {
    StsTensorFile *self = data;
    sts_mapping_unref(self->mapping);
    g_free(self->path);
    g_clear_pointer(&self->graph, sts_onnx_graph_free);
    g_ptr_array_unref(self->entries);
    g_ptr_array_unref(self->tensors);
    g_ptr_array_unref(self->notes);
    g_array_unref(self->storages);
    g_string_chunk_free(self->strings);
    g_hash_table_unref(self->by_name);
    g_mutex_clear(&self->lock);
    g_bytes_unref(self->cached);
}

StsTensorFile *sts_tensor_file_ref(StsTensorFile *self) { return g_atomic_rc_box_acquire(self); }
void sts_tensor_file_unref(StsTensorFile *self) { g_atomic_rc_box_release_full(self, clear); }

const char *sts_tensor_file_keep(StsTensorFile *self, const char *text) {
    if (text == NULL)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    self->n_text_bytes += (int64_t)strlen(valid);
    return g_string_chunk_insert(self->strings, valid);
}

int sts_tensor_file_add_storage(StsTensorFile *self, StsFileStorage storage) {
    storage.device = storage.device != NULL ? sts_tensor_file_keep(self, storage.device) : "cpu";
    g_array_append_val(self->storages, storage);
    return (int)self->storages->len - 1;
}

const StsFileStorage *sts_tensor_file_get_storage(const StsTensorFile *self, int storage) {
    return &g_array_index(self->storages, StsFileStorage, storage);
}

int64_t sts_count_dense_bytes(int rank, const int64_t *shape, const StsElement *element) {
    int64_t n_bytes;
    if (!sts_shape_check(rank, shape, NULL) ||
        __builtin_mul_overflow(sts_shape_numel(rank, shape), (int64_t)element->size, &n_bytes) ||
        n_bytes > INT64_MAX / 16)
        return -1;
    return n_bytes;
}

static bool fits(const StsLayout *layout, const StsElement *element, int64_t n_bytes) {
    if (layout->offset < 0 || sts_count_dense_bytes(layout->rank, layout->shape, element) < 0)
        return false;
    for (int dim = 0; dim < layout->rank; dim++)
        if (layout->strides[dim] < 0)
            return false;
    if (sts_shape_numel(layout->rank, layout->shape) == 0)
        return true;
    int64_t extent = sts_layout_extent(layout);
    return extent >= 0 && extent <= n_bytes / (int64_t)element->size;
}

static gboolean place(StsTensorFile *self, StsFileEntry *entry, const StsLayout *layout,
                      GError **error) {
    StsFileStorage *storage = &g_array_index(self->storages, StsFileStorage, entry->storage);
    if (!fits(layout, entry->element, storage->n_bytes))
        return STS_REFUSE(error, DAMAGED,
                          _("The tensor “%s” of shape %s does not fit in its storage of %lld "
                            "bytes."),
                          entry->name, sts_sizes_text(layout->rank, layout->shape).text,
                          STS_LL(storage->n_bytes));
    int64_t *sizes = (int64_t *)(entry + 1);
    entry->rank = layout->rank;
    entry->shape = memcpy(sizes, layout->shape, layout->rank * sizeof *sizes);
    entry->strides = memcpy(sizes + layout->rank, layout->strides, layout->rank * sizeof *sizes);
    entry->offset = layout->offset;
    entry->numel = sts_shape_numel(layout->rank, layout->shape);
    entry->device = storage->device;
    entry->has_values = !g_str_equal(storage->device, "meta");
    entry->step = (int)self->tensors->len;
    storage->n_tensors++;
    g_ptr_array_add(self->tensors, entry);
    if (!g_hash_table_contains(self->by_name, entry->name))
        g_hash_table_insert(self->by_name, (char *)entry->name, entry);
    return TRUE;
}

gboolean sts_tensor_file_add(StsTensorFile *self, const StsFileEntry *entry,
                             const StsLayout *layout, GError **error) {
    if (self->entries->len == STS_MAX_ENTRIES)
        return STS_REFUSE(error, TOO_LARGE, _("It has more than %d entries."), STS_MAX_ENTRIES);
    if (self->n_text_bytes > MAX_TEXT_BYTES || strlen(entry->name) > STS_MAX_NAME_BYTES)
        return STS_REFUSE(error, TOO_LARGE,
                          _("Its names are longer than %d bytes each or %d MiB together."),
                          STS_MAX_NAME_BYTES, MAX_TEXT_BYTES >> 20);
    size_t rank = layout != NULL ? layout->rank : 0;
    StsFileEntry *added = g_malloc(sizeof *added + 2 * rank * sizeof(int64_t));
    *added = *entry;
    added->index = (int)self->entries->len;
    added->name = sts_tensor_file_keep(self, entry->name);
    added->subscripts = sts_tensor_file_keep(self, entry->subscripts);
    added->text = sts_tensor_file_keep(self, entry->text);
    added->step = -1;
    g_ptr_array_add(self->entries, added);
    return layout == NULL || place(self, added, layout, error);
}

gboolean sts_tensor_file_add_decoded(StsTensorFile *self, StsDtype dtype, int rank,
                                     const int64_t *shape, GBytes *values, GError **error) {
    StsLayout layout;
    sts_layout_init(&layout, rank, shape);
    StsFileStorage storage = {.own = values, .n_bytes = (int64_t)g_bytes_get_size(values)};
    StsFileEntry entry = {.name = "",
                          .subscripts = "",
                          .element = sts_element_for_dtype(dtype),
                          .storage = sts_tensor_file_add_storage(self, storage)};
    return sts_tensor_file_add(self, &entry, &layout, error);
}

void sts_tensor_file_add_note(StsTensorFile *self, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *note = g_strdup_vprintf(format, args);
    va_end(args);
    if (!g_ptr_array_find_with_equal_func(self->notes, note, g_str_equal, NULL))
        g_ptr_array_add(self->notes, g_utf8_make_valid(note, -1));
}

void sts_append_python_string(GString *out, const char *text, size_t length) {
    g_string_append_c(out, '"');
    for (const char *at = text, *end = text + length; at < end;) {
        gunichar character = *at == '\0' ? 0 : g_utf8_get_char_validated(at, end - at);
        if (character > 0x10FFFF) {
            /* As Python reads a stray byte in a file's name. */
            g_string_append_printf(out, "\\udc%02x", (uint8_t)*at++);
            continue;
        }
        if (character == '"' || character == '\\')
            g_string_append_c(out, '\\');
        if (character == '\n' || character == '\t')
            g_string_append(out, character == '\n' ? "\\n" : "\\t");
        else if (g_unichar_isprint(character) && character != 0x2028 && character != 0x2029)
            g_string_append_unichar(out, character);
        else
            g_string_append_printf(out, character > 0xFFFF ? "\\U%08x" : "\\u%04x", character);
        at = g_utf8_next_char(at);
    }
    g_string_append_c(out, '"');
}

char *sts_dup_subscript(const char *key) {
    GString *text = g_string_new("[");
    sts_append_python_string(text, key, strlen(key));
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

void sts_file_entry_get_layout(const StsFileEntry *self, StsLayout *layout) {
    layout->rank = self->rank;
    layout->offset = self->offset;
    memcpy(layout->shape, self->shape, self->rank * sizeof *self->shape);
    memcpy(layout->strides, self->strides, self->rank * sizeof *self->strides);
}

const char *sts_tensor_file_get_path(const StsTensorFile *self) { return self->path; }
StsTensorFormat sts_tensor_file_get_format(const StsTensorFile *self) { return self->format; }
const StsOnnxGraph *sts_tensor_file_get_graph(const StsTensorFile *self) { return self->graph; }
int sts_tensor_file_get_n_entries(const StsTensorFile *self) { return (int)self->entries->len; }
int sts_tensor_file_get_n_tensors(const StsTensorFile *self) { return (int)self->tensors->len; }

int64_t sts_tensor_file_get_size(const StsTensorFile *self) {
    return sts_mapping_get_size(self->mapping);
}

const char *const *sts_tensor_file_get_notes(const StsTensorFile *self) {
    return (const char *const *)self->notes->pdata;
}

const StsFileEntry *sts_tensor_file_get_entry(const StsTensorFile *self, int index) {
    return self->entries->pdata[index];
}

const StsFileEntry *sts_tensor_file_get_tensor(const StsTensorFile *self, int step) {
    return self->tensors->pdata[step];
}

const StsFileEntry *sts_tensor_file_find(const StsTensorFile *self, const char *name) {
    return g_hash_table_lookup(self->by_name, name);
}

static int64_t add_saturating(int64_t a, int64_t b) {
    return b > INT64_MAX - a ? INT64_MAX : a + b;
}

StsFileTotals sts_tensor_file_get_totals(const StsTensorFile *self) {
    StsFileTotals totals = {(int)self->storages->len};
    for (int i = 0; i < (int)self->tensors->len; i++)
        totals.n_elements =
            add_saturating(totals.n_elements, sts_tensor_file_get_tensor(self, i)->numel);
    for (int i = 0; i < totals.n_storages; i++)
        totals.n_bytes =
            add_saturating(totals.n_bytes, sts_tensor_file_get_storage(self, i)->n_bytes);
    return totals;
}

int sts_tensor_file_count_sharers(const StsTensorFile *self, const StsFileEntry *entry) {
    return sts_tensor_file_get_storage(self, entry->storage)->n_tensors;
}

gboolean sts_tensor_file_check(const StsTensorFile *self, GError **error) {
    for (guint i = 0; self->graph != NULL && i < self->graph->mappings->len; i++)
        if (!sts_mapping_check(self->graph->mappings->pdata[i], error))
            return FALSE;
    return sts_mapping_check(self->mapping, error);
}

GBytes *sts_tensor_file_read_stored(StsTensorFile *self, const StsFileEntry *entry,
                                    GError **error) {
    const StsFileStorage *storage = sts_tensor_file_get_storage(self, entry->storage);
    if (!entry->has_values)
        return sts_formats_fail(
            error, STS_FORMATS_ERROR_UNKNOWN,
            self->graph != NULL ? _("The values of “%s” are not in the file.")
                                : _("“%s” was saved from the meta device, so it has no values."),
            entry->name);
    if (storage->own != NULL)
        return g_bytes_ref(storage->own);
    if (!sts_tensor_file_check(self, error))
        return NULL;
    GBytes *bytes = sts_mapping_extract(self->mapping, &storage->extent, storage->start,
                                        storage->n_bytes, storage->is_swapped, self->budget, error);
    if (bytes != NULL && storage->is_swapped)
        sts_element_swap(entry->element, (uint8_t *)g_bytes_get_data(bytes, NULL),
                         storage->n_bytes / (int64_t)entry->element->size);
    return bytes;
}

static GBytes *convert(StsTensorFile *self, const StsFileEntry *entry, GError **error) {
    g_autoptr(GBytes) stored = sts_tensor_file_read_stored(self, entry, error);
    if (stored == NULL || entry->element->widen == NULL)
        return g_steal_pointer(&stored);
    int64_t count = (int64_t)(g_bytes_get_size(stored) / entry->element->size);
    int64_t n_bytes = count * (int64_t)sts_dtype_size(entry->element->shown);
    uint8_t *shown = sts_formats_allocate(n_bytes, self->budget, error);
    if (shown == NULL)
        return NULL;
    sts_element_show(entry->element, g_bytes_get_data(stored, NULL), shown, count);
    return g_bytes_new_take(shown, n_bytes);
}

GBytes *sts_tensor_file_read_shown(StsTensorFile *self, const StsFileEntry *entry, GError **error) {
    if (sts_tensor_file_is_at_hand(self, entry))
        return sts_tensor_file_read_stored(self, entry, error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->cached == NULL || self->cached_storage != entry->storage ||
        self->cached_element != entry->element) {
        g_clear_pointer(&self->cached, g_bytes_unref);
        self->cached = convert(self, entry, error);
        self->cached_storage = entry->storage;
        self->cached_element = entry->element;
    }
    return self->cached != NULL ? g_bytes_ref(self->cached) : NULL;
}

bool sts_tensor_file_is_at_hand(const StsTensorFile *self, const StsFileEntry *entry) {
    const StsFileStorage *storage = sts_tensor_file_get_storage(self, entry->storage);
    return !storage->extent.is_deflated && !storage->is_swapped && entry->element->widen == NULL;
}

gboolean sts_check_readable_whole(const StsFileEntry *entry, GBytes *storage, GError **error) {
    return entry->numel <= (int64_t)g_bytes_get_size(storage) + MAX_REPEATED_ELEMENTS ||
           STS_REFUSE(error, TOO_LARGE,
                      _("The tensor “%s” repeats its storage to make %lld elements, which is too "
                        "many to go through."),
                      entry->name, STS_LL(entry->numel));
}

gboolean sts_tensor_file_sum(StsTensorFile *self, const StsFileEntry *entry, double *sum,
                             GError **error) {
    g_autoptr(GBytes) bytes = sts_tensor_file_read_stored(self, entry, error);
    if (bytes == NULL || !sts_check_readable_whole(entry, bytes, error))
        return FALSE;
    StsLayout layout;
    sts_file_entry_get_layout(entry, &layout);
    StsRows rows;
    sts_rows_init(&rows, &layout, entry->element->size, g_bytes_get_data(bytes, NULL));
    long double total = 0;
    for (const uint8_t *row; (row = sts_rows_next(&rows)) != NULL;)
        for (int64_t i = 0; i < rows.length; i++)
            total += sts_element_load(entry->element, row + i * rows.step).real;
    *sum = (double)total;
    return sts_tensor_file_check(self, error);
}

gboolean sts_tensor_file_fail_rank(GError **error) {
    return STS_REFUSE(error, TOO_LARGE, _("It holds a tensor with more than %d dims."),
                      STS_MAX_RANK);
}
