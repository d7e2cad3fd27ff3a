#include <glib/gi18n-lib.h>
#include <math.h>

#include "engine/explain/sts-captions.h"
#include "engine/explain/sts-step-call.h"
#include "engine/record/sts-backing.h"
#include "ui/scene/sts-controls.h"
#include "ui/scene/sts-grid.h"
#include "ui/scene/sts-tensor-scene-private.h"
#include "ui/scene/sts-title.h"

#define SECTION_GAP 16
/* A grid may push the rest down by this much before it is elided: scrolling hides less. */
#define ALLOWED_GRID_HEIGHT 520
#define MIN_MAP_HEIGHT 280
#define MAX_MAP_HEIGHT 900
#define BUBBLE_ROOM 30
/* Of the height that the largest cells leave over, this much goes above the grid. */
#define MAX_AIR 10
/* In a taller window the strip would be too far from a small grid. */
#define MAX_STILL_HEIGHT 860
#define FORMULA_HEIGHT 94
#define TIGHT_GAP 8
/* About what a tight layout saves. */
#define TIGHT_SAVING 76

static bool lacks_values(StsFigure *figure) {
    StsScalar value;
    sts_figure_read_element(figure, 0, &value);
    return figure->state == STS_VALUES_SHAPES_ONLY || figure->state == STS_VALUES_NOT_KEPT;
}

static void choose_mode(StsScene *scene, StsMode wanted) {
    StsFigure *figure = scene->figure;
    scene->mode = STS_MODE_CELLS;
    scene->modes = 1u << STS_MODE_CELLS;
    if (figure->numel == 0 || figure->tensor->rank == 0)
        return;
    bool has_values = !lacks_values(figure);
    scene->modes |= 1u << STS_MODE_STORAGE | has_values << STS_MODE_VALUE |
                    (has_values && sts_shape_is_picture(figure->tensor)) << STS_MODE_PICTURE;
    if (scene->modes >> wanted & 1)
        scene->mode = wanted;
    else if (figure->numel > STS_MAX_CELLS)
        scene->mode = has_values ? STS_MODE_VALUE : STS_MODE_STORAGE;
}

/* Only kinds that keep the order of the elements let a copy be linked to its source. */
static StsFigure *find_source(const StsTensorScene *self) {
    const StsSubject *subject = &self->scene.subject;
    const StsStep *step = sts_recording_get_step(subject->recording, subject->step);
    const StsFigure *figure = self->scene.figure;
    StsFigure *input = self->before.rows.inputs[0];
    if (step->effect != STS_EFFECT_COPY || input == NULL || input->unpacked != NULL ||
        input->numel != figure->numel || figure->numel == 0)
        return NULL;
    const StsOp *op = sts_step_find_op(subject->recording, step);
    return op != NULL && (op->explain == STS_EXPLAIN_SAME || op->explain == STS_EXPLAIN_RESHAPE)
               ? input
               : NULL;
}

/* The element of the first input that is the same memory as @element, or was copied to it. */
static int64_t find_in_input(const StsTensorScene *self, int64_t element) {
    const StsFigure *input = self->before.rows.inputs[0], *figure = self->scene.figure;
    if (self->scene.source != NULL)
        return element;
    if (input == NULL || figure->numel == 0 ||
        !sts_tensors_share_slots(input->tensor, figure->tensor))
        return STS_NO_ELEMENT;
    return sts_slot_to_element(input->tensor, sts_element_to_slot(figure->tensor, element));
}

static const char *choose_hint(const StsScene *scene) {
    if (!scene->options.is_interactive)
        return NULL;
    if (scene->mode != STS_MODE_CELLS)
        return _("Ctrl+scroll zooms the map, and a drag pans it.");
    bool can_reorder = scene->figure->tensor->rank > 1 && !scene->options.is_read_only &&
                       !sts_recording_has_backing(scene->subject.recording);
    return can_reorder ? _("Drag a size to reorder the axes.") : NULL;
}

/* From step to step, a strip that is not copied is found in the same place. */
static bool holds_memory_still(const StsScene *scene) {
    return scene->options.is_interactive && scene->mode == STS_MODE_CELLS &&
           scene->source == NULL && scene->figure->numel > 0;
}

static double get_gap(const StsTensorScene *self, double usual) {
    return self->is_tight ? TIGHT_GAP : usual;
}

static double add_gap(double height, double gap) { return height > 0 ? height + gap : 0; }

static double draw_index_heading(StsScene *scene, const StsPen *pen, double y) {
    StsRect row = sts_scene_get_row(scene, y, true);
    g_autofree char *note = sts_caption_shape(scene->subject.recording, scene->subject.tensor);
    if (!scene->options.is_interactive || scene->modes == 1u << STS_MODE_CELLS)
        return sts_pen_heading(pen, row, _("What you index"), note) + 8;

    double switch_width = sts_controls_measure_modes(pen, scene->modes);
    bool is_beside = row.width - switch_width > 300;
    StsRect heading = {row.x, y + 2, row.width - (is_beside ? switch_width + 12 : 0)};
    double height = 2 + sts_pen_heading(pen, heading, _("What you index"), note);
    StsRect buttons = {is_beside ? sts_rect_right(row) - switch_width : row.x,
                       is_beside ? y : y + height + 4, is_beside ? switch_width : row.width};
    double bottom = buttons.y + sts_controls_draw_modes(pen, buttons, scene->modes, scene->mode);
    return fmax(height, bottom - y) + 8;
}

/* Says which slice is shown: with spinners, or on paper with its index. */
static double draw_slice(StsScene *scene, const StsPen *pen, double y, int n_fixed,
                         const int64_t *index) {
    StsRect row = sts_scene_get_row(scene, y, true);
    scene->n_spinners = n_fixed;
    if (n_fixed == 0)
        return 0;
    if (scene->options.is_interactive) {
        double height = sts_controls_draw_spinners(pen, row, scene->figure, n_fixed, index);
        if (height > 0)
            return height + 8;
    }
    g_autofree char *markup =
        sts_figure_dup_index_markup(scene->figure, pen->palette, n_fixed, index);
    sts_pen_put(pen, sts_pen_markup(pen, STS_MONO(13), markup, row.width, 1), row.x, y + 9,
                STS_LEFT, pen->palette->ink);
    return 22;
}

/* These draw "What you index" from @y, filling down to @bottom if they can, and return its end. */

static double draw_cells(StsTensorScene *self, const StsPen *pen, int64_t cursor, double y,
                         double bottom) {
    StsScene *scene = &self->scene;
    StsRect row = sts_scene_get_row(scene, y, true);
    StsGridPlan plan;
    sts_grid_plan_fit(&plan, pen, scene->figure, STS_GRID_FULL, cursor, row.width,
                      fmax(bottom - y - 80, ALLOWED_GRID_HEIGHT));
    /* A heat map adds nothing to a grid that shows every element. */
    if (!sts_grid_plan_is_elided(&plan) && (scene->modes >> STS_MODE_PICTURE & 1) == 0)
        scene->modes = 1u << STS_MODE_CELLS;
    y += draw_index_heading(scene, pen, y);
    y += draw_slice(scene, pen, y, plan.n_fixed, plan.index);
    sts_grid_plan_grow(&plan, pen, row.width, bottom - y);
    double spare = fmax(bottom - y - plan.height, 0);
    double air = floor(holds_memory_still(scene) ? spare / 2 : fmin(spare / 4, MAX_AIR));
    y += air;
    sts_grid_draw(&plan, pen, row.x + floor(fmax(row.width - plan.width, 0) / 2), y);
    scene->example = sts_grid_plan_pick_example(&plan);
    self->cells_bottom = y + plan.top + plan.tracks[5].extent;
    return y + plan.height +
           (scene->figure->tensor->rank == 0 ? BUBBLE_ROOM : fmin(2 * air, spare - air));
}

static double draw_map(StsTensorScene *self, const StsPen *pen, int64_t cursor, double y,
                       double bottom) {
    StsScene *scene = &self->scene;
    StsHeatMap *map = scene->map = &self->map;
    map->tiles = scene->options.tiles;
    sts_plane_init(&map->plane, scene->figure, scene->mode, cursor);
    y += draw_index_heading(scene, pen, y);
    y += draw_slice(scene, pen, y, map->plane.n_fixed, map->plane.index);
    StsRect area = sts_scene_get_row(scene, y, true);
    area.height = CLAMP(bottom - y, MIN_MAP_HEIGHT, MAX_MAP_HEIGHT);
    scene->example = sts_plane_get_element(
        &map->plane, (int64_t[]){map->plane.sizes[0] / 2, map->plane.sizes[1] / 2});
    return y + sts_heat_map_lay_out(map, pen, area);
}

static double draw_nothing(StsScene *scene, const StsPen *pen, double y) {
    y += draw_index_heading(scene, pen, y) + 8;
    sts_grid_draw_empty(pen, (scene->options.width - STS_EMPTY_GRID_WIDTH) / 2, y);
    return y + STS_EMPTY_GRID_HEIGHT + 8;
}

/* Memory and the formula, from @y. Returns their end. */
static double draw_memory(StsTensorScene *self, const StsPen *pen, double y) {
    StsScene *scene = &self->scene;
    self->memory_top = y;
    y += sts_memory_lay_out(&self->memory, pen, &scene->subject, scene->figure, scene->source,
                            sts_scene_get_row(scene, y, true));
    if (scene->figure->numel == 0)
        return y;
    StsRect row = sts_scene_get_row(scene, y + 8, false);
    bool is_low = scene->mode != STS_MODE_CELLS || scene->source != NULL || self->is_tight;
    sts_offset_formula_init(&self->formula, pen, scene->figure, row.width, is_low);
    self->formula.panel.x = row.x;
    self->formula.panel.y = row.y;
    sts_pen_panel(pen, sts_drawing_mark(pen->drawing), self->formula.panel);
    return sts_rect_bottom(self->formula.panel);
}

static double draw_head(StsTensorScene *self, const StsPen *pen) {
    StsScene *scene = &self->scene;
    const StsSubject *subject = &scene->subject;
    double y = get_gap(self, STS_SCENE_MARGIN - 2);
    y += sts_title_draw(pen, subject, sts_scene_get_row(scene, y, true)) + get_gap(self, 14);
    if (scene->figure->tensor->step == subject->step)
        y +=
            add_gap(sts_controls_draw_outputs(pen, sts_scene_get_row(scene, y, true), subject), 12);
    return y + add_gap(sts_before_draw(&self->before, pen, sts_scene_get_row(scene, y, false)),
                       get_gap(self, SECTION_GAP));
}

/* Where "What you index" should end, for memory and the formula to fit in @below. */
static double find_floor(const StsTensorScene *self, double below) {
    double height = self->scene.options.height;
    if (self->is_tight)
        return height - TIGHT_GAP - below - SECTION_GAP;
    if (holds_memory_still(&self->scene)) {
        height = fmin(height, MAX_STILL_HEIGHT);
        below += fmax(FORMULA_HEIGHT - self->formula.panel.height, 0);
    }
    return height - STS_SCENE_MARGIN - below - SECTION_GAP;
}

static void draw_all(StsTensorScene *self, const StsPen *pen, int64_t cursor) {
    StsScene *scene = &self->scene;
    double y = draw_head(self, pen);

    /* What comes last is laid out on trial, to learn how much height it leaves. */
    StsMark mark = sts_drawing_mark(pen->drawing);
    double bottom = find_floor(self, draw_memory(self, pen, 0));
    sts_drawing_rewind(pen->drawing, mark);

    if (scene->figure->numel == 0)
        y = draw_nothing(scene, pen, y);
    else if (scene->mode == STS_MODE_CELLS)
        y = draw_cells(self, pen, cursor, y, bottom);
    else
        y = draw_map(self, pen, cursor, y, bottom);
    if (holds_memory_still(scene))
        y = fmax(y, bottom);
    scene->height =
        ceil(draw_memory(self, pen, ceil(y) + SECTION_GAP - 2) + get_gap(self, STS_SCENE_MARGIN));
}

/* The formula answers the pointer, so it should not need scrolling to. */
static bool should_tighten(const StsScene *scene) {
    double excess = scene->height - scene->options.height;
    return scene->options.is_interactive && !scene->options.is_staged &&
           scene->mode == STS_MODE_CELLS && excess > STS_SCENE_MARGIN &&
           excess <= TIGHT_SAVING + STS_SCENE_MARGIN;
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    StsTensorScene *self = (StsTensorScene *)scene;
    StsFigure *figure = scene->figure =
        sts_figure_new(&scene->subject, scene->subject.tensor, scene->subject.step);
    int64_t cursor = view.cursor < figure->numel ? view.cursor : 0;
    choose_mode(scene, view.mode);
    sts_before_init(&self->before, &scene->subject, figure);
    scene->source = find_source(self);
    self->before.has_grids = scene->mode == STS_MODE_CELLS;
    self->before.hint = choose_hint(scene);
    self->before.rows.is_low = scene->mode != STS_MODE_CELLS;
    self->before.reveal = find_in_input(self, cursor);
    draw_all(self, pen, cursor);
    if (should_tighten(scene)) {
        self->is_tight = true;
        sts_drawing_rewind(pen->drawing, (StsMark){0});
        draw_all(self, pen, cursor);
    }

    /* Only now is the example known. The input must show it too, which moves nothing else. */
    int64_t origin =
        cursor == 0 && figure->numel > 0 ? find_in_input(self, scene->example) : STS_NO_ELEMENT;
    if (origin != STS_NO_ELEMENT && self->before.has_grids &&
        !sts_scene_find(
            scene,
            (StsTarget){STS_TARGET_CELL, self->before.rows.inputs[0]->tensor->index, 0, origin})) {
        self->before.reveal = origin;
        sts_drawing_rewind(pen->drawing, (StsMark){0});
        draw_all(self, pen, cursor);
    }
    scene->is_final = scene->map != NULL && figure->state != STS_VALUES_PENDING &&
                      scene->map->plane.state != STS_VALUES_PENDING;
}

static StsFigure *find_figure(StsScene *scene, int tensor) {
    return tensor == scene->subject.tensor
               ? scene->figure
               : sts_before_find_input(&((StsTensorScene *)scene)->before, tensor);
}

static void clear(StsScene *scene) {
    sts_before_clear(&((StsTensorScene *)scene)->before);
    sts_figure_free(scene->figure);
}

const StsSceneClass sts_tensor_scene_class = {
    sizeof(StsTensorScene), lay_out, sts_tensor_scene_draw_focus, find_figure, clear,
};
