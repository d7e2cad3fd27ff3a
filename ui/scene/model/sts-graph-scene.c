/* The view "graph": the ranks of the computation graph around the step, and a panel on the vertex
 * that is pointed at. Only the ranks that are shown are laid out. The subject's variant is the
 * first of them plus 1, or 0 to follow the step. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/model/sts-graph-layout.h"
#include "ui/scene/model/sts-graph-words.h"
#include "ui/scene/model/sts-model-parts.h"
#include "ui/scene/model/sts-model-views.h"
#include "ui/scene/sts-controls.h"

#define BOX_HEIGHT 40
#define BOX_PADDING 9
#define MAX_BOX_WIDTH 300
#define WIDTH_PER_BOX 185
#define RANK_GAP 24
#define LOW_RANK_GAP 16
#define STUB 12
#define MORE_HEIGHT (STS_CONTROL_HEIGHT + STUB + 2)
#define LEAST_RANKS 4
#define EXPORTED_RANKS 48
#define LINE_HEIGHT 22
#define NARROW_PANEL 520
#define HEAD_FONT STS_MONO(13)
#define FOOT_FONT STS_SANS(11)

enum { BUTTON_EARLIER = -1, BUTTON_LATER = -2 };

typedef struct {
    StsScene scene;
    StsGraph *graph;
    StsGraphWords words;
    StsGraphPlan plan;
    StsGraphLayout layout;
    const StsPen *pen; /* while laying out */
    StsRect panel;
} GraphScene;

static double measure_box(void *data, int number) {
    const GraphScene *self = data;
    g_autofree char *head = sts_vertex_dup_head(&self->words, &self->graph->vertices[number]);
    g_autofree char *foot = sts_vertex_dup_foot(&self->words, &self->graph->vertices[number]);
    return fmin(fmax(sts_pen_markup(self->pen, HEAD_FONT, head, 0, 1).width,
                     sts_pen_markup(self->pen, FOOT_FONT, foot, 0, 1).width) +
                    2 * BOX_PADDING + 2,
                MAX_BOX_WIDTH);
}

static bool is_yet_to_come(const GraphScene *self, const StsVertex *vertex) {
    return self->graph->pass == NULL && vertex->step > self->scene.subject.step;
}

static bool has_run(const GraphScene *self, int step) {
    return step >= 0 && step <= self->scene.subject.step;
}

/* A closed backward pass is shown as it ended, with no one node at work. */
static int get_current(const GraphScene *self) {
    return self->graph->pass != NULL && sts_subject_get_fold(&self->scene.subject) != NULL
               ? -1
               : self->graph->current;
}

static void draw_box(const GraphScene *self, const StsPen *pen, const StsGraphPlace *place) {
    const StsVertex *vertex = &self->graph->vertices[place->vertex];
    const StsPalette *palette = pen->palette;
    StsRect box = place->box;
    double radius = vertex->kind >= STS_VERTEX_LEAF ? 14 : 6;
    bool is_current = place->vertex == get_current(self), is_late = is_yet_to_come(self, vertex);
    StsColour edge = is_current ? palette->current
                     : has_run(self, vertex->first_run)
                         ? palette->success
                         : sts_colour_mix(palette->rule, palette->dim, 0.4);
    /* A second sheet shows that there is more inside. */
    if (vertex->kind == STS_VERTEX_LAYER)
        sts_pen_fill(pen, (StsRect){box.x + 5, sts_rect_bottom(box) - 3, box.width - 10, 6}, 3,
                     edge);
    StsColour fill =
        vertex->kind == STS_VERTEX_CONSTANT || is_late ? palette->canvas : palette->panel;
    sts_drawing_add(pen->drawing,
                    (StsItem){STS_ITEM_BOX, box,
                              sts_colour_mix(fill, palette->current, is_current * 0.17), edge,
                              is_current ? 2 : 1.25, vertex->kind == STS_VERTEX_CONSTANT || is_late,
                              .radius = radius});
    g_autofree char *head = sts_vertex_dup_head(&self->words, vertex);
    g_autofree char *foot = sts_vertex_dup_foot(&self->words, vertex);
    double room = box.width - 2 * BOX_PADDING, x = sts_rect_middle_x(box);
    sts_pen_put(pen, sts_pen_markup(pen, HEAD_FONT, head, room, 1), x, box.y + 12, STS_CENTRE,
                is_late ? palette->dim : palette->ink);
    sts_pen_put(pen, sts_pen_markup(pen, FOOT_FONT, foot, room, 1), x, box.y + 29, STS_CENTRE,
                palette->dim);
    sts_drawing_add_region(pen->drawing, box,
                           (StsTarget){STS_TARGET_BUTTON, .value = place->vertex});
}

/* Links leave and enter a box on the side of their other end, so that they stay apart. */
static double lean(const StsGraphPlace *place, const StsGraphPlace *other) {
    double middle = sts_rect_middle_x(place->box), reach = fmax(place->box.width / 2 - 14, 0);
    return other == NULL
               ? middle
               : middle + CLAMP((sts_rect_middle_x(other->box) - middle) * 0.3, -reach, reach);
}

static void draw_segment(const GraphScene *self, const StsPen *pen, const StsGraphSegment *segment,
                         bool is_lit) {
    const StsGraphPlace *from =
        segment->from >= 0 ? sts_graph_layout_get_place(&self->layout, segment->from) : NULL;
    const StsGraphPlace *to =
        segment->to >= 0 ? sts_graph_layout_get_place(&self->layout, segment->to) : NULL;
    const StsVertex *source = &self->graph->vertices[segment->link.from];
    bool is_back = source->kind != STS_VERTEX_CONSTANT &&
                   has_run(self, self->graph->vertices[segment->link.to].last_run);
    StsColour colour = is_back  ? pen->palette->success
                       : is_lit ? pen->palette->ink
                                : pen->palette->dim;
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

static double draw_more(const GraphScene *self, const StsPen *pen, double y, int button) {
    int count = 0, end = self->plan.first_rank + self->plan.n_ranks;
    for (const StsVertex *vertex = self->graph->vertices;
         vertex < self->graph->vertices + self->graph->n_vertices; vertex++)
        count +=
            button == BUTTON_EARLIER ? vertex->rank < self->plan.first_rank : vertex->rank >= end;
    if (count == 0)
        return 0;
    g_autofree char *label =
        g_strdup_printf(button == BUTTON_EARLIER ? ngettext("↑ %d earlier", "↑ %d earlier", count)
                                                 : ngettext("↓ %d later", "↓ %d later", count),
                        count);
    StsRect row = sts_scene_get_row(&self->scene, button == BUTTON_LATER ? y + STUB + 2 : y, true);
    StsMark mark = sts_drawing_mark(pen->drawing);
    StsRect box =
        sts_controls_draw_button(pen, &(StsFlow){row, STS_CONTROL_HEIGHT}, label, button, false);
    sts_drawing_move(pen->drawing, mark, round((row.width - box.width) / 2), 0);
    return MORE_HEIGHT;
}

static double draw_heading(const GraphScene *self, const StsPen *pen, double y) {
    const StsGraph *graph = self->graph;
    g_autofree char *note =
        graph->pass != NULL
            ? g_markup_escape_text(_("∂ is the gradient of the result with respect to a tensor"),
                                   -1)
            : g_markup_printf_escaped(
                  ngettext("%d node, which keeps %s alive for the backward pass",
                           "%d nodes, which keep %s alive for the backward pass", graph->n_nodes),
                  graph->n_nodes, sts_bytes_text(graph->saved_bytes).text);
    return sts_pen_heading(pen, sts_scene_get_row(&self->scene, y, true), _("Computation graph"),
                           note);
}

static void choose_ranks(GraphScene *self, double height) {
    const StsGraph *graph = self->graph;
    StsGraphPlan *plan = &self->plan;
    bool is_tight = graph->n_ranks * (BOX_HEIGHT + RANK_GAP) - RANK_GAP > height;
    plan->gap = is_tight && self->scene.options.is_interactive ? LOW_RANK_GAP + 4 : RANK_GAP;
    int n_fitting = (int)((height + plan->gap) / (BOX_HEIGHT + plan->gap));
    int current = get_current(self), variant = self->scene.subject.variant;
    int n_buttons = current < 0 && variant == 0 ? 1 : 2;
    if (n_fitting < graph->n_ranks)
        n_fitting =
            (int)((height + plan->gap - n_buttons * MORE_HEIGHT) / (BOX_HEIGHT + plan->gap));
    n_fitting = self->scene.options.is_interactive ? MAX(n_fitting, LEAST_RANKS) : EXPORTED_RANKS;
    /* A button that stood for one rank would take about as much room. */
    plan->n_ranks = graph->n_ranks <= n_fitting + 1 ? graph->n_ranks : n_fitting;
    int first = variant > 0    ? variant - 1
                : current >= 0 ? graph->vertices[current].rank - plan->n_ranks / 2
                               : graph->n_ranks;
    plan->first_rank = CLAMP(first, 0, graph->n_ranks - plan->n_ranks);
}

static int count_panel_lines(const GraphScene *self) {
    return self->panel.width < NARROW_PANEL ? 2 : 1;
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    GraphScene *self = (GraphScene *)scene;
    const StsSubject *subject = &scene->subject;
    self->panel = sts_scene_get_row(scene, 0, false);
    self->panel.height =
        STS_N_VERTEX_LINES * (LINE_HEIGHT + 14 * (count_panel_lines(self) - 1)) + 16;
    self->graph = sts_graph_new(subject->recording, subject->outline, subject->step,
                                MAX((int)(self->panel.width / WIDTH_PER_BOX), 2));
    self->words = (StsGraphWords){subject, pen->palette, self->graph};
    self->pen = pen;
    double y = sts_draw_scene_title(scene, pen) - 4;
    y += draw_heading(self, pen, y) + 10;
    self->plan = (StsGraphPlan){.box_height = BOX_HEIGHT, .measure = measure_box, .data = self};
    choose_ranks(self, scene->options.height - y - self->panel.height - STS_SCENE_MARGIN - 14);
    y += draw_more(self, pen, y, BUTTON_EARLIER);
    self->plan.area = sts_scene_get_row(scene, y, false);
    sts_graph_layout_init(&self->layout, self->graph, &self->plan);
    for (guint i = 0; i < self->layout.segments->len; i++)
        draw_segment(self, pen, &g_array_index(self->layout.segments, StsGraphSegment, i), false);
    for (int i = 0; i < (int)self->layout.places->len; i++)
        if (!sts_graph_place_is_lane(self->graph, sts_graph_layout_get_place(&self->layout, i)))
            draw_box(self, pen, sts_graph_layout_get_place(&self->layout, i));
    y += self->plan.n_ranks * (BOX_HEIGHT + self->plan.gap) - self->plan.gap;
    y += draw_more(self, pen, y, BUTTON_LATER);
    self->panel.y = y + 14;
    sts_pen_panel(pen, sts_drawing_mark(pen->drawing), self->panel);
    scene->height = sts_rect_bottom(self->panel) + STS_SCENE_MARGIN;
}

static void draw_panel(const GraphScene *self, const StsPen *pen, int number) {
    g_auto(GStrv) lines = sts_vertex_dup_lines(&self->words, &self->graph->vertices[number]);
    StsRect area = sts_rect_grow(self->panel, -STS_PANEL_PADDING, -8);
    double pitch = area.height / STS_N_VERTEX_LINES;
    for (int i = 0; i < STS_N_VERTEX_LINES; i++)
        sts_pen_put(pen,
                    sts_pen_markup(pen, i == 0 ? STS_MONO(13) : STS_SANS(13), lines[i], area.width,
                                   count_panel_lines(self)),
                    area.x, area.y + (i + 0.5) * pitch, STS_LEFT,
                    i == 1 ? pen->palette->dim : pen->palette->ink);
}

static void draw_focus(StsScene *scene, const StsPen *pen, const StsFocus *focus) {
    const GraphScene *self = (GraphScene *)scene;
    const StsRegion *region = focus->pointed.kind == STS_TARGET_BUTTON && focus->pointed.value >= 0
                                  ? sts_scene_find(scene, focus->pointed)
                                  : NULL;
    int number = region != NULL ? (int)focus->pointed.value : get_current(self);
    for (guint i = 0; i < self->layout.segments->len && region != NULL; i++) {
        const StsGraphSegment *segment = &g_array_index(self->layout.segments, StsGraphSegment, i);
        if (segment->link.from == number || segment->link.to == number)
            draw_segment(self, pen, segment, true);
    }
    if (region != NULL)
        sts_pen_outline(pen, sts_rect_grow(region->box, 2, 2),
                        self->graph->vertices[number].kind >= STS_VERTEX_LEAF ? 16 : 8,
                        pen->palette->ink, 2.5, false);
    const StsScopeRecord *pass = self->graph->pass;
    for (int i = 0; number < 0 && i < self->graph->n_vertices; i++)
        if (pass != NULL && pass->n_inputs > 0 &&
            self->graph->vertices[i].tensor == pass->inputs[0])
            number = i;
    draw_panel(self, pen, number >= 0 ? number : self->graph->n_vertices - 1);
}

static void clear(StsScene *scene) {
    sts_graph_layout_clear(&((GraphScene *)scene)->layout);
    sts_graph_free(((GraphScene *)scene)->graph);
}

static const char *press(StsScene *scene, StsTarget button, StsSubject *next) {
    const GraphScene *self = (GraphScene *)scene;
    if (button.value < 0) {
        int leap = MAX(self->plan.n_ranks - 1, 1) * (button.value == BUTTON_EARLIER ? -1 : 1);
        next->variant = MAX(self->plan.first_rank + leap, 0) + 1;
        return NULL;
    }
    const StsVertex *vertex = &self->graph->vertices[button.value];
    if (vertex->kind == STS_VERTEX_LAYER) {
        sts_scene_toggle_fold(scene, vertex->fold, next);
        next->variant = self->graph->pass != NULL ? self->plan.first_rank + 1 : 0;
    } else if (vertex->first_run >= 0 || vertex->step >= 0) {
        sts_scene_go_to_step(scene, vertex->first_run >= 0 ? vertex->first_run : vertex->step,
                             next);
    } else {
        sts_scene_go_to_step(scene, sts_recording_get_tensor(next->recording, vertex->tensor)->step,
                             next);
    }
    return NULL;
}

static const StsSceneClass graph_scene_class = {
    sizeof(GraphScene), lay_out, draw_focus, sts_scene_find_no_figure, clear, press,
};

static StsFit fit(const StsSubject *subject) {
    if (!sts_step_has_graph(subject->recording, subject->step))
        return STS_FIT_NONE;
    const StsFold *fold = sts_subject_get_fold(subject);
    bool is_backward = fold != NULL
                           ? fold->kind == STS_FOLD_BACKWARD
                           : sts_recording_get_step(subject->recording, subject->step)->node >= 0;
    return is_backward ? STS_FIT_BEST : STS_FIT_OFFERED;
}

const StsViewKind sts_graph_view = {"graph", N_("Graph"), &graph_scene_class, fit,
                                    .outlasts_step = true};
