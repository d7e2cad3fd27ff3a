#include "ui/scene/model/sts-graph-parts.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/sts-controls.h"

#define RANK_GAP 24
#define LOW_RANK_GAP 16
#define STUB 12
#define MORE_HEIGHT (STS_CONTROL_HEIGHT + STUB + 2)
#define LEAST_RANKS 4

static void show_around(StsGraphRows *self, const StsScene *scene, int current, int n_fitting) {
    const StsGraph *graph = self->graph;
    StsGraphPlan *plan = &self->plan;
    /* A button that stood for one rank would take about as much room. */
    plan->n_ranks = graph->n_ranks <= n_fitting + 1 ? graph->n_ranks : n_fitting;
    int first = scene->subject.variant > 0 ? scene->subject.variant - 1
                : current >= 0             ? graph->vertices[current].rank - plan->n_ranks / 2
                                           : graph->n_ranks;
    plan->first_rank = CLAMP(first, 0, graph->n_ranks - plan->n_ranks);
}

void sts_graph_rows_choose(StsGraphRows *self, const StsScene *scene, double height, int current,
                           int n_exported) {
    StsGraphPlan *plan = &self->plan;
    int n_ranks = self->graph->n_ranks;
    bool is_tight = n_ranks * (plan->box_height + RANK_GAP) - RANK_GAP > height;
    plan->gap = is_tight && scene->options.is_interactive ? LOW_RANK_GAP + 4 : RANK_GAP;
    for (int n_buttons = 0; n_buttons <= 2; n_buttons++) {
        int n_fitting =
            (int)((height + plan->gap - n_buttons * MORE_HEIGHT) / (plan->box_height + plan->gap));
        if (n_buttons == 0 && n_fitting < n_ranks)
            continue;
        show_around(self, scene, current,
                    scene->options.is_interactive ? MAX(n_fitting, LEAST_RANKS) : n_exported);
        if ((plan->first_rank > 0) + (plan->first_rank + plan->n_ranks < n_ranks) <= n_buttons)
            return;
    }
}

static double draw_more(const StsGraphRows *self, const StsScene *scene, const StsPen *pen,
                        double y, int button) {
    int count = 0, end = self->plan.first_rank + self->plan.n_ranks;
    for (int i = 0; i < self->graph->n_vertices; i++) {
        const int rank = self->graph->vertices[i].rank;
        count += button == STS_GRAPH_EARLIER ? rank < self->plan.first_rank : rank >= end;
    }
    if (count == 0)
        return 0;
    g_autofree char *label = g_strdup_printf(button == STS_GRAPH_EARLIER
                                                 ? ngettext("↑ %d earlier", "↑ %d earlier", count)
                                                 : ngettext("↓ %d later", "↓ %d later", count),
                                             count);
    StsRect row = sts_scene_get_row(scene, button == STS_GRAPH_LATER ? y + STUB + 2 : y, true);
    StsMark mark = sts_drawing_mark(pen->drawing);
    StsRect box =
        sts_controls_draw_button(pen, &(StsFlow){row, STS_CONTROL_HEIGHT}, label, button, false);
    sts_drawing_move(pen->drawing, mark, round((row.width - box.width) / 2), 0);
    return MORE_HEIGHT;
}

double sts_graph_rows_place(StsGraphRows *self, const StsScene *scene, const StsPen *pen,
                            double y) {
    y += draw_more(self, scene, pen, y, STS_GRAPH_EARLIER);
    self->plan.area = sts_scene_get_row(scene, y, false);
    sts_graph_layout_init(&self->layout, self->graph, &self->plan);
    y += self->plan.n_ranks * (self->plan.box_height + self->plan.gap) - self->plan.gap;
    return y + draw_more(self, scene, pen, y, STS_GRAPH_LATER);
}

/* Links leave and enter a box on the side of their other end, so that they stay apart. */
static double lean(const StsGraphPlace *place, const StsGraphPlace *other) {
    double middle = sts_rect_middle_x(place->box), reach = fmax(place->box.width / 2 - 14, 0);
    return other == NULL
               ? middle
               : middle + CLAMP((sts_rect_middle_x(other->box) - middle) * 0.3, -reach, reach);
}

void sts_graph_rows_draw_segment(const StsGraphRows *self, const StsPen *pen,
                                 const StsGraphSegment *segment, StsColour colour, bool is_lit,
                                 bool is_back) {
    const StsGraphPlace *from =
        segment->from >= 0 ? sts_graph_layout_get_place(&self->layout, segment->from) : NULL;
    const StsGraphPlace *to =
        segment->to >= 0 ? sts_graph_layout_get_place(&self->layout, segment->to) : NULL;
    const StsVertex *source = &self->graph->vertices[segment->link.from];
    StsLineFlags flags = is_lit ? STS_LINE_PLAIN : STS_LINE_THIN;
    StsPoint top = {0}, bottom = {0};
    if (from != NULL)
        top = (StsPoint){lean(from, to), sts_rect_bottom(from->box) +
                                             (!sts_graph_place_is_lane(self->graph, from) &&
                                              source->kind == STS_VERTEX_LAYER) *
                                                 3};
    bottom = to != NULL ? (StsPoint){lean(to, from), to->box.y} : (StsPoint){top.x, top.y + STUB};
    top = from != NULL ? top : (StsPoint){bottom.x, bottom.y - STUB};
    if (to != NULL && sts_graph_place_is_lane(self->graph, to))
        sts_pen_line(pen, bottom, (StsPoint){bottom.x, sts_rect_bottom(to->box)}, colour, flags);
    const StsGraphPlace *target = is_back ? from : to;
    if (target != NULL && !sts_graph_place_is_lane(self->graph, target))
        flags |= STS_LINE_ARROW;
    sts_pen_link(pen, is_back ? bottom : top, is_back ? top : bottom, colour, flags);
}

int sts_graph_rows_leap(const StsGraphRows *self, int64_t button) {
    int leap = MAX(self->plan.n_ranks - 1, 1) * (button == STS_GRAPH_EARLIER ? -1 : 1);
    return MAX(self->plan.first_rank + leap, 0) + 1;
}

void sts_graph_rows_clear(StsGraphRows *self) {
    sts_graph_layout_clear(&self->layout);
    sts_graph_free(self->graph);
}
