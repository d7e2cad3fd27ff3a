#include <glib/gi18n-lib.h>
#include <string.h>

#include "engine/record/profile/sts-profile-codec.h"
#include "engine/record/sts-recording-private.h"
#include "engine/record/sts-source.h"
#include "engine/record/sts-writer.h"

#define MAX_STEPS_FREED_AT_ONCE 20000

StsRecording *sts_recording_new(void) {
    StsRecording *self = g_new0(StsRecording, 1);
    g_atomic_ref_count_init(&self->references);
    self->records = g_array_new(FALSE, FALSE, sizeof(StsStretch));
    self->size = STS_FORMAT_HEADER_BYTES;
    self->strings = g_string_chunk_new(4096);
    self->sources = g_ptr_array_new();
    self->steps = g_ptr_array_new();
    self->tensors = g_ptr_array_new();
    self->storages = g_ptr_array_new();
    self->arrays = g_ptr_array_new();
    self->remarks = g_ptr_array_new();
    self->exports = g_ptr_array_new();
    self->tracks = g_ptr_array_new();
    self->labels = g_ptr_array_new();
    self->samples = g_hash_table_new(NULL, NULL);
    self->parts = g_hash_table_new(NULL, NULL);
    self->repeats = g_hash_table_new(NULL, NULL);
    self->collectives = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    self->peers = g_ptr_array_new_with_free_func(g_free);
    self->output = g_string_new(NULL);
    self->profile = sts_profile_new();
    sts_network_init(&self->network);
    self->index = sts_index_new();
    return self;
}

StsRecording *sts_recording_ref(StsRecording *self) {
    g_atomic_ref_count_inc(&self->references);
    return self;
}

static void clear_storage(gpointer data, gpointer user_data) {
    StsStorageEntry *entry = data;
    for (int i = 0; i < entry->n_versions; i++)
        g_bytes_unref(entry->versions[i]->bytes);
}

static gpointer recording_free(gpointer data) {
    StsRecording *self = data;
    g_ptr_array_foreach(self->storages, clear_storage, NULL);
    g_ptr_array_unref(self->storages);
    g_ptr_array_unref(self->arrays);
    g_ptr_array_unref(self->remarks);
    g_ptr_array_unref(self->exports);
    g_ptr_array_unref(self->tensors);
    g_ptr_array_unref(self->steps);
    g_ptr_array_unref(self->sources);
    g_ptr_array_unref(self->tracks);
    g_ptr_array_unref(self->labels);
    g_hash_table_unref(self->repeats);
    g_hash_table_unref(self->samples);
    g_hash_table_unref(self->parts);
    g_hash_table_unref(self->collectives);
    g_ptr_array_unref(self->peers);
    sts_arena_clear(&self->arena);
    sts_arena_clear(&self->stream);
    g_array_unref(self->records);
    g_string_chunk_free(self->strings);
    g_string_free(self->output, TRUE);
    if (self->free_backing != NULL)
        self->free_backing(self->backing_data);
    sts_network_clear(&self->network);
    sts_index_free(self->index);
    sts_profile_free(self->profile);
    g_free(self);
    return NULL;
}

/* Freeing a long one takes longer than a frame, and whoever let go of it need not wait. */
void sts_recording_unref(StsRecording *self) {
    if (!g_atomic_ref_count_dec(&self->references))
        return;
    bool is_long = self->steps->len > MAX_STEPS_FREED_AT_ONCE && self->free_backing == NULL;
    GThread *thread = is_long ? g_thread_try_new("free", recording_free, self, NULL) : NULL;
    if (thread != NULL)
        g_thread_unref(thread);
    else
        recording_free(self);
}

void *sts_recording_alloc(StsRecording *self, size_t count, size_t size) {
    size_t n_bytes;
    if (!g_size_checked_mul(&n_bytes, count, size))
        g_error("overflow in allocating %zu items of %zu bytes", count, size);
    static int64_t nothing;
    return n_bytes > 0 ? sts_arena_take(&self->arena, n_bytes, sizeof(int64_t), NULL) : &nothing;
}

/* A run says the same few names over and over. */
const char *sts_recording_intern(StsRecording *self, const char *bytes, size_t length) {
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 33 + (uint8_t)bytes[i];
    StsStretch *recent = &self->recent_strings[hash % STS_N_RECENT_STRINGS];
    if (recent->bytes == NULL || recent->length != length ||
        memcmp(recent->bytes, bytes, length) != 0) {
        g_autofree char *text = g_utf8_make_valid(bytes, (gssize)length);
        *recent = (StsStretch){g_string_chunk_insert_const(self->strings, text), strlen(text)};
    }
    return recent->bytes;
}

static bool starts_a_character(const char *bytes, size_t length) {
    return length < 4 && memchr(bytes, '\0', length) == NULL &&
           g_utf8_get_char_validated(bytes, (gssize)length) == (gunichar)-2;
}

void sts_recording_append_output(StsRecording *self, const char *bytes, size_t length) {
    g_autoptr(GString) joined = g_string_new_len(self->unsure_bytes, (gssize)self->n_unsure_bytes);
    g_string_append_len(joined, bytes, (gssize)length);
    self->n_unsure_bytes = 0;
    const char *next = joined->str, *end = joined->str + joined->len;
    while (next < end) {
        const char *invalid;
        g_utf8_validate_len(next, end - next, &invalid);
        g_string_append_len(self->output, next, invalid - next);
        if (invalid == end)
            break;
        if (starts_a_character(invalid, end - invalid)) {
            self->n_unsure_bytes = end - invalid;
            memcpy(self->unsure_bytes, invalid, self->n_unsure_bytes);
            break;
        }
        g_string_append(self->output, "\uFFFD");
        next = invalid + 1;
    }
}

int sts_recording_get_n_sources(const StsRecording *self) { return (int)self->sources->len; }
int sts_recording_get_n_steps(const StsRecording *self) { return (int)self->steps->len; }
int sts_recording_get_n_tensors(const StsRecording *self) { return self->n_shown_tensors; }
int sts_recording_get_n_storages(const StsRecording *self) { return self->n_shown_storages; }

void *sts_records_get(const GPtrArray *items, int index) {
    g_return_val_if_fail(index >= 0 && (guint)index < items->len, NULL);
    return items->pdata[index];
}

const StsSourceRecord *sts_recording_get_source(const StsRecording *self, int index) {
    return sts_records_get(self->sources, index);
}

const StsStep *sts_recording_get_step(const StsRecording *self, int index) {
    return sts_records_get(self->steps, index);
}

const StsTensorRecord *sts_recording_get_tensor(const StsRecording *self, int index) {
    return sts_records_get(self->tensors, index);
}

const StsStorageRecord *sts_recording_get_storage(const StsRecording *self, int index) {
    return sts_records_get(self->storages, index);
}

const StsTensorRecord *const *sts_recording_get_arrays(const StsRecording *self, int *count) {
    *count = (int)self->arrays->len;
    return (const StsTensorRecord *const *)self->arrays->pdata;
}

int64_t sts_recording_get_n_dropped_steps(const StsRecording *self) {
    return self->n_dropped_steps;
}

const char *sts_recording_get_output(const StsRecording *self) { return self->output->str; }
const StsErrorRecord *sts_recording_get_error(const StsRecording *self) { return self->error; }
StsEnding sts_recording_get_ending(const StsRecording *self) { return self->ending; }
bool sts_recording_keeps_values(const StsRecording *self) {
    return self->level == STS_FORMAT_LEVEL_INSPECT;
}

char *sts_recording_dup_device_label(const StsRecording *self, StsDevice device) {
    if (sts_recording_get_profile_info(self)->emulated && device.type == STS_DEVICE_CUDA)
        /* Translators: %s is a device such as "cuda:0". */
        return g_strdup_printf(_("%s (emulated)"), sts_device_name(device).text);
    return sts_device_dup_label(device, sts_recording_get_profile_info(self)->simulated);
}

int64_t sts_recording_get_size(const StsRecording *self) { return self->size; }

int sts_recording_get_n_versions(const StsRecording *self, int storage) {
    return ((const StsStorageEntry *)sts_records_get(self->storages, storage))->n_versions;
}

const StsVersion *sts_recording_get_version(const StsRecording *self, int storage, int number) {
    const StsStorageEntry *entry = sts_records_get(self->storages, storage);
    g_return_val_if_fail(number >= 0 && number < entry->n_versions, NULL);
    return entry->versions[number];
}

const StsVersion *sts_recording_find_version(const StsRecording *self, int storage, int step) {
    const StsStorageEntry *entry = sts_records_get(self->storages, storage);
    int low = 0, high = entry->n_versions;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (entry->versions[middle]->step <= step)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? entry->versions[low - 1] : NULL;
}

GBytes *sts_recording_get_bytes(const StsRecording *self, int storage, int step) {
    const StsVersion *version = sts_recording_find_version(self, storage, step);
    return version != NULL ? version->bytes : NULL;
}

GBytes *sts_recording_serialize(const StsRecording *self) {
    if (sts_recording_is_imported(self))
        return sts_profile_encode(self);
    StsWriter header = {0};
    sts_writer_put_header_at(&header, self->level);
    GString *file = g_string_sized_new(self->size);
    g_string_append_len(file, (const char *)header.bytes, (gssize)header.length);
    sts_writer_clear(&header);
    for (guint i = 0; i < self->records->len; i++) {
        const StsStretch *stretch = &g_array_index(self->records, StsStretch, i);
        g_string_append_len(file, stretch->bytes, (gssize)stretch->length);
    }
    return g_string_free_to_bytes(file);
}

char *sts_recording_dup_text(const StsRecording *self, const StsSpan *span) {
    if (span->line <= 0 || span->file < 0 || span->file >= sts_recording_get_n_sources(self))
        return NULL;
    const char *text = sts_recording_get_source(self, span->file)->text;
    const char *start = sts_source_locate(text, span->line, span->column);
    const char *end = sts_source_locate(text, span->end_line, span->end_column);
    return start != NULL && end != NULL && start <= end ? g_strndup(start, end - start) : NULL;
}

const StsArg *sts_step_find_arg(const StsStep *step, const char *name) {
    for (int i = 0; i < step->n_args; i++)
        if (g_strcmp0(step->args[i].name, name) == 0)
            return &step->args[i];
    return NULL;
}

void sts_tensor_record_get_layout(const StsTensorRecord *self, StsLayout *layout) {
    layout->rank = self->rank;
    layout->offset = self->offset;
    for (int dim = 0; dim < self->rank; dim++) {
        layout->shape[dim] = self->shape[dim];
        layout->strides[dim] = self->strides[dim];
    }
}

int64_t sts_tensor_record_get_numel(const StsTensorRecord *self) {
    return sts_shape_numel(self->rank, self->shape);
}
