/* The bytes of a file, mapped. If the file is cut meanwhile, what is gone reads as zeros and does
 * not end the process. Reference-counted; any thread may use it. */
#pragma once

#include "engine/formats/sts-stream.h"

typedef struct StsMapping StsMapping;

/* These return (transfer full), or NULL with @error. Writing to the bytes of one that @is_writable
 * leaves the file as it is. */
StsMapping *sts_mapping_open(const char *path, bool is_writable, GError **error);
StsMapping *sts_mapping_new(GBytes *bytes);
StsMapping *sts_mapping_ref(StsMapping *self);
void sts_mapping_unref(StsMapping *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsMapping, sts_mapping_unref)

int64_t sts_mapping_get_size(const StsMapping *self);
const uint8_t *sts_mapping_get_data(const StsMapping *self);
bool sts_mapping_is_of_file(const StsMapping *self);
/* Whether the range lies within it, whatever the numbers are. */
bool sts_mapping_holds(const StsMapping *self, int64_t offset, int64_t length);
/* Copies without bringing the pages around into this process. False if it lacks the range. */
bool sts_mapping_read(const StsMapping *self, int64_t offset, void *bytes, int64_t length);
/* Returns: (transfer full): a range that it holds, without a copy. */
GBytes *sts_mapping_slice(StsMapping *self, int64_t offset, int64_t length);
/* Fails if the file was cut or rewritten since it was opened. */
gboolean sts_mapping_check(const StsMapping *self, GError **error);

/* A run of bytes in a file, perhaps compressed. */
typedef struct {
    int64_t offset, n_packed, n_bytes;
    bool is_deflated;
    uint32_t crc; /* of one that is deflated */
} StsExtent;

/* Returns: (transfer full): @length bytes from @start on, which must lie within @extent. They are
 * the mapping's own unless they are deflated, few, or @needs_copy. NULL with @error if they are
 * damaged, or a copy would pass @budget. */
GBytes *sts_mapping_extract(StsMapping *self, const StsExtent *extent, int64_t start,
                            int64_t length, bool needs_copy, int64_t budget, GError **error);

/* Returns: (transfer full): memory for values, or NULL with @error. */
void *sts_formats_allocate(int64_t n_bytes, int64_t budget, GError **error);
/* Sets @error to say that the file ends before @n_needed bytes. Returns FALSE. */
gboolean sts_mapping_fail_cut(const StsMapping *self, int64_t n_needed, GError **error);

/* Sets @error in STS_FORMATS_ERROR, and is FALSE: STS_REFUSE(error, DAMAGED, format, ...). */
#define STS_REFUSE(error, code, ...)                                                               \
    (sts_formats_fail(error, STS_FORMATS_ERROR_##code, __VA_ARGS__), FALSE)
