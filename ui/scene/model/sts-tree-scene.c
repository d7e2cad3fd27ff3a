/* The view "model": the tree of layers on the canvas. */
#include <glib/gi18n-lib.h>

#include "engine/explain/model/sts-modules.h"
#include "ui/scene/model/sts-model-parts.h"
#include "ui/scene/model/sts-model-views.h"
#include "ui/scene/model/sts-tree-drawing.h"
#include "ui/scene/sts-pages.h"

typedef struct {
    StsScene scene;
    GArray *rows;
} TreeScene;

static char *dup_totals(const StsRecording *recording) {
    g_autofree StsModuleTotals *totals = sts_modules_add_up(recording);
    g_autofree char *text =
        sts_module_totals_describe(&totals[sts_recording_get_n_modules(recording)]);
    return g_markup_escape_text(text, -1);
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    TreeScene *self = (TreeScene *)scene;
    const StsSubject *subject = &scene->subject;
    self->rows =
        sts_model_tree_new(subject->recording, subject->outline, subject->step, STS_TREE_MAX_ROWS);
    double y = sts_draw_scene_title(scene, pen);
    y += sts_tree_draw(&(StsTreeDrawing){subject, self->rows}, pen,
                       sts_scene_get_row(scene, y, false)) +
         10;
    g_autofree char *totals = dup_totals(subject->recording);
    y += sts_pen_paragraph(pen, sts_scene_get_row(scene, y, true), STS_SANS(12), totals, 3,
                           pen->palette->dim);
    scene->height = y + STS_SCENE_MARGIN;
    scene->is_final = true;
}

static void draw_focus(StsScene *scene, const StsPen *pen, const StsFocus *focus) {
    const StsRegion *region =
        focus->pointed.kind == STS_TARGET_BUTTON ? sts_scene_find(scene, focus->pointed) : NULL;
    if (region != NULL)
        sts_pen_fill(pen, region->box, 8, sts_colour_fade(pen->palette->ink, 0.07));
}

static void clear(StsScene *scene) { g_array_unref(((TreeScene *)scene)->rows); }

static const char *press(StsScene *scene, StsTarget button, StsSubject *next) {
    const StsModelRow *row = &g_array_index(((TreeScene *)scene)->rows, StsModelRow,
                                            sts_tree_button_get_row(button.value));
    if (sts_tree_button_is_arrow(button.value))
        sts_scene_toggle_fold(scene, row->fold, next);
    else
        sts_scene_go_to_step(scene, row->step, next);
    return NULL;
}

static const StsSceneClass tree_scene_class = {
    sizeof(TreeScene), lay_out, draw_focus, sts_scene_find_no_figure, clear, press,
};

static StsFit fit(const StsSubject *subject) {
    return sts_recording_has_layers(subject->recording) ? STS_FIT_OFFERED : STS_FIT_NONE;
}

const StsViewKind sts_model_view = {"model", N_("Model"), &tree_scene_class, fit,
                                    .outlasts_step = true};
