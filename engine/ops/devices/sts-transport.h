/* Between the program and the modules that wrap MPI and NCCL. All come from one build, and a module
 * exports one table. A function that returns a string returns NULL, or the library's own words for
 * what went wrong, which last until the next call. */
#pragma once

#include "engine/record/sts-collectives.h"

/* A collective as a library takes it. */
typedef struct {
    StsCollectiveKind kind;
    StsCombiner combiner; /* never an average */
    StsDtype dtype;       /* to combine: int32, int64 or a float, and for MPI no half */
    int64_t n_bytes;      /* of a tensor; where there is a part for each rank, of one part */
    int root, place, size;
    const void *input; /* (nullable): may be `output` */
    void *output;      /* (nullable) */
    int gpu;
    void *stream; /* a cudaStream_t */
} StsParcel;

#define STS_MPI_TABLE "sts_mpi_table"

typedef struct {
    const char *version;
    /* The library's name and version. */
    const char *(*describe)(void);
    /* For the supervisor: lets @n_ranks processes find each other, with their files in @folder. */
    const char *(*open_host)(int n_ranks, const char *folder);
    /* Adds what @rank needs to @environment, as g_environ_setenv() does. */
    const char *(*prepare_rank)(int rank, char ***environment);

    /* These two wait for every rank, and for every member. @id tells groups apart. */
    const char *(*join)(void);
    const char *(*open_group)(const int *ranks, int size, int id, void **group);
    const char *(*run)(void *group, const StsParcel *parcel);
    /* Starts a send, or else a receive, for which a @peer of -1 is any. */
    const char *(*start_message)(void *group, bool is_send, void *bytes, int64_t n_bytes, int peer,
                                 int tag, void **request);
    /* @peer and @n_bytes: (out): set once a receive @is_done. */
    const char *(*test_message)(void **request, bool *is_done, int *peer, int64_t *n_bytes);
    /* Moves on the messages that are under way. */
    void (*progress)(void);
} StsMpiTable;

#define STS_NCCL_TABLE "sts_nccl_table"

typedef struct {
    char bytes[128];
} StsNcclId;

typedef struct {
    const char *version;
    const char *(*describe)(void);
    const char *(*make_id)(StsNcclId *id);
    /* Waits for every member. */
    const char *(*open_group)(const StsNcclId *id, int place, int size, int gpu, void **group);
    /* Only queues the work, on the parcel's stream. */
    const char *(*run)(void *group, const StsParcel *parcel);
} StsNcclTable;
