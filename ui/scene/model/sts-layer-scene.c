/* The view "layer": a closed fold. A layer shows what went in, what it holds and what came out; a
 * setup or an update shows the parameters that it wrote. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "engine/explain/model/sts-model-captions.h"
#include "engine/explain/model/sts-modules.h"
#include "engine/explain/profile/sts-units.h"
#include "ui/scene/model/sts-model-parts.h"
#include "ui/scene/model/sts-model-views.h"
#include "ui/scene/sts-controls.h"
#include "ui/scene/sts-grid.h"
#include "ui/scene/sts-pages.h"

#define ROW_HEIGHT 28
#define ARROW_HEIGHT 22
#define MAX_TENSORS 3
#define MAX_HELD 6
#define MAX_WRITTEN 14
#define LEAST_GRID_WIDTH 290
#define LEAST_GRID_HEIGHT 170
#define MOST_GRID_HEIGHT 300

typedef struct {
    StsScene scene;
    StsFigure *figures[2]; /* (nullable): the first input and the first output */
    double widest_name;    /* of the tensors written, which have whole paths; else 0 */
} LayerScene;

/* A name, a shape and a note, in columns that all the rows share. */
static double draw_row(const StsScene *scene, const StsPen *pen, StsRect area, const char *name,
                       int tensor, const char *note) {
    double y = area.y + ROW_HEIGHT / 2.0;
    double name_width = round(
        CLAMP(((const LayerScene *)scene)->widest_name + 14, area.width * 0.34, area.width * 0.58));
    sts_pen_put(pen, sts_pen_text(pen, STS_MONO_BOLD(13), name, name_width - 10), area.x, y,
                STS_LEFT, pen->palette->ink);
    double end = sts_pen_put(pen, sts_pen_text(pen, STS_SANS(12), note, area.width * 0.28),
                             sts_rect_right(area), y, STS_RIGHT, pen->palette->dim)
                     .x;
    if (tensor >= 0)
        sts_draw_shape(pen, &scene->subject, tensor,
                       (StsRect){area.x + name_width, area.y + 2, end - 8 - area.x - name_width,
                                 ROW_HEIGHT - 4});
    return ROW_HEIGHT;
}

static double draw_tensor(const StsScene *scene, const StsPen *pen, StsRect area, int index) {
    const StsTensorRecord *tensor = sts_recording_get_tensor(scene->subject.recording, index);
    g_autofree char *name = sts_tensor_dup_display_name(scene->subject.recording, index);
    int64_t n_bytes = sts_recording_get_storage(scene->subject.recording, tensor->storage)->n_bytes;
    g_autofree char *note = area.width < 560 ? g_strdup(sts_bytes_text(n_bytes).text)
                                             : g_strjoin(" · ", sts_dtype_name(tensor->dtype),
                                                         sts_bytes_text(n_bytes).text, NULL);
    return draw_row(scene, pen, area, name, index, note);
}

static double draw_more(const StsPen *pen, StsRect area, int count) {
    if (count <= 0)
        return 0;
    sts_pen_put(
        pen,
        sts_pen_printf(pen, STS_SANS(12), ngettext("%lld more", "%lld more", count), STS_LL(count)),
        area.x, area.y + 10, STS_LEFT, pen->palette->dim);
    return 20;
}

static double draw_tensors(const StsScene *scene, const StsPen *pen, StsRect area,
                           const int *tensors, int count, int limit) {
    double top = area.y;
    for (int i = 0; i < MIN(count, limit); i++)
        area.y += draw_tensor(scene, pen, area, tensors[i]);
    return area.y - top + draw_more(pen, area, count - limit);
}

static double draw_arrow(const StsPen *pen, StsRect area) {
    double x = area.x + round(area.width * 0.34) + 18;
    sts_pen_line(pen, (StsPoint){x, area.y + 3}, (StsPoint){x, area.y + ARROW_HEIGHT - 3},
                 pen->palette->dim, STS_LINE_ARROW);
    return ARROW_HEIGHT;
}

/* Its own parameters, then a row for each child. */
static double draw_holdings(const StsScene *scene, const StsPen *pen, StsRect area,
                            const StsModuleRecord *module, const StsModuleTotals *totals) {
    const StsRecording *recording = scene->subject.recording;
    double top = area.y;
    int count = 0;
    for (; count < MIN(module->n_parameters, MAX_HELD); count++) {
        const StsParameterRecord *held = &module->parameters[count];
        area.y +=
            draw_row(scene, pen, area, held->name, held->tensor,
                     held->is_buffer        ? _("buffer")
                     : !held->requires_grad ? _("frozen")
                                            : sts_count_text(sts_parameter_get_numel(held)).text);
    }
    count = module->n_parameters;
    for (int i = module->index + 1; i < sts_recording_get_n_modules(recording); i++) {
        const StsModuleRecord *child = sts_recording_get_module(recording, i);
        if (child->parent != module->index || count++ >= MAX_HELD)
            continue;
        g_autofree char *summary = sts_module_dup_summary(child);
        double x = area.x + round(area.width * 0.34);
        sts_pen_put(pen, sts_pen_text(pen, STS_MONO(12), summary, area.width * 0.36), x,
                    area.y + ROW_HEIGHT / 2.0, STS_LEFT, pen->palette->dim);
        area.y +=
            draw_row(scene, pen, area, child->name, -1,
                     totals[i].n_parameters > 0 ? sts_count_text(totals[i].n_parameters).text : "");
    }
    return area.y - top + draw_more(pen, area, count - MAX_HELD);
}

static double draw_module(const StsScene *scene, const StsPen *pen, double top, int index) {
    const StsRecording *recording = scene->subject.recording;
    const StsModuleRecord *module = sts_recording_get_module(recording, index);
    g_autofree StsModuleTotals *totals = sts_modules_add_up(recording);
    g_autofree char *summary = sts_module_dup_summary(module);
    g_autofree char *name = sts_module_dup_full_name(recording, index);
    g_autofree char *head = g_markup_printf_escaped("<b>%s</b>  %s", name, summary);
    int64_t count = totals[index].n_parameters;
    g_autofree char *size =
        count == 0
            ? g_markup_escape_text(_("No parameters"), -1)
            : g_markup_printf_escaped(ngettext("%s parameter, %s", "%s parameters, %s", count),
                                      sts_count_text(count).text,
                                      sts_bytes_text(totals[index].parameter_bytes).text);
    StsMark mark = sts_drawing_mark(pen->drawing);
    StsRect area = sts_scene_get_row(scene, top + 12, true);
    area.y += sts_pen_paragraph(pen, area, STS_MONO(14), head, 2, pen->palette->ink) + 6;
    area.y += sts_pen_paragraph(pen, area, STS_SANS(12), size, 1, pen->palette->dim) + 6;
    area.y += draw_holdings(scene, pen, area, module, totals) + 6;
    StsRect panel = sts_scene_get_row(scene, top, false);
    panel.height = area.y - top;
    sts_pen_panel(pen, mark, panel);
    return panel.height;
}

static double draw_grid(const StsPen *pen, StsFigure *figure, const char *title, StsRect area) {
    StsGridPlan plan;
    sts_grid_plan_fit(&plan, pen, figure, STS_GRID_PREVIEW, 0, area.width, area.height - 24);
    sts_grid_plan_grow(&plan, pen, area.width, area.height - 24);
    g_autofree char *slice =
        plan.n_fixed > 0
            ? sts_figure_dup_index_markup(figure, pen->palette, plan.n_fixed, plan.index)
            : g_strdup("");
    g_autofree char *escaped = g_markup_escape_text(title, -1);
    g_autofree char *markup = g_strdup_printf("<b>%s</b>  <tt>%s</tt>", escaped, slice);
    sts_pen_paragraph(pen, area, STS_SANS(13), markup, 1, pen->palette->ink);
    sts_grid_draw(&plan, pen, area.x, area.y + 24);
    return plan.height + 24;
}

static double draw_grids(LayerScene *self, const StsPen *pen, const StsFold *fold, double y) {
    const StsSubject *subject = &self->scene.subject;
    StsRect area = sts_scene_get_row(&self->scene, y + 14, true);
    area.width = floor(area.width / 2) - 10;
    area.height = fmin(self->scene.options.height - area.y - STS_SCENE_MARGIN, MOST_GRID_HEIGHT);
    if (area.width < LEAST_GRID_WIDTH || area.height < LEAST_GRID_HEIGHT ||
        fold->scope->n_inputs == 0 || fold->scope->n_outputs == 0)
        return 0;
    self->figures[0] = sts_figure_new(subject, fold->scope->inputs[0], fold->first_step - 1);
    self->figures[1] = sts_figure_new(subject, fold->scope->outputs[0], subject->step);
    double height = 0;
    for (int i = 0; i < 2; i++) {
        if (self->figures[i]->numel > 0)
            height = fmax(
                height, draw_grid(pen, self->figures[i], i == 0 ? _("Input") : _("Output"), area));
        area.x += area.width + 20;
    }
    return height + 14;
}

static double draw_layer(const StsScene *scene, const StsPen *pen, const StsScopeRecord *scope,
                         double y) {
    y += draw_tensors(scene, pen, sts_scene_get_row(scene, y, true), scope->inputs, scope->n_inputs,
                      MAX_TENSORS);
    y += scope->n_inputs > 0 ? draw_arrow(pen, sts_scene_get_row(scene, y, true)) : 0;
    y += scope->module >= 0 ? draw_module(scene, pen, y, scope->module) : 0;
    y += scope->n_outputs > 0 ? draw_arrow(pen, sts_scene_get_row(scene, y, true)) : 0;
    return y + draw_tensors(scene, pen, sts_scene_get_row(scene, y, true), scope->outputs,
                            scope->n_outputs, MAX_TENSORS);
}

/* An optimizer's state is written through the inputs of its steps. */
static double count_state_bytes(const StsRecording *recording, const StsFold *fold) {
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    double n_bytes = 0;
    for (int i = fold->first_step; i < fold->end_step; i++) {
        const StsStep *step = sts_recording_get_step(recording, i);
        for (int j = 0; j < step->n_inputs; j++) {
            const StsStorageRecord *storage = sts_recording_get_storage(
                recording, sts_recording_get_tensor(recording, step->inputs[j])->storage);
            if (storage->role == STS_MEMORY_ROLE_OPTIMIZER &&
                g_hash_table_add(counted, (gpointer)storage))
                n_bytes += (double)storage->n_bytes;
        }
    }
    return n_bytes;
}

static double measure_names(const StsRecording *recording, const StsPen *pen,
                            const GArray *tensors) {
    double widest = 0;
    for (guint i = 0; i < MIN(tensors->len, MAX_WRITTEN); i++) {
        g_autofree char *name =
            sts_tensor_dup_display_name(recording, g_array_index(tensors, int, i));
        widest = fmax(widest, sts_pen_text(pen, STS_MONO_BOLD(13), name, 0).width);
    }
    return widest;
}

static double draw_written(StsScene *scene, const StsPen *pen, const StsFold *fold, double y) {
    const StsRecording *recording = scene->subject.recording;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* a storage to its row, plus 1 */
    g_autoptr(GArray) written = g_array_new(FALSE, FALSE, sizeof(int));
    bool is_clipping = fold->kind == STS_FOLD_CLIPPING;
    double listed_bytes = 0, state_bytes = count_state_bytes(recording, fold);
    for (int i = fold->first_step; i < fold->end_step; i++) {
        const StsStep *step = sts_recording_get_step(recording, i);
        for (int j = 0; j < step->n_outputs; j++) {
            const StsTensorRecord *output = sts_recording_get_tensor(recording, step->outputs[j]);
            const StsStorageRecord *storage = sts_recording_get_storage(recording, output->storage);
            gpointer key = GINT_TO_POINTER(storage->index);
            int place = GPOINTER_TO_INT(g_hash_table_lookup(places, key));
            bool is_listed = is_clipping ? step->effect == STS_EFFECT_IN_PLACE
                                         : storage->role == STS_MEMORY_ROLE_PARAMETER;
            if (place == 0 && is_listed)
                g_array_append_val(written, output->index);
            else if (is_listed && sts_tensor_find_name(recording, output->index) != NULL)
                g_array_index(written, int, place - 1) = output->index;
            if (place > 0)
                continue;
            g_hash_table_insert(places, key, GINT_TO_POINTER(MAX(written->len, 1)));
            listed_bytes += is_listed ? (double)storage->n_bytes : 0;
        }
    }
    g_autofree char *name = sts_fold_dup_name(recording, fold);
    StsBytesText listed = sts_bytes_text((int64_t)fmin(listed_bytes, 1e18));
    StsBytesText state = sts_bytes_text((int64_t)fmin(state_bytes, 1e18));
    g_autofree char *note =
        is_clipping ? g_markup_printf_escaped(_("writes %s of gradients"), listed.text)
        : state_bytes > 0
            ? g_markup_printf_escaped(_("writes %s of parameters and %s of optimizer state"),
                                      listed.text, state.text)
            : g_markup_printf_escaped(_("writes %s of parameters"), listed.text);
    y += sts_pen_heading(pen, sts_scene_get_row(scene, y, true), name, note) + 8;
    if (written->len == 0)
        return y;
    ((LayerScene *)scene)->widest_name = measure_names(recording, pen, written);
    StsMark mark = sts_drawing_mark(pen->drawing);
    StsRect panel = sts_scene_get_row(scene, y, false);
    panel.height = 12 + draw_tensors(scene, pen, sts_scene_get_row(scene, y + 6, true),
                                     (int *)written->data, (int)written->len, MAX_WRITTEN);
    sts_pen_panel(pen, mark, panel);
    return sts_rect_bottom(panel);
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    const StsFold *fold = sts_subject_get_fold(&scene->subject);
    double y = sts_draw_scene_title(scene, pen);
    y = fold->kind == STS_FOLD_LAYER ? draw_layer(scene, pen, fold->scope, y)
                                     : draw_written(scene, pen, fold, y);
    if (scene->options.is_interactive) {
        int count = sts_fold_count_steps(fold);
        g_autofree char *label =
            g_strdup_printf(ngettext("Open Its %d Step", "Open Its %d Steps", count), count);
        StsFlow flow = {sts_scene_get_row(scene, y + 10, true), STS_CONTROL_HEIGHT, 6};
        y = sts_rect_bottom(sts_controls_draw_button(pen, &flow, label, 0, false));
    }
    if (fold->kind == STS_FOLD_LAYER)
        y += draw_grids((LayerScene *)scene, pen, fold, y);
    scene->height = ceil(y) + STS_SCENE_MARGIN;
}

static StsFigure *find_figure(StsScene *scene, int tensor) {
    StsFigure **figures = ((LayerScene *)scene)->figures;
    for (int i = 0; i < 2; i++)
        if (figures[i] != NULL && figures[i]->tensor->index == tensor)
            return figures[i];
    return NULL;
}

static void clear(StsScene *scene) {
    for (int i = 0; i < 2; i++)
        g_clear_pointer(&((LayerScene *)scene)->figures[i], sts_figure_free);
}

static const char *press(StsScene *scene, StsTarget button, StsSubject *next) {
    sts_scene_toggle_fold(scene, sts_subject_get_fold(&scene->subject), next);
    return NULL;
}

static const StsSceneClass layer_scene_class = {
    sizeof(LayerScene), lay_out, sts_scene_ring_pointed, find_figure, clear, press,
};

static StsFit fit(const StsSubject *subject) {
    const StsFold *fold = sts_subject_get_fold(subject);
    return fold != NULL && fold->kind != STS_FOLD_BACKWARD ? STS_FIT_BEST : STS_FIT_NONE;
}

const StsViewKind sts_layer_view = {"layer", N_("Layer"), &layer_scene_class, fit};
