#include "engine/tensor/sts-encoding.h"

#include <string.h>

#define QUANTIZED_PARTS                                                                            \
    { "int_repr", "scales", "zero_points" }

static const struct {
    const char *name, *parts[STS_MAX_PARTS];
    StsDtype dtype;
    int64_t lowest, highest;
} forms[STS_N_FORMS] = {
    [STS_FORM_COO] = {"sparse_coo", {"values", "indices"}},
    [STS_FORM_CSR] = {"sparse_csr", {"values", "crow_indices", "col_indices"}},
    [STS_FORM_CSC] = {"sparse_csc", {"values", "ccol_indices", "row_indices"}},
    [STS_FORM_QINT8] = {"qint8", QUANTIZED_PARTS, STS_INT8, INT8_MIN, INT8_MAX},
    [STS_FORM_QUINT8] = {"quint8", QUANTIZED_PARTS, STS_UINT8, 0, UINT8_MAX},
    [STS_FORM_QINT32] = {"qint32", QUANTIZED_PARTS, STS_INT32, INT32_MIN, INT32_MAX},
    [STS_FORM_QUINT4X2] = {"quint4x2", QUANTIZED_PARTS, STS_UINT8, 0, 15},
};

const char *sts_form_name(StsForm form) { return forms[form].name; }

bool sts_form_from_name(const char *name, StsForm *form) {
    for (StsForm each = 0; each < STS_N_FORMS; each++) {
        if (strcmp(name, forms[each].name) == 0) {
            *form = each;
            return true;
        }
    }
    return false;
}

const char *sts_form_part_name(StsForm form, int part) { return forms[form].parts[part]; }

StsDtype sts_form_get_dtype(StsForm form) { return forms[form].dtype; }

int64_t sts_form_get_lowest(StsForm form) { return forms[form].lowest; }

int64_t sts_form_get_highest(StsForm form) { return forms[form].highest; }

int sts_encoding_count_parts(const StsEncoding *self) {
    if (sts_form_is_sparse(self->form))
        return self->form == STS_FORM_COO ? 2 : 3;
    return self->axis == STS_PER_TENSOR ? 1 : 3;
}
