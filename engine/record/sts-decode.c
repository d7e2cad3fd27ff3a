#include "engine/record/sts-decode.h"

#include <math.h>
#include <string.h>

#include "engine/record/sts-collectives.h"
#include "engine/record/sts-cursor.h"
#include "engine/record/sts-exports.h"
#include "engine/record/sts-parts.h"
#include "engine/record/sts-remarks.h"
#include "engine/record/sts-samples.h"
#include "engine/record/sts-trace-names.h"

/* A list holds slices, which hold numbers; the rest is room for other writers. */
#define MAX_ARG_DEPTH 8
#define SPAN_BYTES 20

static StsDevice read_device(Cursor *self) {
    StsDevice device = STS_CPU;
    require(self, sts_device_parse(read_string(self), &device));
    return device;
}

static StsMemoryFormat read_format(Cursor *self) {
    const char *name = read_string(self);
    for (StsMemoryFormat format = 0; format < STS_N_FORMATS; format++)
        if (g_str_equal(name, sts_memory_format_name(format)))
            return format;
    self->failed = true;
    return STS_FORMAT_CONTIGUOUS;
}

static StsEffect read_effect(Cursor *self) {
    const char *name = read_string(self);
    for (StsEffect effect = STS_EFFECT_NEW; effect <= STS_EFFECT_IN_PLACE; effect++)
        if (g_str_equal(name, sts_effect_name(effect)))
            return effect;
    self->failed = true;
    return STS_EFFECT_NEW;
}

/* Returns: (nullable): NULL only after a failure. */
static StsStorageEntry *read_storage_index(Cursor *self) {
    int index = read_in_range(self, 0, self->recording->storages->len);
    return self->failed ? NULL : self->recording->storages->pdata[index];
}

static int read_tensor_index(Cursor *self) {
    return read_in_range(self, 0, self->recording->tensors->len);
}

static int read_optional_node(Cursor *self) {
    return has_more(self) ? read_in_range(self, -1, self->recording->network.nodes->len) : -1;
}

static void decode_source(Cursor *self) {
    StsSourceRecord *source = sts_recording_alloc(self->recording, 1, sizeof *source);
    source->path = read_string(self);
    source->text = read_string(self);
    if (!self->failed)
        g_ptr_array_add(self->recording->sources, source);
}

static void decode_storage(Cursor *self) {
    StsStorageEntry *entry = sts_recording_alloc(self->recording, 1, sizeof *entry);
    StsStorageRecord *storage = &entry->record;
    storage->index = (int)self->recording->storages->len;
    storage->device = read_device(self);
    storage->dtype = read_dtype(self);
    storage->n_bytes = read_size(self);
    int flags = read_i32(self);
    storage->borrowed = (flags & STS_STORAGE_BORROWED) != 0;
    storage->has_values = (flags & STS_STORAGE_HAS_VALUES) != 0;
    storage->created_step = n_steps(self);
    storage->freed_step = -1;
    storage->role = sts_phase_get_role(
        sts_recording_get_phase(self->recording, self->recording->network.open_scope));
    entry->last_unnamed = -1;
    entry->address = has_more(self) ? (uint64_t)read_i64(self) : 0;
    if (self->failed)
        return;
    g_ptr_array_add(self->recording->storages, entry);
}

static void decode_freed(Cursor *self) {
    StsStorageEntry *entry = read_storage_index(self);
    if (entry != NULL && entry->record.freed_step < 0)
        entry->record.freed_step = MAX(n_steps(self) - 1, entry->record.created_step);
}

static const StsSurvey *read_survey(Cursor *self, int64_t flags) {
    StsSurvey *survey = sts_recording_alloc(self->recording, 1, sizeof *survey);
    survey->has_nan = (flags & STS_CONTENTS_HAS_NAN) != 0;
    survey->has_plus_infinity = (flags & STS_CONTENTS_HAS_PLUS_INFINITY) != 0;
    survey->has_minus_infinity = (flags & STS_CONTENTS_HAS_MINUS_INFINITY) != 0;
    survey->min = has_more(self) ? read_f64(self) : NAN;
    survey->max = has_more(self) ? read_f64(self) : NAN;
    survey->sum = has_more(self) ? read_f64(self) : NAN;
    return survey;
}

static void add_version(StsRecording *recording, StsStorageEntry *entry, StsVersion *version) {
    int count = entry->n_versions;
    if ((count & (count - 1)) == 0) {
        StsVersion **roomier =
            sts_recording_alloc(recording, MAX(2 * (size_t)count, 1), sizeof(gpointer));
        for (int i = 0; i < count; i++)
            roomier[i] = entry->versions[i];
        entry->versions = roomier;
    }
    entry->versions[entry->n_versions++] = version;
}

static void decode_contents(Cursor *self) {
    StsStorageEntry *entry = read_storage_index(self);
    if (entry == NULL)
        return;
    StsVersionEntry *noted = sts_recording_alloc(self->recording, 1, sizeof *noted);
    StsVersion *version = &noted->version;
    version->number = entry->n_versions;
    /* What was there for the coming step, or what that step left. */
    version->step = read_in_range(self, n_steps(self) - 1, n_steps(self) + 1);
    version->fingerprint = (uint64_t)read_i64(self);
    int64_t flags = read_i64(self);
    bool kept = (flags & STS_CONTENTS_KEPT) != 0;
    const uint8_t *bytes = skip(self, kept ? entry->record.n_bytes : 0);
    noted->survey = (flags & STS_CONTENTS_SURVEYED) != 0 ? read_survey(self, flags) : NULL;
    const StsVersion *last = entry->n_versions > 0 ? entry->versions[entry->n_versions - 1] : NULL;
    require(self, entry->record.has_values && (last == NULL || last->step <= version->step));
    if (self->failed)
        return;
    const uint8_t *start = g_bytes_get_data(self->chunk, NULL);
    if (kept)
        version->bytes = g_bytes_new_from_bytes(self->chunk, bytes - start, entry->record.n_bytes);
    add_version(self->recording, entry, version);
}

bool sts_tensor_record_fits(const StsTensorRecord *tensor, const StsStorageRecord *storage) {
    if (!sts_shape_check(tensor->rank, tensor->shape, NULL))
        return false;
    if (sts_tensor_record_get_numel(tensor) == 0)
        return true;
    StsLayout layout;
    sts_tensor_record_get_layout(tensor, &layout);
    int64_t extent = sts_layout_extent(&layout);
    return extent >= 0 && extent <= storage->n_bytes / (int64_t)sts_dtype_size(tensor->dtype);
}

static void decode_tensor(Cursor *self) {
    GPtrArray *tensors = self->recording->tensors;
    StsTensorEntry *entry = sts_recording_alloc(self->recording, 1, sizeof *entry);
    StsTensorRecord *tensor = &entry->record;
    tensor->index = (int)tensors->len;
    tensor->step = -1;
    tensor->first = read_in_range(self, 0, tensor->index + 1);
    StsStorageEntry *storage = read_storage_index(self);
    tensor->name = read_optional_string(self);
    tensor->dtype = read_dtype(self);
    tensor->requires_grad = (read_i32(self) & STS_TENSOR_REQUIRES_GRAD) != 0;
    tensor->offset = read_size(self);
    tensor->rank = read_in_range(self, 0, STS_MAX_RANK + 1);
    tensor->shape = read_sizes(self, tensor->rank);
    tensor->strides = read_sizes(self, tensor->rank);
    tensor->node = read_optional_node(self);
    tensor->slot = has_more(self) ? read_in_range(self, 0, G_MAXINT) : 0;
    require(self,
            storage != NULL && !self->failed && sts_tensor_record_fits(tensor, &storage->record));
    if (storage == NULL || self->failed)
        return;
    tensor->storage = storage->record.index;
    tensor->device = storage->record.device;
    g_ptr_array_add(tensors, tensor);
    sts_network_add_tensor(self->recording, tensor);
    sts_index_add_name(self->recording, tensor);
    if (tensor->name == NULL) {
        entry->earlier_unnamed = storage->last_unnamed;
        storage->last_unnamed = tensor->index;
    }
}

static void decode_array(Cursor *self) {
    StsTensorRecord *array = sts_recording_alloc(self->recording, 1, sizeof *array);
    const StsStorageEntry *storage = read_storage_index(self);
    *array = (StsTensorRecord){.index = -1, .step = n_steps(self), .first = -1, .node = -1};
    array->name = read_string(self);
    array->dtype = read_dtype(self);
    array->offset = read_i64(self);
    array->rank = read_in_range(self, 0, STS_MAX_RANK + 1);
    array->shape = read_sizes(self, array->rank);
    int64_t *strides = sts_recording_alloc(self->recording, array->rank, sizeof *strides);
    double reach = ABS((double)array->offset);
    for (int dim = 0; dim < array->rank && !self->failed; dim++) {
        strides[dim] = read_i64(self);
        reach += ABS((double)strides[dim]) * (double)MAX(array->shape[dim] - 1, 0);
    }
    array->strides = strides;
    require(self, !self->failed && reach < 4.0 * STS_ARRAY_MAX_REACH &&
                      sts_shape_check(array->rank, array->shape, NULL));
    if (storage == NULL || self->failed)
        return;
    array->storage = storage->record.index;
    array->device = storage->record.device;
    g_ptr_array_add(self->recording->arrays, array);
}

static void read_value(Cursor *self, StsArg *arg, int depth);

static void read_items(Cursor *self, StsArg *arg, int count, int depth) {
    require(self, depth < MAX_ARG_DEPTH);
    StsArg *items = sts_recording_alloc(self->recording, self->failed ? 0 : count, sizeof *items);
    for (int i = 0; i < count && !self->failed; i++) {
        read_value(self, &items[i], depth + 1);
        if (arg->kind == STS_ARG_SLICE)
            require(self, items[i].kind == STS_ARG_NONE || items[i].kind == STS_ARG_SCALAR);
    }
    arg->items = items;
    arg->count = count;
}

static StsScalar read_scalar(Cursor *self, StsArgCode code) {
    if (code == STS_CODE_BOOL)
        return sts_scalar_bool(read_i64(self) != 0);
    if (code == STS_CODE_INT)
        return sts_scalar_int(read_i64(self));
    double real = read_f64(self);
    return code == STS_CODE_FLOAT ? sts_scalar_float(real)
                                  : sts_scalar_complex(real, read_f64(self));
}

static void read_value(Cursor *self, StsArg *arg, int depth) {
    StsArgCode code = (StsArgCode)read_word(self, 1);
    switch (code) {
    case STS_CODE_NONE:
    case STS_CODE_ELLIPSIS:
        arg->kind = code == STS_CODE_NONE ? STS_ARG_NONE : STS_ARG_ELLIPSIS;
        break;
    case STS_CODE_BOOL:
    case STS_CODE_INT:
    case STS_CODE_FLOAT:
    case STS_CODE_COMPLEX:
        *arg = (StsArg){STS_ARG_SCALAR, .scalar = read_scalar(self, code)};
        break;
    case STS_CODE_TENSOR:
        *arg = (StsArg){STS_ARG_TENSOR, .tensor = read_tensor_index(self)};
        break;
    case STS_CODE_LIST:
    case STS_CODE_SLICE:
        arg->kind = code == STS_CODE_LIST ? STS_ARG_LIST : STS_ARG_SLICE;
        read_items(self, arg, code == STS_CODE_LIST ? read_count(self, 1) : 3, depth);
        break;
    case STS_CODE_STRING:
    case STS_CODE_OTHER:
        arg->kind = code == STS_CODE_STRING ? STS_ARG_STRING : STS_ARG_OTHER;
        arg->string = read_string(self);
        break;
    case STS_CODE_DTYPE:
        *arg = (StsArg){STS_ARG_DTYPE, .dtype = read_dtype(self)};
        break;
    case STS_CODE_DEVICE:
        *arg = (StsArg){STS_ARG_DEVICE, .device = read_device(self)};
        break;
    case STS_CODE_FORMAT:
        *arg = (StsArg){STS_ARG_FORMAT, .format = read_format(self)};
        break;
    default:
        self->failed = true;
    }
}

static void read_args(Cursor *self, StsStep *step) {
    step->n_args = read_count(self, 5);
    StsArg *args = sts_recording_alloc(self->recording, step->n_args, sizeof *args);
    for (int i = 0; i < step->n_args && !self->failed; i++) {
        const char *name = read_string(self);
        read_value(self, &args[i], 0);
        args[i].name = name;
    }
    step->args = args;
}

static void read_frames(Cursor *self, StsStep *step) {
    step->n_frames = read_count(self, SPAN_BYTES + 4);
    StsFrame *frames = sts_recording_alloc(self->recording, step->n_frames, sizeof *frames);
    for (int i = 0; i < step->n_frames; i++) {
        frames[i].span = read_span(self);
        frames[i].function = read_string(self);
    }
    step->frames = frames;
}

static const int *read_tensor_list(Cursor *self, int *count) {
    *count = read_count(self, 4);
    int *tensors = sts_recording_alloc(self->recording, *count, sizeof *tensors);
    for (int i = 0; i < *count; i++)
        tensors[i] = read_tensor_index(self);
    return tensors;
}

static bool refers_below(const StsArg *args, int count, int limit) {
    for (int i = 0; i < count; i++) {
        const StsArg *arg = &args[i];
        if ((arg->kind == STS_ARG_TENSOR && arg->tensor >= limit) ||
            (arg->kind == STS_ARG_LIST && !refers_below(arg->items, arg->count, limit)))
            return false;
    }
    return true;
}

/* Outputs are new, in rising order and after every input, so that no lineage can be a cycle. */
static bool is_well_ordered(const StsRecording *recording, const StsStep *step) {
    int floor = recording->n_shown_tensors;
    for (int i = 0; i < step->n_outputs; i++) {
        if (step->outputs[i] < floor)
            return false;
        floor = step->outputs[i] + 1;
    }
    int limit = step->n_outputs > 0 ? step->outputs[0] : G_MAXINT;
    for (int i = 0; i < step->n_inputs; i++)
        if (step->inputs[i] >= limit)
            return false;
    return refers_below(step->args, step->n_args, limit);
}

static void decode_step(Cursor *self) {
    StsRecording *recording = self->recording;
    StsStep *step = sts_recording_alloc(recording, 1, sizeof *step);
    step->index = n_steps(self);
    step->op = read_string(self);
    step->effect = read_effect(self);
    int flags = read_i32(self);
    step->failed = (flags & STS_STEP_FAILED) != 0;
    step->without_grad = (flags & STS_STEP_WITHOUT_GRAD) != 0;
    step->in_library = (flags & STS_STEP_IN_LIBRARY) != 0;
    step->start_ns = read_size(self);
    step->duration_ns = read_size(self);
    step->span = read_span(self);
    step->statement = read_span(self);
    step->module_path = read_optional_string(self);
    read_frames(self, step);
    read_args(self, step);
    step->inputs = read_tensor_list(self, &step->n_inputs);
    step->outputs = read_tensor_list(self, &step->n_outputs);
    step->node = read_optional_node(self);
    require(self, !(step->failed && step->n_outputs > 0));
    require(self, !self->failed && is_well_ordered(recording, step));
    if (self->failed)
        return;
    for (int i = 0; i < step->n_outputs; i++)
        ((StsTensorRecord *)recording->tensors->pdata[step->outputs[i]])->step = step->index;
    recording->n_shown_tensors = (int)recording->tensors->len;
    recording->n_shown_storages = (int)recording->storages->len;
    sts_network_add_step(recording, step);
    g_ptr_array_add(recording->steps, step);
}

static void decode_dropped(Cursor *self) {
    int64_t count = read_size(self);
    if (self->recording->n_dropped_steps == 0)
        self->recording->n_unbroken_steps = n_steps(self);
    if (!self->failed)
        self->recording->n_dropped_steps = count;
}

static void decode_output(Cursor *self) {
    int length = read_count(self, 1);
    const uint8_t *bytes = skip(self, length);
    if (bytes != NULL)
        sts_recording_append_output(self->recording, (const char *)bytes, length);
}

static void decode_error(Cursor *self) {
    StsErrorRecord *error = sts_recording_alloc(self->recording, 1, sizeof *error);
    error->type = read_string(self);
    error->message = read_string(self);
    error->traceback = read_string(self);
    error->span = read_span(self);
    error->step = read_in_range(self, -1, n_steps(self));
    error->code = read_optional_string(self);
    error->facts.dim = read_i32(self);
    error->facts.sizes[0] = read_i64(self);
    error->facts.sizes[1] = read_i64(self);
    error->node =
        has_more(self) ? read_in_range(self, -1, self->recording->network.n_shown_nodes) : -1;
    error->tensor = has_more(self) ? read_in_range(self, -1, self->recording->n_shown_tensors) : -1;
    if (!self->failed)
        self->recording->error = error;
}

static void decode_ending(Cursor *self) {
    const char *name = read_string(self);
    int64_t limit = read_size(self);
    const char *detail = read_string(self);
    if (self->failed)
        return;
    /* A later writer may know more endings, which are all early ones. */
    self->recording->ending = STS_ENDING_CRASHED;
    for (StsEnding ending = STS_ENDING_FINISHED; ending < STS_N_ENDINGS; ending++)
        if (g_str_equal(name, sts_ending_name(ending)))
            self->recording->ending = ending;
    self->recording->ending_limit = limit;
    self->recording->ending_detail = *detail != '\0' ? detail : name;
}

static const struct {
    const char *tag;
    void (*decode)(Cursor *self);
} decoders[] = {
    {STS_TAG_ARRAY, decode_array},
    {STS_TAG_SOURCE, decode_source},
    {STS_TAG_STORAGE, decode_storage},
    {STS_TAG_FREED, decode_freed},
    {STS_TAG_CONTENTS, decode_contents},
    {STS_TAG_TENSOR, decode_tensor},
    {STS_TAG_STEP, decode_step},
    {STS_TAG_DROPPED, decode_dropped},
    {STS_TAG_OUTPUT, decode_output},
    {STS_TAG_ERROR, decode_error},
    {STS_TAG_ENDING, decode_ending},
    {STS_TAG_CLOCK, sts_decode_clock},
    {STS_TAG_GPU, sts_decode_gpu},
    {STS_TAG_TRACK, sts_decode_track},
    {STS_TAG_LABEL, sts_decode_label},
    {STS_TAG_EVENTS, sts_decode_events},
    {STS_TAG_MEMORY, sts_decode_memory},
    {STS_TAG_LOST, sts_decode_lost},
    {STS_TAG_REPEATS, sts_decode_repeats},
    {STS_TAG_WORK, sts_decode_work},
    {STS_TAG_SAMPLE, sts_decode_sample},
    {STS_TAG_PARTS, sts_decode_parts},
    {STS_TAG_GAP, sts_decode_gap},
    {STS_TAG_GPU_TIMER, sts_decode_gpu_timer},
    {STS_TAG_NAME, sts_decode_name},
    {STS_TAG_MODULE, sts_decode_module},
    {STS_TAG_SCOPE_BEGIN, sts_decode_scope_begin},
    {STS_TAG_SCOPE_END, sts_decode_scope_end},
    {STS_TAG_NODE, sts_decode_node},
    {STS_TAG_NODE_END, sts_decode_node_end},
    {STS_TAG_ROLE, sts_decode_role},
    {STS_TAG_REMARK, sts_decode_remark},
    {STS_TAG_EXPORT, sts_decode_export},
    {STS_TAG_COLLECTIVE, sts_decode_collective},
    {STS_TAG_RANK, sts_decode_rank},
    {STS_TAG_PEER, sts_decode_peer},
};

static void keep_record(GArray *records, const uint8_t *bytes, size_t length) {
    StsStretch *last =
        records->len > 0 ? &g_array_index(records, StsStretch, records->len - 1) : NULL;
    if (last != NULL && (const uint8_t *)last->bytes + last->length == bytes)
        last->length += length;
    else
        g_array_append_vals(records, &(StsStretch){bytes, length}, 1);
}

bool sts_decode_record(StsRecording *recording, const void *record, size_t length) {
    /* Values are read where they lie, a multiple of 8 bytes into their record. */
    size_t alignment = memcmp(record, STS_TAG_CONTENTS, 4) == 0 ? sizeof(double) : 1;
    GBytes *chunk;
    const uint8_t *bytes =
        memcpy(sts_arena_take(&recording->stream, length, alignment, &chunk), record, length);
    Cursor cursor = {recording, chunk, bytes + STS_RECORD_HEADER_BYTES, bytes + length};
    size_t known = 0;
    while (known < G_N_ELEMENTS(decoders) && memcmp(bytes, decoders[known].tag, 4) != 0)
        known++;
    if (known < G_N_ELEMENTS(decoders))
        decoders[known].decode(&cursor);
    /* Unknown tags are passed over, so this is what tells them from stray bytes. */
    for (int i = 0; i < 4; i++)
        require(&cursor, g_ascii_isupper(bytes[i]) || g_ascii_isdigit(bytes[i]));
    if (!cursor.failed)
        keep_record(recording->records, bytes, length);
    return !cursor.failed;
}
