#include "app/worker/gpu/sts-mirror.h"
#include "app/worker/sts-arrays.h"
#include "app/worker/trace/sts-trace.h"

#include "app/worker/models/sts-graph.h"
#include "app/worker/sts-ledger.h"
#include "app/worker/trace/sts-clock.h"

#include <string.h>

#include "app/worker/sts-sampler.h"
#include "app/worker/sts-surveyor.h"
#include "engine/record/sts-parts.h"
#include "engine/tensor/sts-compound.h"

#define KIB (INT64_C(1) << 10)
#define MIB (INT64_C(1) << 20)
#define SMALL_BYTES MIB
#define FINGERPRINT_PROBES 64
#define PROBE_BYTES 32
#define LOOKING_BUDGET (512 * MIB)

/* The more has been kept, the smaller a storage must be, so that late steps still have values. */
static const struct {
    int64_t total, storage;
} budgets[] = {{8 * MIB, SMALL_BYTES}, {32 * MIB, 64 * KIB}, {64 * MIB, 4 * KIB}};

typedef struct {
    int index;
    const StsStorage *storage; /* NULL once it is freed */
    StsDtype dtype;            /* of the first tensor on it */
    int n_versions;
    uint64_t version; /* the storage's own count, when its values were last noted */
    bool has_digest, is_kept;
    uint64_t digest; /* of all its bytes at that time */
    void *writer;
    int last_tensor;            /* the latest record on it */
    const char *parameter_name; /* (nullable) */
} StorageNote;

typedef struct {
    int first;
    const char *name;
    uint64_t digest; /* of all that its record says */
} TensorNote;

static struct {
    StsWriter *writer;
    bool reads_values;
    void (*on_version)(void);
    void (*on_export)(void);
    GPtrArray *storages;
    GHashTable *live; /* StsStorage to StorageNote */
    GArray *tensors;  /* a tensor's record_tag is one more than its place here */
    GHashTable *tags; /* the same by the tensors' ids, for those that have died */
    int64_t n_kept_bytes, n_looked_bytes;
} state;

static inline uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t digest_bytes(uint64_t hash, const void *data, int64_t n_bytes) {
    const uint8_t *bytes = data;
    uint64_t lanes[4] = {hash, 1, 2, 3}, words[4];
    int64_t done = 0;
    for (; done + (int64_t)sizeof words <= n_bytes; done += sizeof words) {
        memcpy(words, bytes + done, sizeof words);
        for (int i = 0; i < 4; i++)
            lanes[i] = mix(lanes[i], words[i]);
    }
    for (; done < n_bytes; done++)
        lanes[0] = mix(lanes[0], bytes[done]);
    return mix(mix(mix(mix(0, lanes[0]), lanes[1]), lanes[2]), lanes[3]);
}

static bool is_readable(const StsStorage *storage) {
    return state.reads_values && storage->has_values;
}

static bool is_shared(const StsStorage *storage) {
    return (storage->borrowed || storage->exported) && sts_storage_is_readable(storage);
}

/* For a small storage this is the digest of it all, and @whole is then set to its bytes.
 * Returns: false if its GPU does not answer. */
static bool take_fingerprint(const StsStorage *storage, uint64_t *hash, const uint8_t **whole) {
    *whole = NULL;
    if (storage->n_bytes <= SMALL_BYTES) {
        *whole = sts_mirror_read(storage, 0, storage->n_bytes);
        *hash = *whole != NULL ? digest_bytes(0, *whole, storage->n_bytes) : 0;
        return *whole != NULL;
    }
    *hash = (uint64_t)storage->n_bytes;
    int64_t gap = (storage->n_bytes - PROBE_BYTES) / (FINGERPRINT_PROBES - 1);
    for (int i = 0; i < FINGERPRINT_PROBES; i++) {
        uint8_t probe[PROBE_BYTES];
        if (!sts_mirror_peek(storage, i * gap, PROBE_BYTES, probe))
            return false;
        *hash = digest_bytes(*hash, probe, PROBE_BYTES);
    }
    return true;
}

static bool is_within_budget(int64_t n_bytes) {
    for (size_t i = 0; i < G_N_ELEMENTS(budgets); i++)
        if (n_bytes <= budgets[i].storage && state.n_kept_bytes + n_bytes <= budgets[i].total)
            return true;
    return false;
}

/* A large storage is read whole only once outside code can write it. */
static void take_digest(StorageNote *note, uint64_t fingerprint) {
    const StsStorage *storage = note->storage;
    bool is_small = storage->n_bytes <= SMALL_BYTES;
    note->has_digest = is_small || (is_shared(storage) && state.n_looked_bytes < LOOKING_BUDGET);
    note->digest = fingerprint;
    if (!is_small && note->has_digest) {
        note->digest = digest_bytes(0, storage->data, storage->n_bytes);
        state.n_looked_bytes += storage->n_bytes;
    }
}

static void write_contents(StorageNote *note, int step) {
    const StsStorage *storage = note->storage;
    note->version = storage->version;
    note->writer = NULL;
    uint64_t fingerprint;
    const uint8_t *whole;
    if (!is_readable(storage) || !take_fingerprint(storage, &fingerprint, &whole))
        return;
    take_digest(note, fingerprint);
    bool kept = is_within_budget(storage->n_bytes);
    StsSurvey survey;
    bool is_surveyed =
        !kept && sts_surveyor_take(storage, note->dtype, whole, note->n_versions, &survey);
    sts_writer_begin(state.writer, STS_TAG_CONTENTS);
    sts_writer_put_i32(state.writer, note->index);
    sts_writer_put_i32(state.writer, step);
    sts_writer_put_i64(state.writer, (int64_t)fingerprint);
    if (is_surveyed)
        sts_surveyor_put(state.writer, &survey);
    else
        sts_writer_put_i64(state.writer, kept ? STS_CONTENTS_KEPT : 0);
    sts_writer_put_bytes(state.writer, whole, kept ? storage->n_bytes : 0);
    sts_writer_end(state.writer);
    note->is_kept = kept;
    state.n_kept_bytes += kept ? storage->n_bytes : 0;
    note->n_versions++;
    if (state.on_version != NULL)
        state.on_version();
}

/* @step: after which the storage held what it holds now, should it be new to the recording. */
static const StorageNote *note_storage(const StsTensor *tensor, int step) {
    const StsStorage *storage = tensor->storage;
    StorageNote *note = g_hash_table_lookup(state.live, storage);
    if (note != NULL)
        return note;
    note = g_new0(StorageNote, 1);
    note->index = (int)state.storages->len;
    note->storage = storage;
    note->dtype = tensor->dtype;
    g_ptr_array_add(state.storages, note);
    g_hash_table_insert(state.live, (void *)storage, note);
    sts_writer_begin(state.writer, STS_TAG_STORAGE);
    sts_writer_put_string(state.writer, sts_device_name(storage->device).text);
    sts_writer_put_string(state.writer, sts_dtype_name(tensor->dtype));
    sts_writer_put_i64(state.writer, storage->n_bytes);
    sts_writer_put_i32(state.writer, (storage->borrowed ? STS_STORAGE_BORROWED : 0) |
                                         (storage->has_values ? STS_STORAGE_HAS_VALUES : 0));
    if (storage->borrowed && state.reads_values)
        sts_writer_put_i64(state.writer, (int64_t)storage->address);
    sts_writer_end(state.writer);
    write_contents(note, step);
    return note;
}

/* A storage that grows has moved, so the recording takes it for a new one. */
static void forget_storage(const StsStorage *storage, void *user_data) {
    StorageNote *note = g_hash_table_lookup(state.live, storage);
    if (note == NULL)
        return;
    g_hash_table_remove(state.live, storage);
    note->storage = NULL;
    sts_writer_begin(state.writer, STS_TAG_FREED);
    sts_writer_put_i32(state.writer, note->index);
    sts_writer_end(state.writer);
}

static void note_export(const StsStorage *storage, void *user_data) {
    StorageNote *note = g_hash_table_lookup(state.live, storage);
    if (note == NULL || !is_readable(storage))
        return;
    if (!note->has_digest)
        take_digest(note, 0);
    state.on_export();
}

void sts_ledger_start(StsWriter *writer, bool reads_values, void (*on_version)(void),
                      void (*on_export)(void)) {
    static const StsAllocatorObserver observer = {
        .resized = forget_storage, .freed = forget_storage, .exported = note_export};
    state.writer = writer;
    state.reads_values = reads_values;
    state.on_version = on_version;
    state.on_export = on_export;
    state.storages = g_ptr_array_new();
    state.live = g_hash_table_new(NULL, NULL);
    state.tensors = g_array_new(FALSE, FALSE, sizeof(TensorNote));
    state.tags = g_hash_table_new(NULL, NULL);
    sts_allocator_set_observer(&observer);
}

static void hold_storage(gpointer storage, gpointer note, gpointer user_data) {
    sts_storage_ref(storage);
}

void sts_ledger_freeze(void) {
    sts_allocator_set_observer(NULL);
    if (state.reads_values)
        g_hash_table_foreach(state.live, hold_storage, NULL);
}

static uint64_t digest_tensor(const StsTensor *tensor, int storage) {
    int64_t fields[] = {storage, tensor->dtype, tensor->requires_grad, tensor->offset};
    uint64_t hash = digest_bytes(0, fields, sizeof fields);
    /* An op in place can give a sparse tensor new parts. */
    if (sts_tensor_get_compound(tensor) != NULL)
        hash = mix(mix(hash, sts_tensor_get_stored(tensor)->id), tensor->storage->version);
    for (int dim = 0; dim < tensor->rank; dim++)
        hash = mix(mix(hash, (uint64_t)tensor->shape[dim]), (uint64_t)tensor->strides[dim]);
    return mix(hash, (uint64_t)tensor->rank);
}

/* Returns: (nullable): valid until the next record is written. */
static const TensorNote *find_tensor(const StsTensor *tensor) {
    uint64_t tag = tensor->record_tag;
    return tag != 0 ? &g_array_index(state.tensors, TensorNote, tag - 1) : NULL;
}

/* Of a tensor whose record was just written, and whose parts' storages have theirs. */
static void write_parts(const StsCompound *compound, int number) {
    const StsEncoding *encoding = &compound->encoding;
    sts_writer_begin(state.writer, STS_TAG_PARTS);
    sts_writer_put_i32(state.writer, number);
    sts_writer_put_string(state.writer, sts_form_name(encoding->form));
    sts_writer_put_i32(state.writer, encoding->is_coalesced ? STS_PARTS_COALESCED : 0);
    sts_writer_put_i32(state.writer, sts_form_is_sparse(encoding->form) ? -1 : encoding->axis);
    sts_writer_put_f64(state.writer, encoding->scale);
    sts_writer_put_i64(state.writer, encoding->zero_point);
    sts_writer_put_i32(state.writer, sts_encoding_count_parts(encoding));
    for (int i = 0; i < sts_encoding_count_parts(encoding); i++) {
        const StsTensor *part = compound->parts[i];
        sts_writer_put_i32(state.writer, sts_ledger_find_storage(part->storage));
        sts_writer_put_string(state.writer, sts_dtype_name(part->dtype));
        sts_writer_put_i64(state.writer, part->offset);
        sts_writer_put_i32(state.writer, part->rank);
        sts_writer_put_i64s(state.writer, part->shape, part->rank);
        sts_writer_put_i64s(state.writer, part->strides, part->rank);
    }
    sts_writer_end(state.writer);
}

static int write_tensor(StsTensor *tensor, int storage, const char *name, int step) {
    int node = sts_graph_note_node(tensor->grad_fn, step);
    const TensorNote *earlier = find_tensor(tensor);
    int index = (int)state.tensors->len;
    StorageNote *home = state.storages->pdata[storage];
    home->last_tensor = index;
    if (home->parameter_name != NULL && tensor->base == NULL &&
        (earlier == NULL ? name == NULL : earlier->name == NULL))
        name = home->parameter_name;
    TensorNote note = {earlier != NULL ? earlier->first : index,
                       name == NULL && earlier != NULL ? earlier->name : name,
                       digest_tensor(tensor, storage)};
    g_array_append_val(state.tensors, note);
    tensor->record_tag = (uint64_t)index + 1;
    g_hash_table_insert(state.tags, GSIZE_TO_POINTER(tensor->id), GINT_TO_POINTER(index + 1));

    sts_writer_begin(state.writer, STS_TAG_TENSOR);
    sts_writer_put_i32(state.writer, note.first);
    sts_writer_put_i32(state.writer, storage);
    sts_writer_put_string(state.writer, note.name);
    sts_writer_put_string(state.writer, sts_dtype_name(tensor->dtype));
    sts_writer_put_i32(state.writer, tensor->requires_grad ? STS_TENSOR_REQUIRES_GRAD : 0);
    sts_writer_put_i64(state.writer, tensor->offset);
    sts_writer_put_i32(state.writer, tensor->rank);
    sts_writer_put_i64s(state.writer, tensor->shape, tensor->rank);
    sts_writer_put_i64s(state.writer, tensor->strides, tensor->rank);
    if (node >= 0)
        sts_writer_put_i32s(state.writer, (int32_t[]){node, tensor->grad_slot}, 2);
    sts_writer_end(state.writer);
    if (sts_tensor_get_compound(tensor) != NULL)
        write_parts(sts_tensor_get_compound(tensor), index);
    return index;
}

static const StorageNote *note_made_storage(const StsTensor *tensor, int step) {
    sts_ledger_note_writes(tensor->storage, step);
    guint n_known = state.storages->len;
    const StorageNote *note = note_storage(tensor, step);
    if (state.storages->len > n_known)
        sts_trace_number_storage(tensor->storage, note->index, step);
    return note;
}

static void note_parts(const StsTensor *tensor, const StorageNote *(*note)(const StsTensor *, int),
                       int step) {
    const StsCompound *compound = sts_tensor_get_compound(tensor);
    for (int i = 0; compound != NULL && i < sts_encoding_count_parts(&compound->encoding); i++)
        note(compound->parts[i], step);
}

int sts_ledger_note_input(StsTensor *tensor, int step) {
    int storage = note_storage(tensor, step - 1)->index;
    note_parts(tensor, note_storage, step - 1);
    const TensorNote *note = find_tensor(tensor);
    if (note != NULL && note->digest == digest_tensor(tensor, storage))
        return (int)tensor->record_tag - 1;
    return write_tensor(tensor, storage, NULL, step);
}

int sts_ledger_note_output(StsTensor *tensor, const char *name, int step) {
    const StorageNote *note = note_made_storage(tensor, step);
    note_parts(tensor, note_made_storage, step);
    int number = write_tensor(tensor, note->index, name, step);
    if (state.reads_values && !note->is_kept)
        sts_sampler_add(state.writer, tensor, number);
    return number;
}

int sts_ledger_find_tensor(const StsTensor *tensor) { return (int)tensor->record_tag - 1; }

int sts_ledger_find_id(uint64_t tensor_id) {
    return GPOINTER_TO_INT(g_hash_table_lookup(state.tags, GSIZE_TO_POINTER(tensor_id))) - 1;
}

int sts_ledger_find_storage(const StsStorage *storage) {
    const StorageNote *note = g_hash_table_lookup(state.live, storage);
    return note != NULL ? note->index : -1;
}

const char *sts_ledger_get_name(const StsTensor *tensor) {
    const TensorNote *note = find_tensor(tensor);
    if (note != NULL && note->name != NULL)
        return note->name;
    const StorageNote *home = g_hash_table_lookup(state.live, tensor->storage);
    return home != NULL ? home->parameter_name : NULL;
}

void sts_ledger_name_if_unnamed(const StsTensor *tensor, const char *name) {
    TensorNote *note = (TensorNote *)find_tensor(tensor);
    if (note == NULL || note->name != NULL)
        return;
    note->name = name;
    sts_writer_begin(state.writer, STS_TAG_NAME);
    sts_writer_put_i32(state.writer, sts_ledger_find_tensor(tensor));
    sts_writer_put_string(state.writer, name);
    sts_writer_end(state.writer);
}

int sts_ledger_adopt_parameter(const StsTensor *tensor, const char *name) {
    StorageNote *home = g_hash_table_lookup(state.live, tensor->storage);
    if (home == NULL)
        return -1;
    if (home->parameter_name == NULL)
        home->parameter_name = name;
    const TensorNote *note = find_tensor(tensor);
    bool is_current = note != NULL && note->digest == digest_tensor(tensor, home->index);
    return is_current ? sts_ledger_find_tensor(tensor) : home->last_tensor;
}

void sts_ledger_note_role(const StsStorage *storage, StsMemoryRole role) {
    sts_writer_begin(state.writer, STS_TAG_ROLE);
    sts_writer_put_string(state.writer, sts_memory_role_name(role));
    sts_writer_put_i32(state.writer, sts_ledger_find_storage(storage));
    sts_writer_put_i32(state.writer,
                       storage->device.type == STS_DEVICE_CUDA ? storage->device.index : -1);
    sts_writer_put_i64(state.writer, (int64_t)storage->address);
    sts_writer_put_i64(state.writer, sts_clock_now());
    sts_writer_end(state.writer);
}

void sts_ledger_note_writes(StsStorage *storage, int step) {
    StorageNote *note = g_hash_table_lookup(state.live, storage);
    if (note != NULL && (note->version != storage->version || note->writer != NULL))
        write_contents(note, step);
}

void sts_ledger_note_arrays(const StsStorage *storage) {
    const StorageNote *note = g_hash_table_lookup(state.live, storage);
    if (note != NULL && state.reads_values)
        sts_arrays_write(state.writer, storage, note->index);
}

static bool is_worth_a_look(const StsStorage *storage, StsLook look) {
    bool is_small = storage->n_bytes <= SMALL_BYTES;
    bool can_afford = state.n_looked_bytes < LOOKING_BUDGET;
    /* Lines are many, so they may use only part of the budget. */
    if (look == STS_LOOK_IN_PASSING)
        return state.n_looked_bytes + storage->n_bytes < (is_small ? LOOKING_BUDGET / 4 : 32 * MIB);
    return is_small || can_afford || look == STS_LOOK_AT_THE_END;
}

StsChange sts_ledger_find_change(const StsStorage *storage, StsLook look) {
    StorageNote *note = g_hash_table_lookup(state.live, storage);
    if (note == NULL || !is_readable(storage))
        return STS_CHANGE_NONE;
    if (note->version != storage->version)
        return STS_CHANGE_BY_OPS;
    if (!is_shared(storage) || !note->has_digest || !is_worth_a_look(storage, look))
        return STS_CHANGE_NONE;
    state.n_looked_bytes += storage->n_bytes;
    bool is_same = digest_bytes(0, storage->data, storage->n_bytes) == note->digest;
    return is_same ? STS_CHANGE_NONE : STS_CHANGE_FROM_OUTSIDE;
}

void sts_ledger_set_writer(const StsStorage *storage, void *site) {
    StorageNote *note = g_hash_table_lookup(state.live, storage);
    if (note != NULL)
        note->writer = site;
}

void *sts_ledger_get_writer(const StsStorage *storage) {
    const StorageNote *note = g_hash_table_lookup(state.live, storage);
    return note != NULL ? note->writer : NULL;
}

StsHolding sts_ledger_find_values(const StsQuestion *question, const StsStorage **storage) {
    if ((guint)question->window.storage >= state.storages->len)
        return STS_HELD_LATER;
    const StorageNote *note = state.storages->pdata[question->window.storage];
    if (note->storage == NULL)
        return STS_HELD_NO_MORE;
    if (question->version >= note->n_versions)
        return STS_HELD_LATER;
    *storage = note->storage;
    uint64_t fingerprint;
    const uint8_t *whole;
    bool is_current = question->version == note->n_versions - 1 &&
                      note->version == note->storage->version &&
                      take_fingerprint(note->storage, &fingerprint, &whole) &&
                      fingerprint == question->fingerprint;
    return is_current ? STS_HELD_NOW : STS_HELD_NO_MORE;
}
