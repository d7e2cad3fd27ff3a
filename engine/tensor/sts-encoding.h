/* How the parts of a sparse or quantized tensor stand for its elements. Plain data, which a tensor
 * and its record in a recording both have. */
#pragma once

#include <stdint.h>

#include "engine/tensor/sts-dtype.h"

typedef enum {
    STS_FORM_COO,
    STS_FORM_CSR,
    STS_FORM_CSC,
    STS_FORM_QINT8,
    STS_FORM_QUINT8,
    STS_FORM_QINT32,
    STS_FORM_QUINT4X2, /* flat bytes: two elements each, in row-major order, the low bits first */
    STS_N_FORMS,
} StsForm;

enum {
    STS_PART_STORED = 0,  /* a value for each entry, or an integer for each element */
    STS_PART_INDICES = 1, /* COO: of shape (sparse dims, entries) */
    STS_PART_STARTS = 1,  /* CSR, CSC: the first entry of each row or column, then their count */
    STS_PART_PLACES = 2,  /* CSR, CSC: the column or row of each entry */
    STS_PART_SCALES = 1,  /* per channel */
    STS_PART_ZERO_POINTS = 2, /* per channel: int64, or float32 */
    STS_MAX_PARTS = 3,
};

#define STS_PER_TENSOR (-1)

typedef struct {
    StsForm form;
    bool is_coalesced; /* sparse: the entries are in order, and no two share a cell */
    int axis;          /* quantized: that of the channels, or STS_PER_TENSOR */
    double scale;      /* per tensor; NaN where only shapes exist and it would have been computed */
    int64_t zero_point;
} StsEncoding;

static inline bool sts_form_is_sparse(StsForm form) { return form <= STS_FORM_CSC; }

/* PyTorch's name of the layout or dtype without "torch.", such as "sparse_coo" or "qint8". */
const char *sts_form_name(StsForm form);
bool sts_form_from_name(const char *name, StsForm *form);
/* What PyTorch calls part number @part, such as "crow_indices". */
const char *sts_form_part_name(StsForm form, int part);

/* Of a quantized form: the dtype of its stored part, and the integers that it can hold. */
StsDtype sts_form_get_dtype(StsForm form);
int64_t sts_form_get_lowest(StsForm form);
int64_t sts_form_get_highest(StsForm form);

int sts_encoding_count_parts(const StsEncoding *self);
