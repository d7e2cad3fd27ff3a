/* The inside of a recording, shared with the reader that fills it. */
#pragma once

#include "engine/record/profile/sts-profile-private.h"
#include "engine/record/sts-arena.h"
#include "engine/record/sts-network.h"
#include "engine/record/sts-survey.h"

#define STS_N_RECENT_STRINGS 512

typedef struct {
    const void *bytes;
    size_t length;
} StsStretch;

typedef struct {
    StsStorageRecord record;
    StsVersion **versions; /* by step; there is room up to the next power of two */
    int n_versions;
    int last_unnamed; /* of its tensors; the rest follow through `earlier_unnamed` */
    uint64_t address; /* of borrowed memory, or 0 */
} StsStorageEntry;

typedef struct {
    StsVersion version;
    const StsSurvey *survey; /* (nullable) */
} StsVersionEntry;

typedef struct {
    StsTensorRecord record;
    int earlier_unnamed;
} StsTensorEntry;

/* The run said at `time` that the block at an address has `role`. */
typedef struct {
    int gpu;
    int64_t time;
    StsMemoryRole role;
} StsRoleMark;

typedef struct {
    GPtrArray *modules, *scopes, *nodes;
    int n_shown_nodes; /* like tensors, they wait for their step */
    int open_scope;
    GHashTable *role_marks; /* by address: a GArray of StsRoleMark, by time */
} StsNetwork;

typedef struct StsIndex StsIndex;

struct StsRecording {
    gatomicrefcount references;
    GArray *records; /* of StsStretch: the stream, in pieces that end with a record */
    StsArena stream; /* holds those */
    int64_t size;
    int level;      /* from the header */
    StsArena arena; /* holds what the lists below point to */
    GStringChunk *strings;
    StsStretch recent_strings[STS_N_RECENT_STRINGS]; /* some of those, by their hash */
    GPtrArray *sources, *steps, *tensors, *storages, *arrays, *remarks, *exports;
    /* Tensors and storages precede the step that shows them, and stay hidden until it comes. */
    int n_shown_tensors, n_shown_storages;
    int64_t n_dropped_steps;
    int n_unbroken_steps;        /* set when the first is dropped */
    GPtrArray *tracks, *labels;  /* as the records of time and memory number them */
    GHashTable *repeats;         /* by step */
    GHashTable *samples, *parts; /* by tensor */
    GHashTable *collectives;     /* by step */
    GPtrArray *peers;
    int rank, n_ranks;
    GString *output;
    size_t n_unsure_bytes; /* the start of a character whose rest has not come */
    char unsure_bytes[4];
    const StsErrorRecord *error;
    StsEnding ending;
    int64_t ending_limit;
    const char *ending_detail;
    StsProfile *profile;
    StsNetwork network;
    StsIndex *index;
    const void *backing; /* (nullable): an StsBacking */
    void *backing_data;
    GDestroyNotify free_backing;
};

StsRecording *sts_recording_new(void);
/* Returns: item @index, which must be there. */
void *sts_records_get(const GPtrArray *items, int index);
void sts_network_init(StsNetwork *self);
void sts_network_clear(StsNetwork *self);
StsIndex *sts_index_new(void);
void sts_index_free(StsIndex *self);
void sts_index_add_scope(StsIndex *self, const StsScopeRecord *scope);
void sts_index_add_node(StsIndex *self, const StsNodeRecord *node);
void sts_index_add_name(StsRecording *recording, const StsTensorRecord *tensor);
/* The only way to change the name of a tensor that has been added. @name: (nullable) */
void sts_index_rename(StsRecording *recording, StsTensorRecord *tensor, const char *name);
/* Of what is made in @phase, until the run says otherwise. */
StsMemoryRole sts_phase_get_role(StsPhase phase);
/* Zeroed memory that lasts as long as @self. Never NULL, so that an empty list has an end too. */
void *sts_recording_alloc(StsRecording *self, size_t count, size_t size);
/* Returns: (transfer none): the one copy of the @length @bytes, made valid UTF-8. */
const char *sts_recording_intern(StsRecording *self, const char *bytes, size_t length);
/* @bytes need not be valid UTF-8, nor end between characters. */
void sts_recording_append_output(StsRecording *self, const char *bytes, size_t length);
