/* A recorded sparse or quantized tensor, read as the dense one that it stands for. */
#pragma once

#include "engine/explain/compounds/sts-part-reader.h"
#include "engine/record/sts-parts.h"

/* Of a tensor with more entries, only the cells of the first are known. */
#define STS_MAX_LISTED_ENTRIES (1 << 18)
#define STS_ENTRIES_UNKNOWN (-1)

/* Borrows the recording and the values. Read the first fields freely. */
typedef struct {
    const StsPartsRecord *record;
    StsTensorRecord dense; /* the tensor's own record, but contiguous, and float32 if quantized */
    StsPartReader parts[STS_MAX_PARTS];
    /* Of a sparse tensor. An entry holds a block of cells, which is one without dense dims. */
    int n_sparse;
    int64_t n_entries, block;

    StsLayout layout;
    int64_t *elements; /* (nullable): by entry, once they are listed */
    int64_t *order;    /* the entries by their elements */
    int64_t n_listed;
    bool is_in_order;
} StsUnpacked;

/* Returns: (transfer full) (nullable): NULL for a dense tensor. */
StsUnpacked *sts_unpacked_new(const StsRecording *recording, StsValues *values, int tensor,
                              int step);
void sts_unpacked_free(StsUnpacked *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsUnpacked, sts_unpacked_free)

static inline bool sts_unpacked_is_sparse(const StsUnpacked *self) {
    return sts_form_is_sparse(self->record->encoding.form);
}
/* READY until some value was missed. */
StsValuesState sts_unpacked_get_state(const StsUnpacked *self);
/* What to_dense() or dequantize() would give. FALSE if that is not to be had, or not yet. */
bool sts_unpacked_read(StsUnpacked *self, int64_t element, StsScalar *value);

/* Of a sparse tensor. */

/* How many entries have a known cell; they are the first. */
int64_t sts_unpacked_count_listed(StsUnpacked *self);
/* The first cell of @entry, or STS_NO_ELEMENT if it is not listed or lies outside the tensor. */
int64_t sts_unpacked_get_element(StsUnpacked *self, int64_t entry);
/* Returns: how many entries hold @element, or STS_ENTRIES_UNKNOWN.
 * @entries: (out): those, in rising order. With none it is the entry of the next cell that has one,
 * or else of the last, or 0. Valid while @self lives. */
int64_t sts_unpacked_find_entries(StsUnpacked *self, int64_t element, const int64_t **entries);
/* The entries that coalescing would leave, or STS_ENTRIES_UNKNOWN. */
int64_t sts_unpacked_count_distinct(StsUnpacked *self);

/* Of a quantized tensor. */

typedef struct {
    double scale, zero_point;
} StsScaling;

/* 0 if the tensor has one scale. */
int64_t sts_unpacked_get_channel(const StsUnpacked *self, int64_t element);
bool sts_unpacked_read_scaling(StsUnpacked *self, int64_t channel, StsScaling *scaling);
bool sts_unpacked_read_integer(StsUnpacked *self, int64_t element, int64_t *integer);
/* In float32, as dequantize() computes it. */
static inline double sts_scaling_apply(StsScaling self, int64_t integer) {
    return ((float)integer - (float)self.zero_point) * (float)self.scale;
}
