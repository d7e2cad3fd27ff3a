/* The view "graph": the ranks of the computation graph around the step, and a panel on the vertex
 * that is pointed at. Only the ranks that are shown are laid out. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "engine/formats/tensors/sts-tensor-recording.h"
#include "engine/record/sts-exports.h"
#include "ui/scene/model/sts-graph-parts.h"
#include "ui/scene/model/sts-graph-words.h"
#include "ui/scene/model/sts-model-parts.h"
#include "ui/scene/model/sts-model-views.h"

#define BOX_HEIGHT 40
#define BOX_PADDING 9
#define MAX_BOX_WIDTH 300
#define WIDTH_PER_BOX 185
#define EXPORTED_RANKS 48
#define LINE_HEIGHT 22
#define NARROW_PANEL 520
#define HEAD_FONT STS_MONO(13)
#define FOOT_FONT STS_SANS(11)

typedef struct {
    StsScene scene;
    StsGraphRows rows;
    StsGraphWords words;
    const StsPen *pen; /* while laying out */
    StsRect panel;
} GraphScene;

static double measure_box(void *data, int number) {
    const GraphScene *self = data;
    g_autofree char *head = sts_vertex_dup_head(&self->words, &self->rows.graph->vertices[number]);
    g_autofree char *foot = sts_vertex_dup_foot(&self->words, &self->rows.graph->vertices[number]);
    return fmin(fmax(sts_pen_markup(self->pen, HEAD_FONT, head, 0, 1).width,
                     sts_pen_markup(self->pen, FOOT_FONT, foot, 0, 1).width) +
                    2 * BOX_PADDING + 2,
                MAX_BOX_WIDTH);
}

static bool is_yet_to_come(const GraphScene *self, const StsVertex *vertex) {
    return self->rows.graph->pass == NULL && vertex->step > self->scene.subject.step;
}

static bool has_run(const GraphScene *self, int step) {
    return step >= 0 && step <= self->scene.subject.step;
}

/* A closed backward pass is shown as it ended, with no one node at work. */
static int get_current(const GraphScene *self) {
    return self->rows.graph->pass != NULL && sts_subject_get_fold(&self->scene.subject) != NULL
               ? -1
               : self->rows.graph->current;
}

static void draw_box(const GraphScene *self, const StsPen *pen, const StsGraphPlace *place) {
    const StsVertex *vertex = &self->rows.graph->vertices[place->vertex];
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

static void draw_segment(const GraphScene *self, const StsPen *pen, const StsGraphSegment *segment,
                         bool is_lit) {
    bool is_back = self->rows.graph->vertices[segment->link.from].kind != STS_VERTEX_CONSTANT &&
                   has_run(self, self->rows.graph->vertices[segment->link.to].last_run);
    StsColour colour = is_back  ? pen->palette->success
                       : is_lit ? pen->palette->ink
                                : pen->palette->dim;
    sts_graph_rows_draw_segment(&self->rows, pen, segment, colour, is_lit, is_back);
}

static double draw_heading(const GraphScene *self, const StsPen *pen, double y) {
    const StsGraph *graph = self->rows.graph;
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

static int count_panel_lines(const GraphScene *self) {
    return self->panel.width < NARROW_PANEL ? 2 : 1;
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    GraphScene *self = (GraphScene *)scene;
    const StsSubject *subject = &scene->subject;
    self->panel = sts_scene_get_row(scene, 0, false);
    self->panel.height =
        STS_N_VERTEX_LINES * (LINE_HEIGHT + 14 * (count_panel_lines(self) - 1)) + 16;
    self->rows.graph = sts_graph_new(subject->recording, subject->outline, subject->step,
                                     MAX((int)(self->panel.width / WIDTH_PER_BOX), 2));
    self->words = (StsGraphWords){subject, pen->palette, self->rows.graph};
    self->pen = pen;
    double y = sts_draw_scene_title(scene, pen) - 4;
    y += draw_heading(self, pen, y) + 10;
    self->rows.plan =
        (StsGraphPlan){.box_height = BOX_HEIGHT, .measure = measure_box, .data = self};
    sts_graph_rows_choose(&self->rows, scene,
                          scene->options.height - y - self->panel.height - STS_SCENE_MARGIN - 14,
                          get_current(self), EXPORTED_RANKS);
    self->panel.y = sts_graph_rows_place(&self->rows, scene, pen, y) + 14;
    for (guint i = 0; i < self->rows.layout.segments->len; i++)
        draw_segment(self, pen, &g_array_index(self->rows.layout.segments, StsGraphSegment, i),
                     false);
    for (int i = 0; i < (int)self->rows.layout.places->len; i++)
        if (!sts_graph_place_is_lane(self->rows.graph,
                                     sts_graph_layout_get_place(&self->rows.layout, i)))
            draw_box(self, pen, sts_graph_layout_get_place(&self->rows.layout, i));
    sts_pen_panel(pen, sts_drawing_mark(pen->drawing), self->panel);
    scene->height = sts_rect_bottom(self->panel) + STS_SCENE_MARGIN;
}

static void draw_panel(const GraphScene *self, const StsPen *pen, int number) {
    g_auto(GStrv) lines = sts_vertex_dup_lines(&self->words, &self->rows.graph->vertices[number]);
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
    for (guint i = 0; i < self->rows.layout.segments->len && region != NULL; i++) {
        const StsGraphSegment *segment =
            &g_array_index(self->rows.layout.segments, StsGraphSegment, i);
        if (segment->link.from == number || segment->link.to == number)
            draw_segment(self, pen, segment, true);
    }
    if (region != NULL)
        sts_pen_outline(pen, sts_rect_grow(region->box, 2, 2),
                        self->rows.graph->vertices[number].kind >= STS_VERTEX_LEAF ? 16 : 8,
                        pen->palette->ink, 2.5, false);
    const StsScopeRecord *pass = self->rows.graph->pass;
    for (int i = 0; number < 0 && i < self->rows.graph->n_vertices; i++)
        if (pass != NULL && pass->n_inputs > 0 &&
            self->rows.graph->vertices[i].tensor == pass->inputs[0])
            number = i;
    draw_panel(self, pen, number >= 0 ? number : self->rows.graph->n_vertices - 1);
}

static void clear(StsScene *scene) { sts_graph_rows_clear(&((GraphScene *)scene)->rows); }

static const char *press(StsScene *scene, StsTarget button, StsSubject *next) {
    const GraphScene *self = (GraphScene *)scene;
    if (button.value < 0) {
        next->variant = sts_graph_rows_leap(&self->rows, button.value);
        return NULL;
    }
    const StsVertex *vertex = &self->rows.graph->vertices[button.value];
    if (vertex->kind == STS_VERTEX_LAYER) {
        sts_scene_toggle_fold(scene, vertex->fold, next);
        next->variant = self->rows.graph->pass != NULL ? self->rows.plan.first_rank + 1 : 0;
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
    if (sts_recording_get_onnx(subject->recording) != NULL)
        return STS_FIT_BEST;
    if (sts_recording_find_export(subject->recording, subject->step) != NULL)
        return STS_FIT_OFFERED;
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
