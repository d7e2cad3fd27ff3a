/* Tells the format of a tensor file by its content, and hands it to its reader. */
#include <glib/gi18n-lib.h>
#include <string.h>

#include "engine/formats/tensors/sts-checkpoint.h"
#include "engine/formats/tensors/sts-tensor-file-private.h"
#include "engine/formats/tensors/sts-zip.h"
#include "engine/formats/trace/sts-trace.h"
#include "engine/record/sts-reader.h"

static const char *const binary_suffixes[] = {
    ".npy", ".npz", ".safetensors", ".pt",   ".pth",  ".ckpt", ".png", ".jpg", ".jpeg",
    ".gif", ".bmp", ".tif",         ".tiff", ".webp", ".onnx", ".ort", NULL};
static const char *const onnx_suffixes[] = {".onnx", ".ort", NULL};
static const char *const table_suffixes[] = {".csv", ".tsv", ".tab", NULL};
static const char *const other_suffixes[] = {".py", ".pyw", ".ipynb", ".json", NULL};

static bool is_named(const char *path, const char *const *suffixes) {
    const char *dot = strrchr(path, '.');
    g_autofree char *suffix = g_ascii_strdown(dot != NULL ? dot : "", -1);
    return g_strv_contains(suffixes, suffix);
}

static bool starts_with(const char *head, size_t length, const char *magic) {
    return length >= strlen(magic) && memcmp(head, magic, strlen(magic)) == 0;
}

static bool is_zip(const char *head, size_t length) {
    return starts_with(head, length, STS_ZIP_MAGIC) ||
           starts_with(head, length, STS_ZIP_EMPTY_MAGIC);
}

bool sts_tensor_file_claims(const char *path) {
    bool has_the_name = is_named(path, binary_suffixes) || is_named(path, table_suffixes);
    g_autoptr(StsMapping) mapping =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? sts_mapping_open(path, false, NULL) : NULL;
    char head[STS_STREAM_HEAD_BYTES + 1] = "";
    size_t length = mapping != NULL ? MIN(sts_mapping_get_size(mapping), STS_STREAM_HEAD_BYTES) : 0;
    if (mapping == NULL || !sts_mapping_read(mapping, 0, head, (int64_t)length))
        return has_the_name && !g_file_test(path, G_FILE_TEST_IS_DIR);
    if (starts_with(head, length, STS_NPY_MAGIC) || is_zip(head, length) ||
        sts_bytes_are_legacy_checkpoint(head, length) || sts_bytes_are_safetensors(head, length) ||
        sts_bytes_are_image(head, length) || sts_bytes_are_onnx(head, length))
        return true;
    if (sts_bytes_are_recording(head, length))
        return false;
    return has_the_name || (!is_named(path, other_suffixes) && !sts_bytes_are_json(head, length) &&
                            sts_bytes_are_table(head, length));
}

static gboolean read_archive(StsTensorFile *self, const StsOpenOptions *options, GError **error) {
    g_autoptr(GArray) members = sts_zip_list(self->mapping, error);
    if (members == NULL)
        return FALSE;
    return sts_zip_is_checkpoint(members) ? sts_checkpoint_list(self, options, error)
                                          : sts_npz_read(self, members, error);
}

static gboolean read_any(StsTensorFile *self, const StsOpenOptions *options, GError **error) {
    const char *head = (const char *)sts_mapping_get_data(self->mapping);
    size_t length = MIN(sts_mapping_get_size(self->mapping), STS_STREAM_HEAD_BYTES);
    if (starts_with(head, length, STS_NPY_MAGIC))
        return sts_npy_read(self, error);
    if (is_zip(head, length))
        return read_archive(self, options, error);
    if (sts_bytes_are_legacy_checkpoint(head, length))
        return sts_checkpoint_list(self, options, error);
    if (sts_bytes_are_safetensors(head, length))
        return sts_safetensors_read(self, error);
    if (sts_bytes_are_image(head, length))
        return sts_image_read(self, error);
    const char *cause = sts_formats_name_foreign(head, length);
    if (cause != NULL)
        return STS_REFUSE(error, UNKNOWN, "%s", cause);
    if (sts_bytes_are_pickle(head, length))
        return STS_REFUSE(error, UNKNOWN, _("It is a pickle that torch.save did not write."));
    if (sts_bytes_are_onnx(head, length) || is_named(self->path, onnx_suffixes))
        return sts_onnx_read(self, error);
    if (is_named(self->path, table_suffixes) || sts_bytes_are_table(head, length))
        return sts_number_table_read(self, error);
    return STS_REFUSE(error, UNKNOWN,
                      _("It does not start as a NumPy array, a safetensors file, a PyTorch "
                        "checkpoint, an image or a table of numbers does."));
}

static StsTensorFile *read_mapping(StsMapping *mapping, const char *path,
                                   const StsOpenOptions *options, GError **error) {
    static const StsOpenOptions defaults = {0};
    options = options != NULL ? options : &defaults;
    g_autoptr(StsTensorFile) self =
        sts_tensor_file_new(mapping, path, sts_open_options_get_budget(options));
    if (!read_any(self, options, error) || !sts_tensor_file_check(self, error))
        return NULL;
    return g_steal_pointer(&self);
}

StsTensorFile *sts_tensor_file_open(const char *path, const StsOpenOptions *options,
                                    GError **error) {
    g_autoptr(StsMapping) mapping = sts_mapping_open(path, false, error);
    return mapping != NULL ? read_mapping(mapping, path, options, error) : NULL;
}

StsTensorFile *sts_tensor_file_parse(GBytes *bytes, const char *path, const StsOpenOptions *options,
                                     GError **error) {
    g_autoptr(StsMapping) mapping = sts_mapping_new(bytes);
    return read_mapping(mapping, path, options, error);
}
