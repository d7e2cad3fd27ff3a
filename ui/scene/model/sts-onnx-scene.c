/* The view "graph" of an ONNX model: a box for each node, with its result's shape and its weights,
 * and a panel on the node that is pointed at. A weight is a button whose dim is its input's place
 * plus 1. In a script's export, the nodes that the step became are marked. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "engine/explain/model/sts-onnx-outline.h"
#include "engine/formats/onnx/sts-onnx-text.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "ui/scene/model/sts-graph-parts.h"
#include "ui/scene/model/sts-model-parts.h"
#include "ui/scene/model/sts-model-views.h"
#include "ui/scene/model/sts-onnx-markup.h"

#define BOX_HEIGHT 44
#define BOX_PADDING 10
#define MAX_TEXT_WIDTH 300
#define WIDTH_PER_BOX 170
#define WEIGHT_INSET 5
#define WEIGHT_PADDING 7
#define MAX_WEIGHT_NAME_WIDTH 90
#define MAX_WEIGHTS_IN_BOX 4
/* A PNG can be no taller. */
#define WHOLE_RANKS 230
#define NEARBY_RANKS 9
#define LINE_HEIGHT 22
#define MAX_CALL_LINES 2
#define PANEL_HEIGHT ((MAX_CALL_LINES + 1) * LINE_HEIGHT + 12)
#define HEAD_FONT STS_MONO(13)
#define FOOT_FONT STS_SANS(12)
#define WEIGHT_FONT STS_SANS(11)

typedef struct {
    StsScene scene;
    const StsOnnxGraph *onnx;      /* NULL if that of the export cannot be read */
    const StsExportRecord *export; /* NULL for a file */
    StsOnnxGraph *exported;        /* (owned) (nullable) */
    StsGraphRows rows;
    const StsPen *pen; /* while laying out */
    StsRect panel;
} OnnxScene;

typedef struct {
    int input;
    StsText name, shape;
    double width;
    bool has_view;
} Weight;

typedef struct {
    StsText head, foot;
    double text_width;
    int n_weights;
    Weight weights[MAX_WEIGHTS_IN_BOX];
} Contents;

static const StsOnnxNode *get_node(const OnnxScene *self, int64_t vertex) {
    return self->onnx->steps->pdata[vertex];
}

static int get_step(const OnnxScene *self, int vertex) {
    return self->export != NULL ? sts_export_record_get_step(self->export, self->onnx, vertex)
                                : vertex;
}

static bool is_marked(const OnnxScene *self, int vertex) {
    const StsFold *fold = sts_subject_get_fold(&self->scene.subject);
    int step = get_step(self, vertex), last = self->scene.subject.step;
    return step <= last && step >= (fold != NULL ? fold->first_step : last) &&
           !(self->export != NULL && get_node(self, vertex)->is_end);
}

static Weight set_weight(const OnnxScene *self, const StsOnnxValue *value, int input,
                         bool is_brief) {
    const char *dot = strrchr(value->name, '.');
    const char *name = dot != NULL && g_ascii_isalpha(dot[1]) ? dot + 1 : value->name;
    g_autofree char *shape = sts_onnx_graph_dup_shape(self->onnx, value);
    Weight weight = {input, .shape = sts_pen_text(self->pen, WEIGHT_FONT, shape, MAX_TEXT_WIDTH),
                     .has_view = value->tensor >= 0};
    weight.name = sts_pen_text(self->pen, WEIGHT_FONT, name,
                               fmax(weight.shape.width, MAX_WEIGHT_NAME_WIDTH / (1.0 + is_brief)));
    weight.width = ceil(fmax(weight.name.width, weight.shape.width)) + 2 * WEIGHT_PADDING;
    return weight;
}

/* The dtype is told where it starts, or changes to other than the usual. */
static StsOnnxDetail choose_detail(const StsOnnxNode *node, const StsOnnxValue *shown) {
    bool changes =
        node->n_inputs > 0 && node->inputs[0] != NULL && node->inputs[0]->type != shown->type;
    return node->is_end || (changes && shown->type != STS_ONNX_FLOAT) ? STS_ONNX_TYPED
                                                                      : STS_ONNX_PLAIN;
}

static Contents set_contents(const OnnxScene *self, int vertex, double room, bool is_brief) {
    const StsOnnxNode *node = get_node(self, vertex);
    const StsOnnxValue *shown = sts_onnx_node_get_shown(node);
    g_autofree char *foot =
        shown != NULL
            ? sts_onnx_value_markup(self->pen->palette, self->onnx, shown,
                                    is_brief ? STS_ONNX_BRIEF : choose_detail(node, shown))
            : g_strdup("");
    g_autofree char *head = node->n_outputs > 1
                                ? g_strdup_printf("%s ×%d", node->op, node->n_outputs)
                                : g_strdup(node->is_end ? node->name : node->op);
    Contents contents = {
        sts_pen_text(self->pen, node->is_end ? STS_MONO_BOLD(13) : HEAD_FONT, head, room),
        sts_pen_markup(self->pen, FOOT_FONT, foot, room, 1)};
    contents.text_width =
        ceil(fmax(contents.head.width, contents.foot.width)) + 2 * BOX_PADDING + 2;
    for (int i = 0; i < node->n_inputs && contents.n_weights < MAX_WEIGHTS_IN_BOX; i++)
        if (node->inputs[i] != NULL && sts_onnx_value_is_weight(node->inputs[i]))
            contents.weights[contents.n_weights++] = set_weight(self, node->inputs[i], i, is_brief);
    return contents;
}

static double measure_weights(const Contents *contents) {
    double width = 0;
    for (int i = 0; i < contents->n_weights; i++)
        width += contents->weights[i].width + WEIGHT_INSET;
    return width;
}

static double measure_box(void *data, int vertex) {
    Contents contents = set_contents(data, vertex, MAX_TEXT_WIDTH, false);
    return contents.text_width + measure_weights(&contents);
}

static void draw_weight(const StsPen *pen, const Weight *weight, StsRect box, int vertex) {
    sts_pen_fill(pen, box, 4, sts_colour_fade(pen->palette->ink, 0.11));
    sts_pen_put(pen, weight->name, sts_rect_middle_x(box), box.y + 9, STS_CENTRE,
                pen->palette->ink);
    sts_pen_put(pen, weight->shape, sts_rect_middle_x(box), box.y + 24, STS_CENTRE,
                pen->palette->ink);
    if (weight->has_view)
        sts_drawing_add_region(
            pen->drawing, box,
            (StsTarget){STS_TARGET_BUTTON, .dim = weight->input + 1, .value = vertex});
}

static double get_radius(const OnnxScene *self, int64_t vertex) {
    return get_node(self, vertex)->is_end ? 16 : 6;
}

static void draw_box(const OnnxScene *self, const StsPen *pen, const StsGraphPlace *place) {
    const StsPalette *palette = pen->palette;
    const StsOnnxValue *shown = sts_onnx_node_get_shown(get_node(self, place->vertex));
    StsRect box = place->box;
    bool is_current = is_marked(self, place->vertex);
    bool is_of_sizes = shown != NULL && shown->items != NULL;
    sts_drawing_add(
        pen->drawing,
        (StsItem){STS_ITEM_BOX, box,
                  sts_colour_mix(is_of_sizes ? palette->canvas : palette->panel, palette->current,
                                 is_current * 0.17),
                  is_current ? palette->current : sts_colour_mix(palette->rule, palette->dim, 0.4),
                  is_current ? 2 : 1.25, is_of_sizes, .radius = get_radius(self, place->vertex)});
    sts_drawing_add_region(pen->drawing, box,
                           (StsTarget){STS_TARGET_BUTTON, .value = place->vertex});
    Contents contents =
        set_contents(self, place->vertex, CLAMP(box.width - 2 * BOX_PADDING, 1, MAX_TEXT_WIDTH),
                     measure_box((void *)self, place->vertex) > box.width);
    while (contents.n_weights > 0 && contents.text_width + measure_weights(&contents) > box.width)
        contents.n_weights--;
    double x = sts_rect_right(box) - measure_weights(&contents), middle = (box.x + x) / 2;
    sts_pen_put(pen, contents.head, middle, box.y + 13, STS_CENTRE, palette->ink);
    sts_pen_put(pen, contents.foot, middle, box.y + 31, STS_CENTRE, palette->dim);
    for (const Weight *weight = contents.weights; weight < contents.weights + contents.n_weights;
         x += weight++->width + WEIGHT_INSET)
        draw_weight(
            pen, weight,
            (StsRect){x, box.y + WEIGHT_INSET, weight->width, box.height - 2 * WEIGHT_INSET},
            place->vertex);
}

/* The window's header has a file's name already. */
static double draw_title(const OnnxScene *self, const StsPen *pen) {
    const StsScene *scene = &self->scene;
    if (self->export != NULL)
        return sts_draw_scene_title(scene, pen) - 4;
    StsRect row = sts_scene_get_row(scene, STS_SCENE_MARGIN - 2, true);
    if (scene->options.is_interactive)
        return row.y;
    const StsTensorFile *file = sts_recording_get_tensor_file(scene->subject.recording);
    g_autofree char *name = g_filename_display_basename(sts_tensor_file_get_path(file));
    sts_pen_put(pen, sts_pen_text(pen, STS_MONO_BOLD(20), name, row.width), row.x, row.y + 14,
                STS_LEFT, pen->palette->ink);
    sts_drawing_rank_last(pen->drawing, STS_RANK_TITLE);
    return row.y + 36;
}

static double draw_heading(const OnnxScene *self, const StsPen *pen) {
    g_autofree char *summary = self->onnx != NULL ? sts_onnx_graph_dup_summary(self->onnx)
                                                  : g_strdup(_("It cannot be read."));
    g_autofree char *note = g_markup_escape_text(summary, -1);
    StsRect row = sts_scene_get_row(&self->scene, draw_title(self, pen), true);
    return row.y + sts_pen_heading(pen, row, _("ONNX graph"), note) + 10;
}

/* Of an export, the last node that was made by then. */
static int find_current(const OnnxScene *self) {
    int current = self->export != NULL ? 0 : self->scene.subject.step;
    for (int i = 0; self->export != NULL && i < self->export->n_nodes; i++)
        if (self->export->steps[i] <= self->scene.subject.step)
            current = (int)self->onnx->inputs->len + i;
    return current;
}

static const StsGraphSegment *get_segment(const OnnxScene *self, guint number) {
    return &g_array_index(self->rows.layout.segments, StsGraphSegment, number);
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    OnnxScene *self = (OnnxScene *)scene;
    StsGraphRows *rows = &self->rows;
    int step = scene->subject.step;
    self->export = sts_recording_find_export(scene->subject.recording, step);
    self->exported = self->export != NULL ? sts_export_record_read(self->export) : NULL;
    self->onnx =
        self->export != NULL ? self->exported : sts_recording_get_onnx(scene->subject.recording);
    double y = scene->height = draw_heading(self, pen);
    if (self->onnx == NULL)
        return;
    int current = find_current(self), last = (int)self->onnx->steps->len - 1;
    self->pen = pen;
    self->panel = sts_scene_get_row(scene, 0, false);
    self->panel.height = PANEL_HEIGHT;
    rows->graph = sts_graph_new_for_onnx(self->onnx, current,
                                         MAX((int)(self->panel.width / WIDTH_PER_BOX), 2));
    rows->plan = (StsGraphPlan){.box_height = BOX_HEIGHT, .measure = measure_box, .data = self};
    sts_graph_rows_choose(rows, scene,
                          scene->options.height - y - PANEL_HEIGHT - STS_SCENE_MARGIN - 14, current,
                          step == get_step(self, last) ? WHOLE_RANKS : NEARBY_RANKS);
    self->panel.y = sts_graph_rows_place(rows, scene, pen, y) + 14;
    for (guint i = 0; i < rows->layout.segments->len; i++)
        sts_graph_rows_draw_segment(rows, pen, get_segment(self, i), pen->palette->dim, false,
                                    false);
    for (int i = 0; i < (int)rows->layout.places->len; i++)
        if (!sts_graph_place_is_lane(rows->graph, sts_graph_layout_get_place(&rows->layout, i)))
            draw_box(self, pen, sts_graph_layout_get_place(&rows->layout, i));
    sts_pen_panel(pen, sts_drawing_mark(pen->drawing), self->panel);
    scene->height = sts_rect_bottom(self->panel) + STS_SCENE_MARGIN;
}

/* @target: a box or a weight. Returns: (nullable) */
static const StsOnnxValue *get_value(const OnnxScene *self, StsTarget target) {
    const StsOnnxNode *node = get_node(self, target.value);
    return target.dim > 0 ? node->inputs[target.dim - 1] : sts_onnx_node_get_shown(node);
}

static void draw_panel(const OnnxScene *self, const StsPen *pen, StsTarget target) {
    const StsOnnxValue *value = get_value(self, target);
    StsRect area = sts_rect_grow(self->panel, -STS_PANEL_PADDING, -6);
    const StsOnnxNode *node = get_node(self, target.value);
    const char *sentence = target.dim > 0       ? _("Click to see its values.")
                           : !node->is_end      ? NULL
                           : node->n_inputs > 0 ? _("An output of the model.")
                                                : _("An input of the model.");
    g_autofree char *call =
        sentence != NULL ? g_strdup(sentence) : sts_onnx_graph_dup_call(self->onnx, node);
    g_autofree char *escaped = g_markup_escape_text(call, -1);
    sts_pen_put(pen,
                sts_pen_markup(pen, sentence != NULL ? STS_SANS(13) : STS_MONO(12), escaped,
                               area.width, MAX_CALL_LINES),
                area.x, area.y + LINE_HEIGHT * (1 + MAX_CALL_LINES / 2.0), STS_LEFT,
                pen->palette->dim);
    if (value == NULL)
        return;
    g_autofree char *name = g_markup_escape_text(value->name, -1);
    g_autofree char *what = sts_onnx_value_markup(pen->palette, self->onnx, value, STS_ONNX_TYPED);
    StsText kind = sts_pen_markup(pen, STS_SANS(13), what, area.width * 0.6, 1);
    StsRect taken = sts_pen_put(
        pen, sts_pen_markup(pen, STS_MONO_BOLD(13), name, area.width - kind.width - 12, 1), area.x,
        area.y + LINE_HEIGHT / 2.0 + 4, STS_LEFT, pen->palette->ink);
    sts_pen_put(pen, kind, sts_rect_right(taken) + 10, area.y + LINE_HEIGHT / 2.0 + 4, STS_LEFT,
                pen->palette->ink);
}

static bool is_of_node(StsScene *scene, StsTarget target) {
    return target.kind == STS_TARGET_BUTTON && target.value >= 0 &&
           sts_scene_find(scene, target) != NULL;
}

static void draw_focus(StsScene *scene, const StsPen *pen, const StsFocus *focus) {
    const OnnxScene *self = (OnnxScene *)scene;
    StsTarget target = focus->pointed;
    if (self->onnx == NULL)
        return;
    if (!is_of_node(scene, target)) {
        draw_panel(self, pen, (StsTarget){.value = self->rows.graph->current});
        return;
    }
    for (guint i = 0; i < self->rows.layout.segments->len && target.dim == 0; i++) {
        const StsGraphSegment *segment = get_segment(self, i);
        if (segment->link.from == target.value || segment->link.to == target.value)
            sts_graph_rows_draw_segment(&self->rows, pen, segment, pen->palette->ink, true, false);
    }
    sts_pen_outline(pen, sts_rect_grow(sts_scene_find(scene, target)->box, 2, 2),
                    (target.dim > 0 ? 4 : get_radius(self, target.value)) + 2, pen->palette->ink,
                    2.5, false);
    draw_panel(self, pen, target);
}

static void clear(StsScene *scene) {
    OnnxScene *self = (OnnxScene *)scene;
    if (self->onnx != NULL)
        sts_graph_rows_clear(&self->rows);
    g_clear_pointer(&self->exported, sts_onnx_graph_free);
}

static const char *press(StsScene *scene, StsTarget button, StsSubject *next) {
    const OnnxScene *self = (OnnxScene *)scene;
    if (button.value < 0) {
        next->variant = sts_graph_rows_leap(&self->rows, button.value);
        return NULL;
    }
    sts_scene_go_to_step(scene, get_step(self, (int)button.value), next);
    /* The rows stay under the pointer. */
    next->variant = button.dim == 0 ? self->rows.plan.first_rank + 1 : 0;
    if (button.dim > 0) {
        next->tensor = get_value(self, button)->tensor;
        next->view = STS_VIEW_TENSOR;
    }
    return NULL;
}

const StsSceneClass sts_onnx_scene_class = {
    sizeof(OnnxScene), lay_out, draw_focus, sts_scene_find_no_figure, clear, press,
};
