#include "engine/explain/compounds/sts-compound-facts.h"

#include <glib/gi18n-lib.h>
#include <math.h>

static double count_bytes(const StsTensorRecord *tensor) {
    return (double)sts_tensor_record_get_numel(tensor) * (double)sts_dtype_size(tensor->dtype);
}

/* A form whose indices take @fixed bytes, and @each more for an entry. */
static StsFormCost price(const char *name, double n_entries, double entry_bytes, double fixed,
                         double each, double dense) {
    double most_entries = (dense - fixed) / (each + entry_bytes);
    return (StsFormCost){name, n_entries * entry_bytes, fixed + n_entries * each,
                         .break_even = dense > fixed ? most_entries * entry_bytes / dense : 0};
}

static int list_sparse(const StsPartsRecord *record, const StsTensorRecord *tensor,
                       int64_t n_distinct, StsFormCost *costs) {
    const StsForm form = record->encoding.form;
    const StsTensorRecord *values = &record->parts[STS_PART_STORED];
    const int n_sparse = tensor->rank - values->rank + 1;
    const double dense = count_bytes(tensor), n_entries = (double)values->shape[0];
    const double entry_bytes = (double)sts_shape_numel(values->rank - 1, values->shape + 1) *
                               (double)sts_dtype_size(values->dtype);
    costs[0] = (StsFormCost){C_("layout", "dense"), dense, .break_even = NAN};
    costs[1] = price("COO", n_entries, entry_bytes, 0, n_sparse * (double)sizeof(int64_t), dense);
    costs[1].is_own = form == STS_FORM_COO;
    if (tensor->rank != 2 || n_sparse != 2)
        return 2;
    /* A conversion from COO coalesces, and keeps int64. */
    const double index_bytes = (double)sts_dtype_size(record->parts[STS_PART_INDICES].dtype);
    costs[2] =
        price(form == STS_FORM_CSC ? "CSC" : "CSR",
              form == STS_FORM_COO && n_distinct >= 0 ? (double)n_distinct : n_entries, entry_bytes,
              ((double)tensor->shape[form == STS_FORM_CSC] + 1) * index_bytes, index_bytes, dense);
    costs[2].is_own = form != STS_FORM_COO;
    return 3;
}

int sts_compound_list_costs(const StsRecording *recording, int tensor, int64_t n_distinct,
                            StsFormCost *costs) {
    const StsPartsRecord *record = sts_recording_get_parts(recording, tensor);
    const StsTensorRecord *whole = sts_recording_get_tensor(recording, tensor);
    if (sts_form_is_sparse(record->encoding.form))
        return list_sparse(record, whole, n_distinct, costs);
    costs[0] = (StsFormCost){sts_dtype_name(STS_FLOAT32),
                             (double)sts_tensor_record_get_numel(whole) * (double)sizeof(float),
                             .break_even = NAN};
    costs[1] = (StsFormCost){sts_form_name(record->encoding.form),
                             count_bytes(&record->parts[STS_PART_STORED]), 0, true, NAN};
    for (int part = STS_PART_SCALES; part < record->count; part++)
        costs[1].overhead += count_bytes(&record->parts[part]);
    return 2;
}

const StsTensorRecord *sts_tensor_record_get_stored(const StsRecording *recording,
                                                    const StsTensorRecord *tensor) {
    const StsPartsRecord *record = sts_recording_get_parts(recording, tensor->index);
    return record != NULL ? &record->parts[STS_PART_STORED] : tensor;
}

int64_t sts_tensor_record_count_held_bytes(const StsRecording *recording,
                                           const StsTensorRecord *tensor) {
    const StsPartsRecord *record = sts_recording_get_parts(recording, tensor->index);
    return record != NULL ? sts_parts_record_count_bytes(record)
                          : sts_recording_get_storage(recording, tensor->storage)->n_bytes;
}

void sts_tensor_record_get_told_layout(const StsRecording *recording, const StsTensorRecord *tensor,
                                       StsLayout *layout) {
    const StsPartsRecord *record = sts_recording_get_parts(recording, tensor->index);
    if (record == NULL || sts_form_is_sparse(record->encoding.form))
        sts_tensor_record_get_layout(tensor, layout);
    else if (record->encoding.form == STS_FORM_QUINT4X2)
        sts_layout_init(layout, tensor->rank, tensor->shape);
    else
        sts_tensor_record_get_layout(&record->parts[STS_PART_STORED], layout);
}

char *sts_compound_dup_summary(const StsRecording *recording, int tensor) {
    const StsPartsRecord *record = sts_recording_get_parts(recording, tensor);
    if (record == NULL)
        return NULL;
    const StsEncoding *encoding = &record->encoding;
    const char *form = sts_form_name(encoding->form);
    if (sts_form_is_sparse(encoding->form)) {
        long long n = record->parts[STS_PART_STORED].shape[0];
        /* Translators: %s is a layout such as "sparse_coo". */
        return g_strdup_printf(ngettext("%s, %lld entry", "%s, %lld entries", n), form, n);
    }
    if (encoding->axis != STS_PER_TENSOR)
        /* Translators: %s is a dtype such as "qint8". */
        return g_strdup_printf(_("%s, a scale for each index of dim %d"), form, encoding->axis);
    if (isnan(encoding->scale))
        return g_strdup(form);
    char scale[G_ASCII_DTOSTR_BUF_SIZE];
    /* Translators: the first %s is a dtype such as "qint8". */
    return g_strdup_printf(_("%s, scale %s, zero point %lld"), form,
                           g_ascii_formatd(scale, sizeof scale, "%.6g", encoding->scale),
                           STS_LL(encoding->zero_point));
}
