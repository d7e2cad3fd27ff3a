#include "engine/explain/diagnose/state/sts-elements.h"

bool sts_elements_init(StsElements *self, const StsRecording *recording, int tensor, int step) {
    const StsTensorRecord *record = sts_recording_get_tensor(recording, tensor);
    GBytes *bytes = sts_recording_get_bytes(recording, record->storage, step);
    if (bytes == NULL)
        return false;
    StsLayout layout;
    sts_tensor_record_get_layout(record, &layout);
    *self = (StsElements){record, g_bytes_get_data(bytes, NULL),
                          MIN(sts_tensor_record_get_numel(record), STS_MAX_READ_ELEMENTS),
                          (int64_t)sts_dtype_size(record->dtype),
                          sts_layout_is_contiguous(&layout, STS_FORMAT_CONTIGUOUS)};
    return true;
}

int64_t sts_elements_get_slot(const StsElements *self, int64_t element) {
    return self->is_contiguous ? self->tensor->offset + element
                               : sts_element_to_slot(self->tensor, element);
}

StsScalar sts_elements_get(const StsElements *self, int64_t element) {
    return sts_scalar_load(self->tensor->dtype,
                           self->bytes + sts_elements_get_slot(self, element) * self->item_size);
}

bool sts_tensor_fills_storage(const StsRecording *recording, const StsTensorRecord *tensor) {
    if (sts_tensor_record_get_numel(tensor) != sts_count_slots(recording, tensor))
        return false;
    StsLayout layout;
    sts_tensor_record_get_layout(tensor, &layout);
    return sts_layout_is_dense(&layout);
}

bool sts_tensors_coincide(const StsTensorRecord *a, const StsTensorRecord *b) {
    return a->storage == b->storage && a->dtype == b->dtype && a->offset == b->offset &&
           sts_records_share_shape(a, b) &&
           sts_shape_equal(a->rank, a->strides, b->rank, b->strides);
}

int64_t sts_element_behind(const StsTensorRecord *operand, const StsTensorRecord *result,
                           int64_t element) {
    if (element < 0 || operand->rank > result->rank)
        return -1;
    int64_t position = 0, stride = 1;
    for (int dim = operand->rank, other = result->rank; other--, dim-- > 0;) {
        int64_t size = operand->shape[dim];
        if (size == 0 || result->shape[other] == 0 || (size != 1 && size != result->shape[other]))
            return -1;
        position += element % size * stride;
        element /= result->shape[other];
        stride *= size;
    }
    return position;
}
