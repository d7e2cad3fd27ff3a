#include "engine/record/sts-parts.h"

#include "engine/record/sts-cursor.h"

static void read_part(Cursor *self, StsTensorRecord *part) {
    int storage = read_in_range(self, 0, self->recording->storages->len);
    *part = (StsTensorRecord){.index = -1, .step = -1, .first = -1, .storage = storage, .node = -1};
    part->dtype = read_dtype(self);
    part->offset = read_size(self);
    part->rank = read_in_range(self, 0, STS_MAX_RANK + 1);
    part->shape = read_sizes(self, part->rank);
    part->strides = read_sizes(self, part->rank);
    if (self->failed)
        return;
    const StsStorageEntry *home = self->recording->storages->pdata[storage];
    part->device = home->record.device;
    require(self, sts_tensor_record_fits(part, &home->record));
}

static bool is_vector(const StsTensorRecord *part, int64_t length) {
    return part->rank == 1 && part->shape[0] == length;
}

static bool holds_indices(const StsTensorRecord *part) {
    return part->dtype == STS_INT64 || part->dtype == STS_INT32;
}

static bool fits_sparse(const StsPartsRecord *self, const StsTensorRecord *tensor) {
    const StsTensorRecord *values = &self->parts[STS_PART_STORED];
    const StsTensorRecord *indices = &self->parts[STS_PART_INDICES];
    int n_sparse = tensor->rank - values->rank + 1;
    if (values->rank < 1 || n_sparse < 0 || !holds_indices(indices) ||
        !sts_shape_equal(values->rank - 1, values->shape + 1, values->rank - 1,
                         tensor->shape + n_sparse))
        return false;
    if (self->encoding.form == STS_FORM_COO)
        return sts_shape_equal(indices->rank, indices->shape, 2,
                               (int64_t[]){n_sparse, values->shape[0]});
    const StsTensorRecord *places = &self->parts[STS_PART_PLACES];
    return tensor->rank == 2 && n_sparse == 2 && indices->rank == 1 &&
           indices->shape[0] - 1 == tensor->shape[self->encoding.form == STS_FORM_CSC] &&
           holds_indices(places) && is_vector(places, values->shape[0]);
}

static bool fits_quantized(const StsPartsRecord *self, const StsTensorRecord *tensor) {
    const StsTensorRecord *stored = &self->parts[STS_PART_STORED];
    int64_t numel = sts_tensor_record_get_numel(tensor);
    int axis = self->encoding.axis;
    bool fits = self->encoding.form == STS_FORM_QUINT4X2
                    ? is_vector(stored, numel / 2 + numel % 2)
                    : sts_shape_equal(stored->rank, stored->shape, tensor->rank, tensor->shape);
    return fits && stored->dtype == sts_form_get_dtype(self->encoding.form) &&
           (axis == STS_PER_TENSOR ||
            (is_vector(&self->parts[STS_PART_SCALES], tensor->shape[axis]) &&
             is_vector(&self->parts[STS_PART_ZERO_POINTS], tensor->shape[axis])));
}

void sts_decode_parts(Cursor *self) {
    StsRecording *recording = self->recording;
    /* A tensor that a step has shown may be in use on another thread. */
    int number = read_in_range(self, recording->n_shown_tensors, recording->tensors->len);
    StsForm form;
    if (!sts_form_from_name(read_string(self), &form) || self->failed)
        return; /* A later writer may know more forms. */
    const StsTensorRecord *tensor = recording->tensors->pdata[number];
    StsPartsRecord *record = sts_recording_alloc(recording, 1, sizeof *record);
    record->encoding.form = form;
    record->encoding.is_coalesced = (read_i32(self) & STS_PARTS_COALESCED) != 0;
    record->encoding.axis = read_in_range(self, STS_PER_TENSOR, tensor->rank);
    record->encoding.scale = read_f64(self);
    record->encoding.zero_point = read_i64(self);
    record->count = sts_encoding_count_parts(&record->encoding);
    require(self, read_i32(self) == record->count);
    for (int part = 0; part < record->count; part++) {
        read_part(self, &record->parts[part]);
        record->parts[part].name = sts_form_part_name(form, part);
    }
    require(self, !self->failed && record->parts[STS_PART_STORED].dtype == tensor->dtype &&
                      (sts_form_is_sparse(form) ? fits_sparse : fits_quantized)(record, tensor));
    if (!self->failed)
        g_hash_table_insert(recording->parts, GINT_TO_POINTER(number), record);
}

const StsPartsRecord *sts_recording_get_parts(const StsRecording *self, int tensor) {
    return g_hash_table_lookup(self->parts, GINT_TO_POINTER(tensor));
}

bool sts_step_has_parts(const StsRecording *recording, const StsStep *step) {
    if (g_hash_table_size(recording->parts) == 0)
        return false;
    for (int i = 0; i < step->n_inputs + step->n_outputs; i++)
        if (sts_recording_get_parts(recording, i < step->n_inputs
                                                   ? step->inputs[i]
                                                   : step->outputs[i - step->n_inputs]) != NULL)
            return true;
    return false;
}

int64_t sts_parts_record_count_bytes(const StsPartsRecord *self) {
    int64_t total = 0, n_bytes;
    for (const StsTensorRecord *part = self->parts; part < self->parts + self->count; part++)
        if (__builtin_mul_overflow(sts_tensor_record_get_numel(part),
                                   (int64_t)sts_dtype_size(part->dtype), &n_bytes) ||
            __builtin_add_overflow(total, n_bytes, &total))
            return INT64_MAX;
    return total;
}

const char *sts_recording_get_dtype_name(const StsRecording *self, const StsTensorRecord *tensor) {
    const StsPartsRecord *record = sts_recording_get_parts(self, tensor->index);
    return record != NULL && !sts_form_is_sparse(record->encoding.form)
               ? sts_form_name(record->encoding.form)
               : sts_dtype_name(tensor->dtype);
}
