/* Places some ranks of a graph in rows. A link that passes a row takes a lane through it, which all
 * the links from one vertex share. */
#pragma once

#include "engine/explain/model/sts-graph.h"
#include "ui/scene/sts-drawing.h"

typedef struct {
    int vertex;
    int rank; /* the vertex's own for its box, and a later one for a lane */
    StsRect box;
} StsGraphPlace;

/* The part of a link between two rows that are neighbours. */
typedef struct {
    int from, to; /* places; -1 for beyond the rows that are shown */
    StsLink link; /* of the links that share it, the one whose gradient comes first */
} StsGraphSegment;

typedef struct {
    int first_rank, n_ranks;
    StsRect area; /* its height is ignored */
    double box_height, gap;
    /* The width that the box of @vertex would like. */
    double (*measure)(void *data, int vertex);
    void *data;
} StsGraphPlan;

typedef struct {
    GArray *places, *segments;
} StsGraphLayout;

void sts_graph_layout_init(StsGraphLayout *self, const StsGraph *graph, const StsGraphPlan *plan);
void sts_graph_layout_clear(StsGraphLayout *self);

static inline StsGraphPlace *sts_graph_layout_get_place(const StsGraphLayout *self, int number) {
    return &g_array_index(self->places, StsGraphPlace, number);
}

static inline bool sts_graph_place_is_lane(const StsGraph *graph, const StsGraphPlace *place) {
    return place->rank != graph->vertices[place->vertex].rank;
}
