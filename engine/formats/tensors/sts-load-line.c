#include "engine/formats/tensors/sts-load-line.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#include "engine/formats/tensors/sts-pickled-text.h"
#include "engine/formats/tensors/sts-tensor-file-private.h"

#define NUMPY "import numpy as np"
#define MAX_LITERAL_ELEMENTS 1024
#define MAX_VARIABLE_BYTES 40

void sts_load_line_clear(StsLoadLine *self) {
    g_clear_pointer(&self->name, g_free);
    g_clear_pointer(&self->expression, g_free);
}

static char *make_variable(const StsTensorFile *file, const StsFileEntry *entry) {
    static const char *const reserved[] = {
        "and",    "as",   "assert",      "async",  "await",  "break",   "class",    "continue",
        "def",    "del",  "elif",        "else",   "except", "finally", "for",      "from",
        "global", "if",   "import",      "in",     "is",     "lambda",  "nonlocal", "not",
        "or",     "pass", "raise",       "return", "try",    "while",   "with",     "yield",
        "torch",  "np",   "safetensors", "float",  "range",  "print",   NULL};
    g_autofree char *stem = g_path_get_basename(file->path);
    stem[strcspn(stem, ".")] = '\0';
    const char *source = *entry->name != '\0' ? entry->name : stem;
    while (strlen(source) > MAX_VARIABLE_BYTES && strchr(source, '.') != NULL)
        source = strchr(source, '.') + 1;
    GString *name = g_string_new(NULL);
    for (; *source != '\0' && name->len < MAX_VARIABLE_BYTES; source++)
        if (g_ascii_isalnum(*source))
            g_string_append_c(name, g_ascii_tolower(*source));
        else if (name->len > 0 && name->str[name->len - 1] != '_')
            g_string_append_c(name, '_');
    if (g_str_has_suffix(name->str, "_"))
        g_string_truncate(name, name->len - 1);
    if (!g_ascii_isalpha(*name->str) || g_strv_contains(reserved, name->str))
        g_string_prepend(name, name->len > 0 ? "x_" : "x");
    return g_string_free(name, FALSE);
}

/* For a table that np.loadtxt would stumble over. */
static char *spell_out(StsTensorFile *file, const StsFileEntry *entry) {
    g_autoptr(GBytes) bytes = sts_tensor_file_read_stored(file, entry, NULL);
    const uint8_t *values = g_bytes_get_data(bytes, NULL);
    GString *text = g_string_new("torch.tensor([[");
    for (int64_t i = 0; i < entry->numel; i++) {
        StsScalar value = sts_element_load(entry->element, values + i * entry->element->size);
        g_string_append(text, i == 0 ? "" : i % entry->shape[1] == 0 ? "], [" : ", ");
        if (value.kind == STS_KIND_INT)
            g_string_append_printf(text, "%lld", STS_LL(value.integer));
        else if (isfinite(value.real))
            sts_append_python_float(text, value.real);
        else
            g_string_append(text, isnan(value.real) ? "torch.nan"
                                  : value.real > 0  ? "torch.inf"
                                                    : "-torch.inf");
    }
    g_string_append_printf(text, "]], dtype=torch.%s)", entry->element->name);
    return g_string_free(text, FALSE);
}

static char *refuse(GError **error, char *cause) {
    /* Translators: %s is a whole sentence. */
    sts_formats_fail(error, STS_FORMATS_ERROR_UNKNOWN,
                     _("%s Export the tensor, and load the exported file."), cause);
    g_free(cause);
    return NULL;
}

static char *load_array(StsLoadLine *self, StsTensorFile *file, const StsFileEntry *entry,
                        const char *path) {
    self->imports[0] = NUMPY;
    if (sts_tensor_file_get_storage(file, entry->storage)->is_swapped)
        return g_strdup_printf("torch.from_numpy(np.load(%s)%s.astype(\"=%s\"))", path,
                               entry->subscripts, entry->element->numpy);
    return g_strdup_printf("torch.from_numpy(np.load(%s)%s)", path, entry->subscripts);
}

static char *load_checkpoint(StsTensorFile *file, const StsFileEntry *entry, const char *path,
                             GError **error) {
    if (file->foreign_name != NULL || entry->subscripts == NULL)
        return refuse(error,
                      g_strdup_printf(_("The file uses %s, so a script cannot load it with "
                                        "weights_only=True."),
                                      file->foreign_name != NULL ? file->foreign_name : "set"));
    /* Mapped, the other tensors cost nothing. */
    bool maps = file->format == STS_TENSOR_FORMAT_TORCH &&
                sts_tensor_file_get_size(file) > (1 << 20) &&
                sts_tensor_file_is_at_hand(file, entry);
    return g_strdup_printf("torch.load(%s, map_location=\"cpu\", weights_only=True%s)%s", path,
                           maps ? ", mmap=True" : "", entry->subscripts);
}

static char *make_expression(StsLoadLine *self, StsTensorFile *file, const StsFileEntry *entry,
                             const char *path, GError **error) {
    switch (file->format) {
    case STS_TENSOR_FORMAT_NPY:
    case STS_TENSOR_FORMAT_NPZ:
        return load_array(self, file, entry, path);
    case STS_TENSOR_FORMAT_SAFETENSORS:
        self->imports[0] = "import safetensors";
        return g_strdup_printf("safetensors.safe_open(%s, \"pt\").get_tensor(%.*s)", path,
                               (int)strlen(entry->subscripts) - 2, entry->subscripts + 1);
    case STS_TENSOR_FORMAT_IMAGE:
        if (file->recipe == NULL)
            return refuse(error, g_strdup(_("Pillow would read other values from this image.")));
        self->imports[0] = NUMPY;
        self->imports[1] = "from PIL import Image";
        return g_strdup_printf("torch.from_numpy(np.array(Image.open(%s).convert(\"%s\")))", path,
                               file->recipe);
    case STS_TENSOR_FORMAT_TABLE:
        if (file->recipe == NULL && entry->numel <= MAX_LITERAL_ELEMENTS)
            return spell_out(file, entry);
        if (file->recipe == NULL)
            return refuse(error, g_strdup(_("NumPy cannot read this table as it is.")));
        self->imports[0] = NUMPY;
        return g_strdup_printf("torch.from_numpy(np.loadtxt(%s%s))", path, file->recipe);
    case STS_TENSOR_FORMAT_ONNX:
        return refuse(error, g_strdup(_("PyTorch cannot read an ONNX model.")));
    default:
        return load_checkpoint(file, entry, path, error);
    }
}

gboolean sts_load_line_init(StsLoadLine *self, StsTensorFile *file, const StsFileEntry *entry,
                            const char *path, GError **error) {
    if (!sts_element_is_native(entry->element))
        return STS_REFUSE(error, UNKNOWN,
                          _("A tensor of %s can be viewed and exported, but scripts here cannot "
                            "compute with it."),
                          entry->element->name);
    g_autoptr(GString) quoted = g_string_new(NULL);
    path = path != NULL ? path : file->path;
    sts_append_python_string(quoted, path, strlen(path));
    self->expression = make_expression(self, file, entry, quoted->str, error);
    self->name = self->expression != NULL ? make_variable(file, entry) : NULL;
    return self->expression != NULL;
}
