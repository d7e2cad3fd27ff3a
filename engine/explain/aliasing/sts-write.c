#include "engine/explain/aliasing/sts-write.h"

#include "engine/explain/diagnose/source/sts-code-text.h"
#include "engine/explain/sts-facts.h"
#include "engine/explain/sts-step-call.h"
#include "engine/record/sts-index.h"

#define MAX_COMPARED_BYTES (INT64_C(4) << 20)
#define MAX_COUNTED_ELEMENTS (INT64_C(1) << 20)

bool sts_step_is_write(const StsRecording *recording, int step) {
    const StsStep *record = sts_recording_get_step(recording, step);
    if (record->effect != STS_EFFECT_IN_PLACE || record->n_outputs == 0)
        return false;
    /* These count as a new version of the storage too, for the sake of gradients. */
    const StsOp *op = sts_step_find_op(recording, record);
    if (op != NULL && op->flags & STS_OP_IN_PLACE_LAYOUT)
        return false;
    int storage = sts_recording_get_tensor(recording, record->outputs[0])->storage;
    const StsVersion *version = sts_recording_find_version(recording, storage, step);
    return version != NULL && version->step == step &&
           sts_recording_find_version(recording, storage, step - 1) != NULL;
}

static void add_sharer(StsWrite *self, const StsTensorRecord *tensor, char *name, bool is_array) {
    StsSharer sharer = {tensor, name, is_array};
    g_array_prepend_val(self->sharers, sharer);
}

static int compare_latest_first(gconstpointer a, gconstpointer b) {
    return *(const int *)b - *(const int *)a;
}

/* A name stands for what it was last given, and an object goes by its latest name. */
static void add_tensors(StsWrite *self, GHashTable *array_names) {
    const StsTensorRecord *target = self->target;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(found, target->index);
    int count;
    const int *firsts = sts_recording_get_names_on(self->recording, target->storage, &count);
    for (int i = 0; i < count && firsts[i] <= target->index; i++) {
        const char *name = sts_recording_get_tensor(self->recording, firsts[i])->name;
        int latest = sts_recording_find_named(self->recording, name, target->index);
        if (sts_recording_get_tensor(self->recording, latest)->storage == target->storage &&
            !g_hash_table_contains(array_names, name))
            g_array_append_val(found, latest);
    }
    g_array_sort(found, compare_latest_first);
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < found->len; i++) {
        int index = g_array_index(found, int, i);
        const StsTensorRecord *tensor = sts_recording_get_tensor(self->recording, index);
        if (g_hash_table_add(objects, GINT_TO_POINTER(tensor->first)))
            add_sharer(self, tensor, sts_tensor_dup_display_name(self->recording, index), false);
    }
}

/* A step that wrapped an array says what the array is called, even inside a function, and in
 * recordings that list no arrays. */
static void add_wrapped_array(StsWrite *self) {
    const StsStorageRecord *storage =
        sts_recording_get_storage(self->recording, self->target->storage);
    if (!storage->borrowed || storage->created_step < 0 ||
        storage->created_step > self->target->step)
        return;
    const StsStep *step = sts_recording_get_step(self->recording, storage->created_step);
    g_autofree char *call = sts_span_dup_one_line(self->recording, &step->span);
    g_autoptr(GRegex) pattern =
        g_regex_new("^[\\w.]*\\b(?:from_numpy|as_tensor|asarray)\\(([\\w.]+)\\)$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(pattern, call, 0, &match) && step->n_inputs == 0 && step->n_outputs == 1)
        add_sharer(self, sts_recording_get_tensor(self->recording, step->outputs[0]),
                   g_match_info_fetch(match, 1), true);
}

static void add_arrays(StsWrite *self, GHashTable *names) {
    int count;
    const StsTensorRecord *const *arrays = sts_recording_get_arrays(self->recording, &count);
    for (int i = count - 1; i >= 0 && arrays[i]->step >= self->target->step; i--) {
        if (arrays[i]->step != self->target->step || arrays[i]->storage != self->target->storage)
            continue;
        add_sharer(self, arrays[i], g_strdup(arrays[i]->name), true);
        g_hash_table_add(names, (gpointer)arrays[i]->name);
    }
    if (self->sharers->len == 0)
        add_wrapped_array(self);
}

/* No call tells of a write from outside, so the writer is the array that its line starts with. */
static void mark_writer(StsWrite *self, const StsStep *step) {
    bool is_outside = g_str_equal(step->op, STS_OP_OUTSIDE_WRITE);
    g_autofree char *line = sts_span_dup_one_line(self->recording, &step->statement);
    for (guint i = 0; i < self->sharers->len; i++) {
        StsSharer *sharer = &g_array_index(self->sharers, StsSharer, i);
        sharer->is_writer = is_outside ? sharer->is_array && g_str_has_prefix(line, sharer->name) &&
                                             !sts_is_name_char(line[strlen(sharer->name)])
                                       : sharer->tensor == self->target && !sharer->is_array;
    }
}

static int compare_sharers(gconstpointer first, gconstpointer second) {
    const StsSharer *a = first, *b = second;
    if (a->is_writer != b->is_writer)
        return b->is_writer - a->is_writer;
    return a->is_array || b->is_array ? b->is_array - a->is_array
                                      : a->tensor->first - b->tensor->first;
}

static void clear_sharer(gpointer sharer) { g_free(((StsSharer *)sharer)->name); }

StsWrite *sts_write_new(const StsRecording *recording, int step) {
    if (!sts_step_is_write(recording, step))
        return NULL;
    const StsStep *record = sts_recording_get_step(recording, step);
    StsWrite *self = g_new(StsWrite, 1);
    *self = (StsWrite){recording, sts_recording_get_tensor(recording, record->outputs[0]),
                       g_array_new(FALSE, FALSE, sizeof(StsSharer)), STS_VALUES_PENDING};
    g_array_set_clear_func(self->sharers, clear_sharer);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    add_arrays(self, names);
    add_tensors(self, names);
    mark_writer(self, record);
    g_array_sort(self->sharers, compare_sharers);
    return self;
}

void sts_write_free(StsWrite *self) {
    g_clear_pointer(&self->before, g_bytes_unref);
    g_clear_pointer(&self->after, g_bytes_unref);
    g_array_unref(self->sharers);
    g_free(self);
}

void sts_write_read_values(StsWrite *self, StsValues *values) {
    const StsTensorRecord *target = self->target;
    int64_t size = (int64_t)sts_dtype_size(target->dtype);
    int64_t end = sts_recording_get_storage(self->recording, target->storage)->n_bytes;
    StsWindow window;
    sts_window_init(&window, target, target->step);
    /* A step that no op made may have written anywhere. */
    if (sts_recording_get_step(self->recording, target->step)->n_args > 0) {
        end = MIN(sts_layout_extent(&window.layout) * size, end);
        self->start = MIN(target->offset * size, end);
    }
    int64_t length = MIN(end - self->start, MAX_COMPARED_BYTES);
    self->is_whole = length == end - self->start;
    window.dtype = STS_UINT8;
    window.layout = (StsLayout){1, self->start, {length}, {1}};
    g_clear_pointer(&self->before, g_bytes_unref);
    g_clear_pointer(&self->after, g_bytes_unref);
    self->state = sts_values_get_window(values, &window, &self->after);
    window.step--;
    StsValuesState earlier = sts_values_get_window(values, &window, &self->before);
    self->state = MAX(self->state, earlier);
}

static int64_t count_bytes(const StsWrite *self) {
    return self->state == STS_VALUES_READY ? (int64_t)g_bytes_get_size(self->after) : 0;
}

bool sts_write_changed_slot(const StsWrite *self, const StsTensorRecord *tensor, int64_t slot) {
    int64_t size = (int64_t)sts_dtype_size(tensor->dtype), at = slot * size - self->start;
    int64_t from = MAX(at, 0), to = MIN(at + size, count_bytes(self));
    return from < to && memcmp((const char *)g_bytes_get_data(self->before, NULL) + from,
                               (const char *)g_bytes_get_data(self->after, NULL) + from,
                               (size_t)(to - from)) != 0;
}

int64_t sts_write_list_slots(const StsWrite *self, int64_t *slots, int max_slots) {
    int64_t size = (int64_t)sts_dtype_size(self->target->dtype), count = 0;
    int64_t end = (self->start + count_bytes(self)) / size;
    for (int64_t slot = self->start / size; slot < end; slot++) {
        if (!sts_write_changed_slot(self, self->target, slot))
            continue;
        if (count < max_slots)
            slots[count] = slot;
        count++;
    }
    return count;
}

int64_t sts_write_count_elements(const StsWrite *self, const StsTensorRecord *tensor,
                                 int64_t *first) {
    int64_t numel = sts_tensor_record_get_numel(tensor), count = 0, found = STS_NO_ELEMENT;
    int64_t index[STS_MAX_RANK] = {0}, slot = tensor->offset;
    for (int64_t element = 0; element < MIN(numel, MAX_COUNTED_ELEMENTS); element++) {
        if (sts_write_changed_slot(self, tensor, slot) && count++ == 0)
            found = element;
        /* An odometer: dividing for each of a million elements would be felt. */
        for (int dim = tensor->rank - 1; dim >= 0; dim--) {
            if (++index[dim] < tensor->shape[dim]) {
                slot += tensor->strides[dim];
                break;
            }
            slot -= (index[dim] - 1) * tensor->strides[dim];
            index[dim] = 0;
        }
    }
    if (first != NULL)
        *first = found;
    bool is_known =
        self->state == STS_VALUES_READY && self->is_whole && numel <= MAX_COUNTED_ELEMENTS;
    return is_known ? count : STS_UNCOUNTED;
}
