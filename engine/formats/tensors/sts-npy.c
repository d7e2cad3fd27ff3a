/* NumPy's .npy, and .npz, which is a ZIP archive of them. */
#include <glib/gi18n-lib.h>
#include <string.h>

#include "engine/formats/tensors/sts-tensor-file-private.h"
#include "engine/formats/tensors/sts-zip.h"

#define PREFIX_BYTES 12
#define MAX_HEADER_BYTES (1 << 20)

typedef struct {
    char *type; /* "<f4"; NULL for records */
    bool is_fortran;
    StsLayout layout;
    int64_t n_bytes; /* up to the values */
} Header;

static void header_clear(Header *self) { g_free(self->type); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Header, header_clear)

static const char *skip_spaces(const char *at) { return at + strspn(at, " \t\r\n"); }

/* The header is a Python dict. Returns: (nullable): where the value of @key starts. */
static const char *find_value(const char *text, const char *key) {
    int depth = 0;
    for (const char *at = text; *at != '\0'; at++) {
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
        const char *end = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
        if (end == NULL)
            continue;
        const char *after = skip_spaces(end + 1);
        if (depth == 0 && *after == ':' && (size_t)(end - at - 1) == strlen(key) &&
            g_str_has_prefix(at + 1, key))
            return skip_spaces(after + 1);
        at = end;
    }
    return NULL;
}

static bool parse_shape(const char *at, StsLayout *layout) {
    if (*at != '(')
        return false;
    for (at = skip_spaces(at + 1); *at != ')'; at = skip_spaces(at + (*at == ','))) {
        char *end;
        if (!g_ascii_isdigit(*at) || ++layout->rank > STS_MAX_RANK)
            return false;
        layout->shape[layout->rank - 1] = g_ascii_strtoll(at, &end, 10);
        at = skip_spaces(end + (*end == 'L')); /* as Python 2 wrote it */
        if (*at != ',' && *at != ')')
            return false;
    }
    return true;
}

static bool parse_header(const char *text, Header *header) {
    const char *type = find_value(text, "descr"), *order = find_value(text, "fortran_order");
    const char *shape = find_value(text, "shape");
    if (type == NULL || order == NULL || shape == NULL || !parse_shape(shape, &header->layout))
        return false;
    const char *end = *type == '\'' || *type == '"' ? strchr(type + 1, *type) : NULL;
    if (end != NULL)
        header->type = g_utf8_make_valid(type + 1, MIN(end - type - 1, 32));
    header->is_fortran = g_str_has_prefix(order, "True");
    return (end != NULL || *type == '[') &&
           (header->is_fortran || g_str_has_prefix(order, "False"));
}

static gboolean fail_cut(int64_t n_bytes, int64_t n_needed, GError **error) {
    return STS_REFUSE(
        error, DAMAGED,
        _("The array is cut short: it has %lld bytes, and its header calls for %lld."),
        STS_LL(n_bytes), STS_LL(n_needed));
}

static gboolean fail_header(GError **error) {
    return STS_REFUSE(error, DAMAGED, _("The array’s header is damaged."));
}

static gboolean read_header(StsTensorFile *self, const StsExtent *extent, Header *header,
                            GError **error) {
    if (extent->n_bytes < PREFIX_BYTES)
        return fail_cut(extent->n_bytes, PREFIX_BYTES, error);
    g_autoptr(GBytes) prefix =
        sts_mapping_extract(self->mapping, extent, 0, PREFIX_BYTES, true, PREFIX_BYTES, error);
    if (prefix == NULL)
        return FALSE;
    const uint8_t *start = g_bytes_get_data(prefix, NULL);
    if (memcmp(start, STS_NPY_MAGIC, strlen(STS_NPY_MAGIC)) != 0)
        return fail_header(error);
    if (start[6] < 1 || start[6] > 3)
        return STS_REFUSE(error, UNKNOWN,
                          _("The array is of format version %d, and only 1 to 3 are known."),
                          start[6]);
    uint32_t length = 0;
    int64_t text_start = start[6] == 1 ? 10 : 12;
    memcpy(&length, start + 8, text_start - 8);
    length = GUINT32_FROM_LE(length);
    header->n_bytes = text_start + length;
    if (length == 0)
        return fail_header(error);
    if (length > MAX_HEADER_BYTES)
        return STS_REFUSE(error, TOO_LARGE, _("The array’s header is longer than %d MiB."),
                          MAX_HEADER_BYTES >> 20);
    if (header->n_bytes > extent->n_bytes)
        return fail_cut(extent->n_bytes, header->n_bytes, error);
    g_autoptr(GBytes) bytes = sts_mapping_extract(self->mapping, extent, text_start, length, true,
                                                  header->n_bytes, error);
    if (bytes == NULL)
        return FALSE;
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), length);
    if (parse_header(text, header))
        return TRUE;
    return header->layout.rank > STS_MAX_RANK ? sts_tensor_file_fail_rank(error)
                                              : fail_header(error);
}

static const char *get_code(const Header *header) {
    const char *type = header->type != NULL ? header->type : "V";
    type += *type != '\0' && strchr("<>|=", *type) != NULL;
    return g_str_equal(type, "?") ? "b1" : type;
}

static gboolean refuse_type(const Header *header, GError **error) {
    const char *code = get_code(header);
    if (*code == 'O')
        return STS_REFUSE(error, UNKNOWN,
                          _("The array holds pickled Python objects, and loading those could run "
                            "code. Save it with a numeric dtype."));
    if (header->type == NULL)
        return STS_REFUSE(error, UNKNOWN,
                          _("The array holds records with named fields. Save each field as an "
                            "array of its own."));
    return STS_REFUSE(error, UNKNOWN, _("The array’s dtype is “%s”, which no tensor can have."),
                      header->type);
}

static gboolean add_array(StsTensorFile *self, const StsExtent *extent, StsFileEntry *entry,
                          Header *header, GError **error) {
    StsLayout *layout = &header->layout;
    int64_t n_bytes = sts_count_dense_bytes(layout->rank, layout->shape, entry->element);
    if (n_bytes < 0)
        return fail_header(error);
    if (n_bytes > extent->n_bytes - header->n_bytes)
        return fail_cut(extent->n_bytes, header->n_bytes + n_bytes, error);
    sts_layout_init(layout, layout->rank, layout->shape);
    for (int dim = 0; header->is_fortran && n_bytes > 0 && dim < layout->rank; dim++)
        layout->strides[dim] = dim == 0 ? 1 : layout->strides[dim - 1] * layout->shape[dim - 1];
    if (self->format == STS_TENSOR_FORMAT_NPY && n_bytes < extent->n_bytes - header->n_bytes)
        sts_tensor_file_add_note(self, _("More follows the first array, and is left out."));
    char foreign_order = G_BYTE_ORDER == G_LITTLE_ENDIAN ? '>' : '<';
    entry->storage = sts_tensor_file_add_storage(
        self, (StsFileStorage){*extent, header->n_bytes, n_bytes,
                               .is_swapped = *header->type == foreign_order});
    return sts_tensor_file_add(self, entry, layout, error);
}

gboolean sts_npy_read(StsTensorFile *self, GError **error) {
    int64_t size = sts_mapping_get_size(self->mapping);
    const StsExtent extent = {0, size, size};
    g_auto(Header) header = {0};
    self->format = STS_TENSOR_FORMAT_NPY;
    if (!read_header(self, &extent, &header, error))
        return FALSE;
    StsFileEntry entry = {.name = "", "", .element = sts_element_find_numpy(get_code(&header))};
    return entry.element != NULL ? add_array(self, &extent, &entry, &header, error)
                                 : refuse_type(&header, error);
}

static gboolean read_member(StsTensorFile *self, const StsZipMember *member, GError **error) {
    g_auto(Header) header = {0};
    if (!read_header(self, &member->extent, &header, error))
        return FALSE;
    g_autofree char *name = g_strndup(member->name, strlen(member->name) - strlen(".npy"));
    g_autofree char *subscript = sts_dup_subscript(name);
    StsFileEntry entry = {.name = name, subscript};
    entry.element = sts_element_find_numpy(get_code(&header));
    if (entry.element != NULL)
        return add_array(self, &member->extent, &entry, &header, error);
    /* Class names or settings beside the arrays are no reason to refuse those. */
    g_autofree char *text = g_strdup_printf(
        "ndarray(shape=%s, dtype=\"%s\")",
        sts_sizes_text(header.layout.rank, header.layout.shape).text, get_code(&header));
    entry.text = text;
    return sts_tensor_file_add(self, &entry, NULL, error);
}

gboolean sts_npz_read(StsTensorFile *self, const GArray *members, GError **error) {
    self->format = STS_TENSOR_FORMAT_NPZ;
    for (guint i = 0; i < members->len; i++) {
        const StsZipMember *member = &g_array_index(members, StsZipMember, i);
        if (g_str_has_suffix(member->name, ".npy") &&
            !g_str_has_prefix(member->name, "__MACOSX/") && !read_member(self, member, error)) {
            g_prefix_error(error, "%s: ", member->name);
            return FALSE;
        }
    }
    if (self->tensors->len == 0 && self->entries->len > 0)
        return STS_REFUSE(error, UNKNOWN,
                          _("None of its arrays holds numbers. Pickled Python objects are never "
                            "loaded, since that could run code."));
    if (self->entries->len == 0 && members->len > 0)
        return STS_REFUSE(error, UNKNOWN,
                          _("It is a ZIP archive, but not a PyTorch checkpoint or a NumPy archive. "
                            "Unpack it first; save a spreadsheet as CSV."));
    return TRUE;
}
