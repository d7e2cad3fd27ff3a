#include "engine/explain/compounds/sts-part-reader.h"

#include "engine/explain/sts-slots.h"

#define PAGE_SLOTS 16384

void sts_part_reader_init(StsPartReader *self, const StsRecording *recording, StsValues *values,
                          const StsTensorRecord *tensor, int step) {
    const StsStorageRecord *storage = sts_recording_get_storage(recording, tensor->storage);
    *self = (StsPartReader){tensor, values, MAX(step, storage->created_step),
                            storage->has_values ? STS_VALUES_READY : STS_VALUES_SHAPES_ONLY,
                            sts_count_slots(recording, tensor)};
    GBytes *kept = sts_recording_get_bytes(recording, tensor->storage, self->step);
    if (kept != NULL) {
        self->page = g_bytes_ref(kept);
        self->page_slots = self->n_slots;
    }
}

void sts_part_reader_clear(StsPartReader *self) { g_clear_pointer(&self->page, g_bytes_unref); }

static void turn_to(StsPartReader *self, int64_t slot) {
    g_clear_pointer(&self->page, g_bytes_unref);
    self->page_start = slot - slot % PAGE_SLOTS;
    self->page_slots = MIN(PAGE_SLOTS, self->n_slots - self->page_start);
    StsWindow window;
    sts_window_init(&window, self->tensor, self->step);
    window.layout = (StsLayout){1, self->page_start, {self->page_slots}, {1}};
    StsValuesState state = sts_values_get_window(self->values, &window, &self->page);
    if (state != STS_VALUES_READY)
        self->state = state;
}

bool sts_part_reader_read(StsPartReader *self, int64_t element, StsScalar *value) {
    if (self->state == STS_VALUES_SHAPES_ONLY || self->state == STS_VALUES_NOT_KEPT)
        return false;
    int64_t slot = sts_element_to_slot(self->tensor, element);
    if (slot < self->page_start || slot - self->page_start >= self->page_slots)
        turn_to(self, slot);
    size_t size = sts_dtype_size(self->tensor->dtype);
    const void *bytes =
        self->page != NULL
            ? g_bytes_get_region(self->page, size, (size_t)(slot - self->page_start) * size, 1)
            : NULL;
    if (bytes != NULL)
        *value = sts_scalar_load(self->tensor->dtype, bytes);
    return bytes != NULL;
}
