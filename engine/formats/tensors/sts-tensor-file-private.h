/* The inside of a tensor file, and the readers that fill it. */
#pragma once

#include "engine/formats/tensors/sts-mapping.h"
#include "engine/formats/tensors/sts-tensor-file.h"

#define STS_MAX_ENTRIES 500000
#define STS_MAX_NAME_BYTES 4096

/* Says that the file has a tensor with more than STS_MAX_RANK dims. Returns FALSE. */
gboolean sts_tensor_file_fail_rank(GError **error);

typedef struct {
    StsExtent extent;
    int64_t start, n_bytes; /* within the extent */
    GBytes *own;            /* (owned) (nullable): decoded values, in place of the extent */
    const char *device;     /* (nullable): "cpu" by default; "meta" has no values */
    bool is_swapped;
    int n_tensors;
} StsFileStorage;

struct StsTensorFile {
    StsMapping *mapping;
    char *path;
    StsTensorFormat format;
    int64_t budget, n_text_bytes;
    GPtrArray *entries, *tensors, *notes;
    GArray *storages;
    GStringChunk *strings;
    GHashTable *by_name;
    StsOnnxGraph *graph; /* (owned) (nullable) */
    /* For the line that loads it. */
    const char *foreign_name; /* (nullable): a class that torch.load(weights_only=True) refuses */
    const char *recipe;       /* (nullable): an image's mode, or a table's arguments to loadtxt */
    /* The storage that was last unpacked or converted. */
    GMutex lock;
    GBytes *cached;
    int cached_storage;
    const StsElement *cached_element;
};

/* Returns: (transfer full): a file with no entries. */
StsTensorFile *sts_tensor_file_new(StsMapping *mapping, const char *path, int64_t budget);
/* Returns: a valid copy of @text that lasts as long as @self. */
const char *sts_tensor_file_keep(StsTensorFile *self, const char *text);
/* Returns: its number. */
int sts_tensor_file_add_storage(StsTensorFile *self, StsFileStorage storage);
const StsFileStorage *sts_tensor_file_get_storage(const StsTensorFile *self, int storage);
/* Whether its values can be read where they lie, with nothing to unpack or convert. */
bool sts_tensor_file_is_at_hand(const StsTensorFile *self, const StsFileEntry *entry);
/* Takes the name, subscripts and text of @entry; with a @layout, its element, storage and
 * requires_grad too. Refuses a layout that leaves its storage, and too many entries. */
gboolean sts_tensor_file_add(StsTensorFile *self, const StsFileEntry *entry,
                             const StsLayout *layout, GError **error);
/* The file's only tensor. @values: (transfer full): in row-major order. */
gboolean sts_tensor_file_add_decoded(StsTensorFile *self, StsDtype dtype, int rank,
                                     const int64_t *shape, GBytes *values, GError **error);
void sts_tensor_file_add_note(StsTensorFile *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns: the bytes of a dense tensor, or -1 if @shape is no shape or they overflow. */
int64_t sts_count_dense_bytes(int rank, const int64_t *shape, const StsElement *element);
/* Refuses to go over every element of a tensor that repeats its @storage without end. */
gboolean sts_check_readable_whole(const StsFileEntry *entry, GBytes *storage, GError **error);
/* Appends @text as a Python string in double quotes. */
void sts_append_python_string(GString *out, const char *text, size_t length);
/* Returns: (transfer full): `["@key"]`. */
char *sts_dup_subscript(const char *key);

#define STS_NPY_MAGIC "\x93NUMPY"

gboolean sts_npy_read(StsTensorFile *self, GError **error);
/* @members: of StsZipMember */
gboolean sts_npz_read(StsTensorFile *self, const GArray *members, GError **error);
bool sts_bytes_are_safetensors(const char *head, size_t length);
gboolean sts_safetensors_read(StsTensorFile *self, GError **error);
gboolean sts_checkpoint_list(StsTensorFile *self, const StsOpenOptions *options, GError **error);
bool sts_bytes_are_onnx(const char *head, size_t length);
gboolean sts_onnx_read(StsTensorFile *self, GError **error);
bool sts_bytes_are_image(const char *head, size_t length);
gboolean sts_image_read(StsTensorFile *self, GError **error);
/* Whether they are text that is mostly numbers. */
bool sts_bytes_are_table(const char *head, size_t length);
gboolean sts_number_table_read(StsTensorFile *self, GError **error);
