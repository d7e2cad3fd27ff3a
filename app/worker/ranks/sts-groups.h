/* The process groups of this rank, and how their members meet. All of it needs the GIL. */
#pragma once

#include "app/worker/ranks/sts-rank.h"
#include "engine/ops/devices/sts-devices-ops.h"

typedef struct {
    int id;
    int ranks[STS_MAX_RANKS];
    int size, place; /* the place is this rank's, or -1 */
    bool prefers_nccl;
    double timeout; /* in seconds */
    int64_t n_meetings;
    bool is_broken;   /* a meeting was given up, so the members are out of step */
    void *mpi, *nccl; /* (nullable): made on first use */
    int nccl_gpu;
} StsGroup;

/* Every rank must call it, with the same @ranks, in rising order. A group of more than one waits
 * for all its members, and has them load a library. Returns: (transfer none) (nullable) */
StsGroup *sts_group_open(const int *ranks, int size, bool prefers_nccl, double timeout,
                         const char *call, GError **error);
/* Returns: (transfer none) (nullable): NULL unless this rank is a member. */
StsGroup *sts_group_find(int id);

/* Waits until every member has brought a notice, and fails unless they agree. */
gboolean sts_group_meet(StsGroup *self, const StsNotice *notice, GError **error);
/* Of the last meeting of a group of more than one. */
const StsNotice *sts_group_get_notice(const StsGroup *self, int place);
/* Returns: (transfer none) (nullable): the library, if this rank has joined the others there. */
const StsMpiTable *sts_groups_get_mpi(GError **error);

/* sts-collective-run.c */

gboolean sts_collective_run(const StsCollective *collective, GError **error);
/* Returns: (transfer full) (element-type GBytes): what each member gave. */
GPtrArray *sts_group_gather_bytes(StsGroup *self, const char *call, GBytes *own, GError **error);
/* Fills @preview as StsMember describes it. Returns: false if @flat has no real values. */
bool sts_preview_read(StsTensor *flat, int n_pieces, double *preview);
/* Adds @record to the step that is under way, if that is being recorded. */
void sts_collective_write(const StsCollectiveRecord *record);

/* sts-messages.c */

gboolean sts_message_start_send(const StsCollective *message, int *ticket, GError **error);
/* @source: a place in @group, or -1 for any. */
gboolean sts_message_start_receive(StsGroup *group, const StsTensor *model, int source, int tag,
                                   int *ticket, GError **error);
gboolean sts_message_finish_receive(int ticket, StsTensor *output, GError **error);
/* Returns: whether it is done, without waiting. */
bool sts_message_test(int ticket);
/* Waits, and for a receive gives the sender's rank in @peer. */
gboolean sts_message_wait(int ticket, int *peer, GError **error);
