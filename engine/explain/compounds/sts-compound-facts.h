/* What a sparse or quantized tensor takes in memory, and how it is listed. No value is read. */
#pragma once

#include "engine/record/sts-parts.h"

#define STS_MAX_FORM_COSTS 3

/* One way to store a tensor. */
typedef struct {
    const char *name; /* "dense", "COO", "CSR", "CSC" or a dtype; only the first translated */
    double payload, overhead; /* bytes of values or integers; of indices, or of scales */
    bool is_own;
    /* Of a sparse form: it is smaller than the dense one while fewer than this share of the cells
     * have an entry; 0 if it never is. Otherwise NaN. */
    double break_even;
} StsFormCost;

/* Fills @costs, the dense form first, and counts them. A sparse matrix gets COO and a compressed
 * form. @n_distinct: the entries that a sparse tensor has once coalesced, or -1 for all. */
int sts_compound_list_costs(const StsRecording *recording, int tensor, int64_t n_distinct,
                            StsFormCost *costs);

/* These take a dense tensor too. */

/* Returns: (transfer none): the values of a sparse tensor, the integers of a quantized one, or a
 * dense one itself. */
const StsTensorRecord *sts_tensor_record_get_stored(const StsRecording *recording,
                                                    const StsTensorRecord *tensor);
/* The bytes of its storage, or of all its parts. */
int64_t sts_tensor_record_count_held_bytes(const StsRecording *recording,
                                           const StsTensorRecord *tensor);
/* The strides and the offset that PyTorch gives for it; those of a sparse tensor are 0. */
void sts_tensor_record_get_told_layout(const StsRecording *recording, const StsTensorRecord *tensor,
                                       StsLayout *layout);
/* Returns: (transfer full) (nullable): "sparse_coo, 3 entries", "qint8, scale 0.1, zero point 0" or
 * "qint8, a scale for each index of dim 0"; NULL for a dense tensor. */
char *sts_compound_dup_summary(const StsRecording *recording, int tensor);
