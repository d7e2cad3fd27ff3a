/* What the pictures of autograd's graph and of an ONNX graph share. */
#pragma once

#include "ui/scene/model/sts-graph-layout.h"
#include "ui/scene/sts-scene.h"

/* Any other button of such a scene has a vertex as its value. The subject's variant is the first
 * rank shown plus 1, or 0 to follow the current vertex. */
enum { STS_GRAPH_EARLIER = -1, STS_GRAPH_LATER = -2 };

/* The ranks of a graph that a scene shows. */
typedef struct {
    StsGraph *graph; /* (owned) */
    StsGraphPlan plan;
    StsGraphLayout layout;
} StsGraphRows;

/* Fills in the gap and the ranks of the plan, which has its box height. @current: a vertex, or -1.
 * @n_exported: how many ranks a scene without buttons shows at most. */
void sts_graph_rows_choose(StsGraphRows *self, const StsScene *scene, double height, int current,
                           int n_exported);
/* Lays them out from @y on, and draws the buttons to the others. Returns: where that ends. */
double sts_graph_rows_place(StsGraphRows *self, const StsScene *scene, const StsPen *pen, double y);
/* @is_back: its arrow points up. */
void sts_graph_rows_draw_segment(const StsGraphRows *self, const StsPen *pen,
                                 const StsGraphSegment *segment, StsColour colour, bool is_lit,
                                 bool is_back);
/* Returns: the variant that STS_GRAPH_EARLIER or STS_GRAPH_LATER leads to. */
int sts_graph_rows_leap(const StsGraphRows *self, int64_t button);
void sts_graph_rows_clear(StsGraphRows *self);
