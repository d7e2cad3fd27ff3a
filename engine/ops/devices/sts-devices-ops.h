/* Ops that move tensors among the GPUs of one process, or among ranks. Only the shells call them.
 */
#pragma once

#include "engine/ops/sts-op.h"
#include "engine/record/sts-collectives.h"

#define STS_DEVICES_OP (STS_OP_NO_FUNCTION | STS_OP_NO_METHOD | STS_OP_NO_PALETTE)

extern const StsOpFamily sts_comm_family, sts_ranks_family;
/* Ends with NULL. */
extern const StsOpFamily *const sts_devices_families[];

/* One rank's part in a collective. */
typedef struct {
    StsCollectiveKind kind;
    StsCombiner combiner; /* an average arrives as a sum, which the op then divides */
    int group;
    int root; /* a place in the group; of a send, the other end */
    int tag;
    StsDtype dtype;
    StsDevice device;
    int64_t count; /* the elements of an input, on whichever rank has one */
    /* (nullable): contiguous and 1-d. They are one tensor, or share no memory. */
    StsTensor *input, *output;
} StsCollective;

/* The other ranks, which the program provides. */
typedef struct {
    /* Returns: whether this rank is a member of @group. */
    bool (*find_group)(int group, int *place, int *size);
    gboolean (*run)(const StsCollective *collective, GError **error);
    /* Starts to send a copy of the input. @ticket: (out): names the message from then on. */
    gboolean (*start_send)(const StsCollective *message, int *ticket, GError **error);
    /* Waits for the receive that @ticket names, and fills @output. */
    gboolean (*finish_receive)(int ticket, StsTensor *output, GError **error);
} StsRanks;

/* (nullable): whoever sets it keeps it alive. */
extern const StsRanks *sts_ranks;

/* Reads the call's `op`, and checks that elements of @dtype can be combined so. */
gboolean sts_call_get_combiner(StsCall *call, StsDtype dtype, StsCombiner *combiner);
/* Turns the sum of @count tensors into their mean, in place; integers are cut toward zero. */
void sts_call_average(StsCall *call, StsTensor *sum, int count);
/* Returns: the elements of the list @tensors end to end, as a contiguous 1-d tensor. It is a view
 * where the list is one contiguous tensor. */
StsTensor *sts_call_pack(StsCall *call, StsValue tensors);
/* The way back: fills the list @tensors from @packed. */
void sts_call_unpack(StsCall *call, StsTensor *packed, StsValue tensors);
/* Ends an op that has written to the list @tensors. */
gboolean sts_call_return_written(StsCall *call, StsValue tensors);
