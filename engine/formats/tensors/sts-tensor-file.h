/* A file of tensors as a list of entries: .npy, .npz, .safetensors, .pt, .onnx, an image or a
 * table.
 *
 * Opening maps the file and reads only its index; nothing in it is ever run. Reference-counted and
 * unchanging, so any thread may use it. What the getters lend stays valid while it lives. */
#pragma once

#include "engine/formats/sts-open.h"
#include "engine/formats/tensors/sts-element.h"

typedef struct StsTensorFile StsTensorFile;
typedef struct StsOnnxGraph StsOnnxGraph;

typedef enum {
    STS_TENSOR_FORMAT_NPY,
    STS_TENSOR_FORMAT_NPZ,
    STS_TENSOR_FORMAT_SAFETENSORS,
    STS_TENSOR_FORMAT_TORCH,
    STS_TENSOR_FORMAT_TORCH_LEGACY,
    STS_TENSOR_FORMAT_IMAGE,
    STS_TENSOR_FORMAT_TABLE,
    STS_TENSOR_FORMAT_ONNX,
    STS_N_TENSOR_FORMATS,
} StsTensorFormat;

/* "npy", "safetensors", "torch-legacy"; never translated. */
const char *sts_tensor_format_name(StsTensorFormat format);
/* Translated: "NumPy array", "PyTorch checkpoint". */
const char *sts_tensor_format_title(StsTensorFormat format);

/* A tensor, or a plain value such as an epoch number. All text is valid UTF-8. */
typedef struct {
    int index; /* entries are in the file's order */
    /* The keys and positions that lead to it, joined with "."; empty for a file's only array. A
     * tree splits it at the dots. Two entries can have the same name, though they seldom do. */
    const char *name;
    /* (nullable): the same as Python subscripts, `["model"]["fc.weight"]`; NULL within an object */
    const char *subscripts;
    const char *text; /* a plain value as Python prints it, shortened; NULL for a tensor */

    /* The rest are a tensor's. Strides and the offset count elements, and fit the storage. */
    const StsElement *element;
    int rank;
    const int64_t *shape, *strides;
    int64_t offset, numel;
    int storage;        /* from 0; tensors that share memory have the same */
    const char *device; /* where it was when it was saved: "cpu", "cuda:1" */
    bool requires_grad;
    bool has_values; /* false if it was saved from the meta device */
    int step;        /* its number among the tensors, which is its record in the recording */
} StsFileEntry;

static inline bool sts_file_entry_is_tensor(const StsFileEntry *self) { return self->text == NULL; }
void sts_file_entry_get_layout(const StsFileEntry *self, StsLayout *layout);

/* Whether @path starts like a tensor file or is named like one. Reads only its start. */
bool sts_tensor_file_claims(const char *path);
/* Both tell the format by content. The message of @error, in STS_FORMATS_ERROR or G_FILE_ERROR,
 * gives the cause without the path. @options: (nullable) Returns: (transfer full): or NULL. */
StsTensorFile *sts_tensor_file_open(const char *path, const StsOpenOptions *options,
                                    GError **error);
/* @path: (nullable): what to call it. */
StsTensorFile *sts_tensor_file_parse(GBytes *bytes, const char *path, const StsOpenOptions *options,
                                     GError **error);
StsTensorFile *sts_tensor_file_ref(StsTensorFile *self);
void sts_tensor_file_unref(StsTensorFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsTensorFile, sts_tensor_file_unref)

const char *sts_tensor_file_get_path(const StsTensorFile *self);
StsTensorFormat sts_tensor_file_get_format(const StsTensorFile *self);
int64_t sts_tensor_file_get_size(const StsTensorFile *self);
/* Returns: (nullable): the graph of an ONNX model, whose weights the tensors are. */
const StsOnnxGraph *sts_tensor_file_get_graph(const StsTensorFile *self);
/* Returns: translated sentences on how it was read, such as a skipped title row; NULL ends them. */
const char *const *sts_tensor_file_get_notes(const StsTensorFile *self);

int sts_tensor_file_get_n_entries(const StsTensorFile *self);
int sts_tensor_file_get_n_tensors(const StsTensorFile *self);
const StsFileEntry *sts_tensor_file_get_entry(const StsTensorFile *self, int index);
/* The entry of the tensor whose `step` is @step. */
const StsFileEntry *sts_tensor_file_get_tensor(const StsTensorFile *self, int step);
/* Returns: (nullable): the first tensor called @name. */
const StsFileEntry *sts_tensor_file_find(const StsTensorFile *self, const char *name);

typedef struct {
    int n_storages;
    int64_t n_elements; /* of all tensors; INT64_MAX if they are more */
    int64_t n_bytes;    /* of all storages, unpacked */
} StsFileTotals;

StsFileTotals sts_tensor_file_get_totals(const StsTensorFile *self);
/* How many tensors lie on the storage of @entry, itself included. */
int sts_tensor_file_count_sharers(const StsTensorFile *self, const StsFileEntry *entry);

/* Both return (transfer full) the whole storage of the tensor @entry in this machine's byte order,
 * perhaps unaligned, or NULL with @error. That costs nothing unless it must be unpacked or
 * converted. The first gives elements as they are stored; the second in `element->shown`. */
GBytes *sts_tensor_file_read_stored(StsTensorFile *self, const StsFileEntry *entry, GError **error);
GBytes *sts_tensor_file_read_shown(StsTensorFile *self, const StsFileEntry *entry, GError **error);
/* Fails if the file was cut or rewritten since it was opened. What is gone reads as zeros, so ask
 * after using the bytes. */
gboolean sts_tensor_file_check(const StsTensorFile *self, GError **error);
/* Adds up the real parts in float64. */
gboolean sts_tensor_file_sum(StsTensorFile *self, const StsFileEntry *entry, double *sum,
                             GError **error);
