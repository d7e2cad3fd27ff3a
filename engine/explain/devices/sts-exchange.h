/* A collective, taken apart into rounds in which blocks travel between its members.
 *
 * The route is the textbook's: a ring, a binomial tree or direct sends. MPI and NCCL choose their
 * own, by size and machine, and end with the same values. */
#pragma once

#include "engine/record/sts-collectives.h"

/* Read the fields freely. It borrows from its recording. */
typedef struct {
    StsCollectiveRecord record; /* members of one process have the rank -1, and no preview */
    /* Of the GPUs of one process: the tensor that each member brings; otherwise -1. */
    int inputs[STS_MAX_GROUP_SIZE];
    int n_columns; /* blocks that a member has room for */
    int n_rounds;
} StsExchange;

/* Returns: whether @step is a collective, of ranks or of the GPUs of one process. */
bool sts_exchange_init(StsExchange *self, const StsRecording *recording, int step);

/* One piece of the inputs of some members, combined. */
typedef struct {
    unsigned sources; /* a bit for each member; 0 where nothing is held */
    int piece;
} StsBlock;

typedef struct {
    StsBlock of[STS_MAX_GROUP_SIZE][STS_MAX_GROUP_SIZE]; /* by member, then column */
} StsHoldings;

typedef struct {
    int from, from_column, to, to_column;
    bool combines; /* with what is there, rather than replacing it */
} StsDelivery;

/* A stage is a number of rounds that are over. The one after the last is the result, where only
 * what the call returns is held. */
static inline int sts_exchange_get_last_stage(const StsExchange *self) {
    return self->n_rounds + 1;
}
void sts_exchange_get_holdings(const StsExchange *self, int stage, StsHoldings *holdings);
/* @round counts from 1. Returns: how many @deliveries it has; at most one for each member. */
int sts_exchange_list_deliveries(const StsExchange *self, int round,
                                 StsDelivery deliveries[STS_MAX_GROUP_SIZE]);

/* The elements of a block in @column, and where they start in a member's flattened whole. */
int64_t sts_exchange_get_length(const StsExchange *self, int column);
int64_t sts_exchange_get_start(const StsExchange *self, int column);
/* The most bytes that any member sends over all rounds. */
int64_t sts_exchange_count_most_sent(const StsExchange *self);

/* Element @position of @block at @stage, worked out from the members' previews.
 * Returns: false if one of those is missing. */
bool sts_exchange_read(const StsExchange *self, StsBlock block, int stage, int position,
                       StsScalar *value);

/* sts-exchange-words.c. All return (transfer full) plain text. */

/* "rank 1", or in one process "cuda:1". */
char *sts_exchange_dup_member_name(const StsExchange *self, int member);
/* "Before", "Round 1 of 2" or "After". */
char *sts_exchange_dup_stage_title(const StsExchange *self, int stage);
/* Whole sentences on what happens at @stage. */
char *sts_exchange_describe_stage(const StsExchange *self, int stage);
/* Returns: (nullable): whole sentences on the route and its bytes, if anything travels. */
char *sts_exchange_describe_route(const StsExchange *self);
