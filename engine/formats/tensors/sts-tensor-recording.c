#include "engine/formats/tensors/sts-tensor-recording.h"

#include <string.h>

#include "engine/formats/onnx/sts-onnx-graph.h"
#include "engine/formats/tensors/sts-tensor-file-private.h"
#include "engine/record/sts-reader.h"
#include "engine/record/sts-sampling.h"
#include "engine/record/sts-writer.h"

#define MAX_KEPT_BYTES (1 << 16)
#define MAX_KEPT_BYTES_IN_ALL (2 << 20)
/* Overlapping strides can make a small storage hold any number of elements. */
#define MAX_WORK_BEYOND_STORAGE (INT64_C(1) << 26)

typedef struct {
    StsTensorFile *file;
    GPtrArray *firsts; /* the first entry on each of the recording's storages */
} Source;

static GBytes *answer(void *data, const StsQuestion *question) {
    Source *self = data;
    const StsFileEntry *entry = self->firsts->pdata[question->window.storage];
    g_autoptr(GBytes) bytes = sts_tensor_file_read_shown(self->file, entry, NULL);
    if (bytes == NULL || sts_window_get_work(&question->window) >
                             (int64_t)g_bytes_get_size(bytes) + MAX_WORK_BEYOND_STORAGE)
        return NULL;
    g_autoptr(GBytes) result = sts_question_answer(question, g_bytes_get_data(bytes, NULL));
    return sts_tensor_file_check(self->file, NULL) ? g_steal_pointer(&result) : NULL;
}

static bool is_at_hand(void *data, int storage) {
    Source *self = data;
    return sts_tensor_file_is_at_hand(self->file, self->firsts->pdata[storage]);
}

static void source_free(gpointer data) {
    Source *self = data;
    sts_tensor_file_unref(self->file);
    g_ptr_array_unref(self->firsts);
    g_free(self);
}

static const StsBacking backing = {answer, is_at_hand, source_free};

StsTensorFile *sts_recording_get_tensor_file(const StsRecording *recording) {
    const Source *source = sts_recording_get_backing(recording, &backing);
    return source != NULL ? source->file : NULL;
}

const StsOnnxGraph *sts_recording_get_onnx(const StsRecording *recording) {
    const StsTensorFile *file = sts_recording_get_tensor_file(recording);
    return file != NULL ? file->graph : NULL;
}

/* @n_kept: (inout): the bytes that the recording holds. */
static void write_storage(StsWriter *writer, Source *source, const StsFileEntry *entry,
                          int64_t *n_kept) {
    const StsElement *element = entry->element;
    int64_t n_bytes = sts_tensor_file_get_storage(source->file, entry->storage)->n_bytes;
    if (element->widen != NULL)
        n_bytes = n_bytes / (int64_t)element->size * (int64_t)sts_dtype_size(element->shown);
    StsDevice device;
    g_ptr_array_add(source->firsts, (void *)entry);
    sts_writer_begin(writer, STS_TAG_STORAGE);
    sts_writer_put_string(writer, sts_device_parse(entry->device, &device) ? entry->device : "cpu");
    sts_writer_put_string(writer, sts_dtype_name(element->shown));
    sts_writer_put_i64(writer, n_bytes);
    sts_writer_put_i32(writer, entry->has_values ? STS_STORAGE_HAS_VALUES : 0);
    sts_writer_end(writer);
    if (!entry->has_values)
        return;
    g_autoptr(GBytes) kept = n_bytes <= MAX_KEPT_BYTES && *n_kept < MAX_KEPT_BYTES_IN_ALL
                                 ? sts_tensor_file_read_shown(source->file, entry, NULL)
                                 : NULL;
    sts_writer_begin(writer, STS_TAG_CONTENTS);
    sts_writer_put_i32(writer, (int)source->firsts->len - 1);
    sts_writer_put_i32(writer, source->file->graph != NULL ? -1 : entry->step);
    sts_writer_put_i64(writer, 0);
    sts_writer_put_i64(writer, kept != NULL ? STS_CONTENTS_KEPT : 0);
    if (kept != NULL && n_bytes > 0) {
        sts_writer_put_bytes(writer, g_bytes_get_data(kept, NULL), n_bytes);
        *n_kept += n_bytes;
    }
    sts_writer_end(writer);
}

static void write_tensor(StsWriter *writer, const StsFileEntry *entry, const char *name,
                         int storage) {
    sts_writer_begin(writer, STS_TAG_TENSOR);
    sts_writer_put_i32(writer, entry->step);
    sts_writer_put_i32(writer, storage);
    sts_writer_put_string(writer, name);
    sts_writer_put_string(writer, sts_dtype_name(entry->element->shown));
    sts_writer_put_i32(writer, entry->requires_grad ? STS_TENSOR_REQUIRES_GRAD : 0);
    sts_writer_put_i64(writer, entry->offset);
    sts_writer_put_i32(writer, entry->rank);
    sts_writer_put_i64s(writer, entry->shape, entry->rank);
    sts_writer_put_i64s(writer, entry->strides, entry->rank);
    sts_writer_end(writer);
}

/* Up to its arguments. @module: (nullable) */
static void begin_step(StsWriter *writer, const char *op, StsEffect effect, const char *module) {
    static const StsSpan nowhere = {0};
    sts_writer_begin(writer, STS_TAG_STEP);
    sts_writer_put_string(writer, op);
    sts_writer_put_string(writer, sts_effect_name(effect));
    sts_writer_put_i32(writer, 0);
    sts_writer_put_i64s(writer, (const int64_t[]){0, 0}, 2);
    sts_writer_put_span(writer, &nowhere);
    sts_writer_put_span(writer, &nowhere);
    sts_writer_put_string(writer, module);
    sts_writer_put_i32(writer, 0);
}

static void write_node(StsWriter *writer, const StsOnnxNode *node) {
    begin_step(writer, node->op, STS_EFFECT_NEW, node->name);
    sts_writer_put_i32s(writer, (const int32_t[]){0, 0, 0}, 3);
    sts_writer_end(writer);
}

/* @first: the earliest tensor on its storage, of which any other is a view. */
static void write_step(StsWriter *writer, const StsFileEntry *entry, const StsFileEntry *first) {
    bool is_native = sts_element_is_native(entry->element);
    begin_step(writer, STS_OP_LOAD, entry == first ? STS_EFFECT_NEW : STS_EFFECT_VIEW, NULL);
    sts_writer_put_i32(writer, is_native ? 0 : 1);
    if (!is_native) {
        sts_writer_put_string(writer, STS_LOAD_STORED_AS);
        sts_writer_put_code(writer, STS_CODE_STRING);
        sts_writer_put_string(writer, entry->element->name);
    }
    sts_writer_put_i32(writer, entry != first);
    sts_writer_put_i32s(writer, &first->step, entry != first);
    sts_writer_put_i32s(writer, (const int32_t[]){1, entry->step}, 2);
    sts_writer_end(writer);
}

/* Tensors of different types on one storage cannot share what it is converted to. */
static bool can_share(const StsFileEntry *first, const StsFileEntry *entry) {
    return first->element == entry->element ||
           (first->element->widen == NULL && entry->element->widen == NULL);
}

StsRecording *sts_tensor_file_to_recording(StsTensorFile *file) {
    Source *source = g_new(Source, 1);
    *source = (Source){sts_tensor_file_ref(file), g_ptr_array_new()};
    g_autofree char *file_name = g_filename_display_basename(file->path);
    g_autofree int *numbers = g_new0(int, file->storages->len + 1); /* from 1 */
    StsWriter writer = {0};
    int64_t n_kept = 0;
    sts_writer_put_header(&writer);
    /* Even an unknown span names a source. */
    sts_writer_add_source(&writer, "", "");
    for (int step = 0; step < sts_tensor_file_get_n_tensors(file); step++) {
        const StsFileEntry *entry = sts_tensor_file_get_tensor(file, step);
        int *number = &numbers[entry->storage];
        if (*number == 0 || !can_share(source->firsts->pdata[*number - 1], entry)) {
            write_storage(&writer, source, entry, &n_kept);
            *number = (int)source->firsts->len;
        }
        write_tensor(&writer, entry, *entry->name != '\0' ? entry->name : file_name, *number - 1);
        if (file->graph == NULL)
            write_step(&writer, entry, source->firsts->pdata[*number - 1]);
    }
    for (guint i = 0; file->graph != NULL && i < file->graph->steps->len; i++)
        write_node(&writer, file->graph->steps->pdata[i]);
    sts_writer_add_ending(&writer, sts_ending_name(STS_ENDING_FINISHED), 0, NULL);
    g_autoptr(StsReader) reader = sts_reader_new();
    if (!sts_reader_feed(reader, writer.bytes, writer.length, NULL))
        g_warn_if_reached();
    sts_writer_clear(&writer);
    StsRecording *recording = sts_recording_ref(sts_reader_get_recording(reader));
    sts_recording_set_backing(recording, &backing, source);
    return recording;
}
