#include "engine/record/sts-collectives.h"

#include "engine/record/profile/sts-memory.h"
#include "engine/record/sts-cursor.h"

#define MAX_PEER_RECORDS 4096

static const char *const collective_names[STS_N_COLLECTIVES] = {
    "all_reduce", "reduce",  "reduce_scatter", "broadcast", "all_gather",
    "gather",     "scatter", "all_to_all",     "barrier",   "send"};
static const char *const combiner_names[STS_N_COMBINERS] = {"sum", "avg",  "product", "min",
                                                            "max", "band", "bor",     "bxor"};

const char *sts_collective_name(StsCollectiveKind kind) { return collective_names[kind]; }

const char *sts_combiner_name(StsCombiner combiner) { return combiner_names[combiner]; }

static int find_name(const char *const *names, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (g_str_equal(names[i], name))
            return i;
    return -1;
}

bool sts_combiner_from_name(const char *name, StsCombiner *combiner) {
    int found = find_name(combiner_names, STS_N_COMBINERS, name);
    *combiner = MAX(found, 0);
    return found >= 0;
}

int sts_collective_count_pieces(StsCollectiveKind kind, int size) {
    bool is_cut = kind == STS_COLLECTIVE_ALL_REDUCE || kind == STS_COLLECTIVE_REDUCE_SCATTER ||
                  kind == STS_COLLECTIVE_SCATTER || kind == STS_COLLECTIVE_ALL_TO_ALL;
    return is_cut ? size : 1;
}

int64_t sts_piece_get_start(int64_t count, int n_pieces, int piece) {
    return count / n_pieces * piece + MIN(count % n_pieces, piece);
}

static StsDevice read_device(Cursor *self) {
    StsDevice device = STS_CPU;
    require(self, sts_device_parse(read_string(self), &device));
    return device;
}

static const double *read_preview(Cursor *self, int n_pieces) {
    int count = read_count(self, sizeof(double));
    require(self, count == 0 || count == n_pieces * STS_PREVIEW_ELEMENTS);
    if (self->failed || count == 0)
        return NULL;
    double *values = sts_recording_alloc(self->recording, (size_t)count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = read_f64(self);
    return values;
}

void sts_decode_collective(Cursor *self) {
    int step = read_in_range(self, 0, n_steps(self) + 1);
    int kind = find_name(collective_names, STS_N_COLLECTIVES, read_string(self));
    StsCollectiveRecord record = {MAX(kind, 0)};
    /* A later writer may know more of either. */
    if (!sts_combiner_from_name(read_string(self), &record.combiner) || kind < 0)
        return;
    record.library = read_string(self);
    record.dtype = read_dtype(self);
    record.count = read_size(self);
    record.own = read_in_range(self, 0, STS_MAX_GROUP_SIZE);
    record.root = read_in_range(self, 0, STS_MAX_GROUP_SIZE);
    record.n_members =
        read_in_range(self, MAX(record.own, record.root) + 1, STS_MAX_GROUP_SIZE + 1);
    require(self, record.count <= STS_MAX_MEMORY_BYTES / STS_MAX_GROUP_SIZE / STS_MAX_GROUP_SIZE);
    for (int i = 0; i < record.n_members; i++) {
        record.members[i].rank = read_in_range(self, 0, G_MAXINT);
        record.members[i].device = read_device(self);
        record.members[i].preview =
            read_preview(self, sts_collective_count_pieces(record.kind, record.n_members));
    }
    if (!self->failed)
        g_hash_table_insert(self->recording->collectives, GINT_TO_POINTER(step),
                            g_memdup2(&record, sizeof record));
}

void sts_decode_rank(Cursor *self) {
    int rank = read_in_range(self, 0, G_MAXINT - 1);
    int n_ranks = read_in_range(self, rank + 1, G_MAXINT);
    if (self->failed)
        return;
    self->recording->rank = rank;
    self->recording->n_ranks = n_ranks;
}

void sts_decode_peer(Cursor *self) {
    StsPeerRecord peer = {read_in_range(self, 0, G_MAXINT)};
    peer.device = read_device(self);
    peer.peak_allocated = read_size(self);
    peer.peak_reserved = read_size(self);
    peer.given = read_size(self);
    require(self, self->recording->peers->len < MAX_PEER_RECORDS);
    if (!self->failed)
        g_ptr_array_add(self->recording->peers, g_memdup2(&peer, sizeof peer));
}

const StsCollectiveRecord *sts_recording_get_collective(const StsRecording *self, int step) {
    return g_hash_table_lookup(self->collectives, GINT_TO_POINTER(step));
}

int sts_recording_get_rank(const StsRecording *self) { return self->rank; }

int sts_recording_get_n_ranks(const StsRecording *self) { return MAX(self->n_ranks, 1); }

int sts_recording_get_n_peers(const StsRecording *self) { return (int)self->peers->len; }

const StsPeerRecord *sts_recording_get_peer(const StsRecording *self, int index) {
    return sts_records_get(self->peers, index);
}
