/* What the ranks of a run did together, as one of them recorded it. */
#pragma once

#include "engine/record/sts-recording.h"

#define STS_TAG_RANK "RANK"
#define STS_TAG_PEER "PEER"
#define STS_TAG_COLLECTIVE "COLL"

/* What a confined run is refused, beside the kinds in sts-format.h. */
#define STS_REFUSED_RANKS "ranks"

/* The largest group that a recording can describe. */
#define STS_MAX_GROUP_SIZE 16
/* How many leading elements of each piece of a rank's input are kept for the diagram. */
#define STS_PREVIEW_ELEMENTS 12

typedef enum {
    STS_COLLECTIVE_ALL_REDUCE,
    STS_COLLECTIVE_REDUCE,
    STS_COLLECTIVE_REDUCE_SCATTER,
    STS_COLLECTIVE_BROADCAST,
    STS_COLLECTIVE_ALL_GATHER,
    STS_COLLECTIVE_GATHER,
    STS_COLLECTIVE_SCATTER,
    STS_COLLECTIVE_ALL_TO_ALL,
    STS_COLLECTIVE_BARRIER,
    STS_COLLECTIVE_SEND, /* from the root to the only other member */
    STS_N_COLLECTIVES,
} StsCollectiveKind;

typedef enum {
    STS_COMBINER_SUM,
    STS_COMBINER_AVG,
    STS_COMBINER_PRODUCT,
    STS_COMBINER_MIN,
    STS_COMBINER_MAX,
    STS_COMBINER_BAND,
    STS_COMBINER_BOR,
    STS_COMBINER_BXOR,
    STS_N_COMBINERS,
} StsCombiner;

/* "all_reduce" and "sum"; never translated. */
const char *sts_collective_name(StsCollectiveKind kind);
const char *sts_combiner_name(StsCombiner combiner);
bool sts_combiner_from_name(const char *name, StsCombiner *combiner);

static inline bool sts_collective_reduces(StsCollectiveKind kind) {
    return kind <= STS_COLLECTIVE_REDUCE_SCATTER;
}
/* Into how many pieces each input is cut, in a group of @size. */
int sts_collective_count_pieces(StsCollectiveKind kind, int size);
/* Where piece number @piece starts among @count elements; @piece may be @n_pieces, for the end. */
int64_t sts_piece_get_start(int64_t count, int n_pieces, int piece);

typedef struct {
    int rank;
    StsDevice device;
    /* (nullable): STS_PREVIEW_ELEMENTS for each piece of its input, padded with zeros. */
    const double *preview;
} StsMember;

typedef struct {
    StsCollectiveKind kind;
    StsCombiner combiner;
    const char *library; /* "MPI" or "NCCL"; "" if nothing had to move */
    StsDtype dtype;
    int64_t count; /* the elements of a member's input */
    int own, root; /* places among the members; the root is 0 where there is none */
    int n_members;
    StsMember members[STS_MAX_GROUP_SIZE];
} StsCollectiveRecord;

/* A device of another rank, as that rank reported it at its end. In bytes. */
typedef struct {
    int rank;
    StsDevice device;
    int64_t peak_allocated, peak_reserved;
    int64_t given; /* to collectives and sends, from this device */
} StsPeerRecord;

/* Returns: (transfer none) (nullable): what @step did with other ranks. */
const StsCollectiveRecord *sts_recording_get_collective(const StsRecording *self, int step);
/* 0 and 1 unless it is of one rank among several. */
int sts_recording_get_rank(const StsRecording *self);
int sts_recording_get_n_ranks(const StsRecording *self);
int sts_recording_get_n_peers(const StsRecording *self);
const StsPeerRecord *sts_recording_get_peer(const StsRecording *self, int index);
