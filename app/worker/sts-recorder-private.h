/* What the recorder lends to the parts that record models. */
#pragma once

#include "app/worker/sts-recorder.h"
#include "app/worker/sts-sites.h"

/* Returns: (nullable): where records go; NULL while nothing is recorded. */
StsWriter *sts_recorder_get_writer(void);
/* Sends the steps of a backward pass that are still held back. */
void sts_recorder_end_backward(void);
/* How many steps have been written. */
int sts_recorder_count_steps(void);
/* Whether every step is still being kept. */
bool sts_recorder_keeps_all(void);
/* Claims room for a small record that needs no step, such as a role. */
bool sts_recorder_claim_room(void);

/* A step that is no call of an op: a node of the graph, run by a backward pass. */
typedef struct {
    StsAutogradNode *node;
    StsTensor *const *incoming; /* one for each result of the node; items may be NULL */
    StsTensor *const *outgoing; /* (nullable): one for each edge; items may be NULL */
    StsTensor *gradient;        /* (nullable): the .grad that an AccumulateGrad leaves */
    bool has_added;             /* onto one that was there */
    bool failed;
} StsNodeRun;

/* These nest, and calls may come between them. */
void sts_recorder_begin_node(const StsNodeRun *run);
void sts_recorder_end_node(const StsNodeRun *run);
