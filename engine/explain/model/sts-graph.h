/* The computation graph around a step, with the layers that an outline has closed as one vertex
 * each. Making it takes time in proportion to the recording's nodes. Borrows the outline's folds.
 */
#pragma once

#include "engine/explain/model/sts-outline.h"

typedef enum {
    STS_VERTEX_NODE,
    STS_VERTEX_LAYER,
    /* These two have no inputs. */
    STS_VERTEX_LEAF,
    STS_VERTEX_CONSTANT, /* a named input that needs no gradient */
} StsVertexKind;

typedef struct {
    StsVertexKind kind;
    int node;            /* a layer's last; -1 for a constant */
    const StsFold *fold; /* of a layer */
    int tensor;          /* the record that it stands for, or -1 */
    int step;            /* of the forward pass, after which it is there */
    int n_nodes;
    int64_t saved_bytes;     /* kept alive for the backward pass, apart from parameters */
    int first_run, last_run; /* the steps of the backward pass that run it, or -1 */
    int rank;                /* its row; every link leads to a higher one */
} StsVertex;

/* In the direction of the forward pass. */
typedef struct {
    int from, to;
} StsLink;

typedef struct {
    int n_vertices, n_links, n_ranks, n_nodes;
    StsVertex *vertices;
    StsLink *links;             /* by `to` */
    const StsScopeRecord *pass; /* (nullable): the backward pass that the step is in */
    int current;                /* the vertex that the step makes or runs, or -1 */
    int64_t saved_bytes;        /* of all, each storage counted once */
} StsGraph;

/* Whether @step makes a node or lies in a backward pass that runs one. */
bool sts_step_has_graph(const StsRecording *recording, int step);

/* No rank has more than @max_abreast vertices, which must be at least 2. */
StsGraph *sts_graph_new(const StsRecording *recording, StsOutline *outline, int step,
                        int max_abreast);
/* For a graph that has its vertices, all of rank 0, and its links. */
void sts_graph_assign_ranks(StsGraph *self, int max_abreast);
void sts_graph_free(StsGraph *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsGraph, sts_graph_free)

/* Returns: the record of the gradient that has reached @vertex by @step, or -1. For a leaf it is
 * the .grad. @run: (out): the step that has it as an input, or for a leaf as its output. */
int sts_vertex_find_gradient(const StsRecording *recording, const StsVertex *vertex, int step,
                             int *run);
