/* Memory that the ranks and their supervisor share: who is alive, and who waits for what. Tensors
 * travel through MPI or NCCL, which wait for ever for a rank that never comes; so a rank first
 * meets the others here, where that can be seen. */
#pragma once

#include <stdatomic.h>

#include "app/core/sts-run-options.h"
#include "engine/ops/devices/sts-transport.h"

#define STS_MAX_GROUPS 1024
/* The CPU, then the GPUs. */
#define STS_BOARD_DEVICES (1 + STS_MAX_SIMULATED_GPUS)
G_STATIC_ASSERT(STS_MAX_RANKS <= STS_MAX_GROUP_SIZE);

/* What a rank is about to do with its group. */
typedef struct {
    /* All members must agree on these. */
    char call[32];
    StsDtype dtype;
    StsCombiner combiner;
    int root;
    int64_t count; /* -1 if it has no tensor */
    bool uses_nccl;

    int line;
    StsDevice device;
    int64_t remark; /* the length of its pickle, or a bit for each member of a new group */
    StsNcclId nccl_id;
    bool has_preview;
    double preview[STS_MAX_RANKS * STS_PREVIEW_ELEMENTS];
} StsNotice;

/* No member gets two meetings ahead of another, so two notices are enough. */
typedef struct {
    _Atomic int64_t n_posted;
    StsNotice notices[2];
} StsSeat;

typedef struct {
    _Atomic bool is_gone;     /* it will take part in nothing more */
    _Atomic bool has_joined;  /* MPI */
    _Atomic int64_t stuck_at; /* the epoch at which it last found that it must wait, or 0 */
    char activity[96];        /* what it waits in */
    bool has_raised;          /* its failure is an exception */
    char failure[1024];       /* how it failed, or "" */
    int status;               /* as a shell gives it; -1 until it has been seen out */
    /* Of messages, by the other rank. */
    _Atomic int64_t n_sent[STS_MAX_RANKS], n_received[STS_MAX_RANKS];
    _Atomic int n_open_receives;
    struct {
        bool is_used;
        int64_t peak_allocated, peak_reserved, given;
    } devices[STS_BOARD_DEVICES];
} StsRankState;

typedef struct {
    int n_ranks;
    bool wants_previews;
    char host_failure[256];   /* why the ranks cannot use MPI, or "" */
    _Atomic int64_t epoch;    /* from 1; counts whatever may end a wait */
    _Atomic int first_failed; /* or -1 */
    _Atomic int n_running;    /* processes that the supervisor has not seen out */
    StsRankState ranks[STS_MAX_RANKS];
    StsSeat seats[STS_MAX_GROUPS][STS_MAX_RANKS];
} StsBoard;

/* Returns: the descriptor of a new board, or -1 with errno. */
int sts_board_create(int n_ranks);
/* Returns: (nullable): NULL with errno. */
StsBoard *sts_board_map(int fd);
void sts_board_unmap(StsBoard *self);

/* Only the first @failure of a rank is kept. */
void sts_board_note_failure(StsBoard *self, int rank, const char *failure);
void sts_board_note_gone(StsBoard *self, int rank);

typedef enum { STS_WAIT_OVER, STS_WAIT_BUSY, STS_WAIT_STUCK } StsWaitState;

typedef struct {
    const char *call; /* for messages: "all_reduce" */
    int line;
    double timeout; /* in seconds */
    /* @awaited: (out): if stuck, a bit for each rank that has yet to act. */
    StsWaitState (*poll)(void *data, unsigned *awaited);
    void *data;
    bool needs_only_one; /* of the awaited */
} StsWait;

/* Fails as soon as the wait can never end: a rank has gone, or all wait for each other. */
gboolean sts_board_wait(StsBoard *self, int rank, const StsWait *wait, GError **error);
