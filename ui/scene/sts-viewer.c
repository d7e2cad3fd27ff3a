#include <glib/gi18n-lib.h>

#include "ui/scene/sts-chip-rows.h"
#include "ui/scene/sts-viewer-private.h"

StsViewer *sts_viewer_new(const StsViewerHandlers *handlers, void *user_data) {
    StsViewer *self = g_new(StsViewer, 1);
    *self = (StsViewer){handlers, user_data, .can_edit = true};
    self->options = (StsSceneOptions){STS_SCENE_MIN_WIDTH,      0,
                                      sts_palette_get(false),   true,
                                      sts_typesetter_new(NULL), sts_tiles_new()};
    return self;
}

void sts_viewer_free(StsViewer *self) {
    g_clear_pointer(&self->scene, sts_scene_free);
    sts_subject_clear(&self->subject);
    sts_typesetter_unref(self->options.typesetter);
    sts_tiles_unref(self->options.tiles);
    g_free(self->family);
    g_free(self);
}

void sts_viewer_invalidate(StsViewer *self, StsLayer layer) {
    self->stale |= layer == STS_LAYER_STILL ? (1u << STS_N_LAYERS) - 1 : 1u << layer;
}

static bool have_one_shape(const StsSubject *a, const StsSubject *b) {
    if (a->recording == NULL || b->recording == NULL || a->tensor < 0 || b->tensor < 0)
        return false;
    const StsTensorRecord *one = sts_recording_get_tensor(a->recording, a->tensor);
    const StsTensorRecord *other = sts_recording_get_tensor(b->recording, b->tensor);
    return sts_records_share_shape(one, other);
}

void sts_viewer_set_subject(StsViewer *self, const StsSubject *subject) {
    g_auto(StsSubject) old = self->subject;
    self->subject = (StsSubject){0};
    StsSubject given = subject != NULL ? *subject : (StsSubject){0};
    bool has_other_folds =
        subject != &self->subject && given.outline != NULL && given.outline != old.outline;
    /* @subject may be the one that was just cleared. */
    if (subject == &self->subject)
        given = old;
    if (given.recording != NULL && given.step >= 0 &&
        given.step < sts_recording_get_n_steps(given.recording)) {
        given = sts_subject_resolve(&given);
        sts_subject_copy(&self->subject, &given);
    }
    if (old.recording != self->subject.recording) {
        sts_tiles_unref(self->options.tiles);
        self->options.tiles = sts_tiles_new();
    }
    if (!have_one_shape(&old, &self->subject)) {
        /* A chip that was moved with the keys stays under them, to be moved again. */
        self->focus = (StsFocus){.is_on_chip = self->focus.is_on_chip, .chip = self->focus.chip};
        self->mode = STS_MODE_AUTOMATIC;
        self->camera = (StsCamera){0};
        self->is_pressed = false;
    }
    if (old.recording != self->subject.recording || old.step != self->subject.step ||
        old.tensor != self->subject.tensor || old.view != self->subject.view || has_other_folds ||
        old.variant != self->subject.variant || old.compared != self->subject.compared) {
        self->focus.pointed = (StsTarget){0};
        self->focus.has_anchor = self->focus.is_dragging = self->is_pressed = false;
    }
    sts_viewer_invalidate(self, STS_LAYER_STILL);
}

const StsSubject *sts_viewer_get_subject(StsViewer *self) {
    return self->subject.recording != NULL ? &self->subject : NULL;
}

void sts_viewer_set_size(StsViewer *self, double width, double height) {
    if (width != self->options.width || height != self->options.height)
        sts_viewer_invalidate(self, STS_LAYER_STILL);
    self->options.width = width;
    self->options.height = height;
}

void sts_viewer_set_style(StsViewer *self, const StsPalette *palette, const char *family) {
    self->options.palette = palette;
    if (g_strcmp0(family, self->family) != 0) {
        g_free(self->family);
        self->family = g_strdup(family);
        sts_typesetter_unref(self->options.typesetter);
        self->options.typesetter = sts_typesetter_new(family);
    }
    sts_viewer_invalidate(self, STS_LAYER_STILL);
}

void sts_viewer_set_can_edit(StsViewer *self, bool can_edit) {
    if (can_edit != self->can_edit)
        sts_viewer_invalidate(self, STS_LAYER_STILL);
    self->can_edit = can_edit;
    self->options.is_read_only = !can_edit;
    if (!can_edit && self->focus.is_dragging)
        sts_viewer_cancel(self);
}

void sts_viewer_put_on_stage(StsViewer *self) {
    self->options.is_staged = true;
    sts_viewer_set_can_edit(self, false);
}

void sts_viewer_set_hides_result(StsViewer *self, bool hides_result) {
    if (hides_result == self->options.hides_result)
        return;
    self->options.hides_result = hides_result;
    self->focus.pointed = (StsTarget){0};
    sts_viewer_cancel(self);
    sts_viewer_invalidate(self, STS_LAYER_STILL);
}

void sts_viewer_values_changed(StsViewer *self) {
    /* Tiles and the strip are asked for again by their own layers, which is far cheaper. */
    bool is_final = self->scene != NULL && self->scene->is_final;
    sts_viewer_invalidate(self, is_final ? STS_LAYER_MAP : STS_LAYER_STILL);
    sts_viewer_invalidate(self, STS_LAYER_FOCUS);
}

static bool take_stale(StsViewer *self, StsLayer layer) {
    bool is_stale = self->stale >> layer & 1;
    self->stale &= ~(1u << layer);
    self->versions[layer] += is_stale;
    return is_stale;
}

StsScene *sts_viewer_get_scene(StsViewer *self) {
    if (take_stale(self, STS_LAYER_STILL)) {
        g_clear_pointer(&self->scene, sts_scene_free);
        if (self->subject.recording != NULL)
            self->scene = sts_scene_new(
                &self->subject, &self->options,
                (StsViewState){self->mode, self->focus.cursor, !self->focus.is_pinned});
        const StsFigure *figure = self->scene != NULL ? self->scene->figure : NULL;
        self->focus.is_on_chip &=
            figure != NULL &&
            sts_scene_find(self->scene,
                           (StsTarget){STS_TARGET_CHIP, self->subject.tensor, self->focus.chip});
    }
    if (take_stale(self, STS_LAYER_MAP) && self->scene != NULL)
        sts_scene_set_camera(self->scene, self->camera, &self->focus);
    if (take_stale(self, STS_LAYER_FOCUS) && self->scene != NULL)
        sts_scene_set_focus(self->scene, &self->focus);
    return self->scene;
}

StsScene *sts_viewer_preview(StsViewer *self, const StsSubject *subject) {
    StsScene *scene = sts_scene_new(subject, &self->options, (StsViewState){0});
    sts_scene_set_camera(scene, (StsCamera){0}, &(StsFocus){0});
    sts_scene_set_focus(scene, &(StsFocus){0});
    return scene;
}

unsigned sts_viewer_get_version(const StsViewer *self, StsLayer layer) {
    return self->versions[layer];
}

bool sts_viewer_is_stale(const StsViewer *self) { return self->stale != 0; }

bool sts_viewer_locate(StsViewer *self, StsTarget target, StsRect *box) {
    const StsScene *scene = sts_viewer_get_scene(self);
    if (scene == NULL)
        return false;
    if (scene->map != NULL && target.kind == STS_TARGET_CELL &&
        target.tensor == self->subject.tensor)
        return sts_heat_map_locate(scene->map, self->camera, target.value, box);
    const StsRegion *region = sts_scene_find(scene, target);
    if (region != NULL)
        *box = region->box;
    return region != NULL;
}

int64_t sts_viewer_get_element(StsViewer *self) {
    const StsScene *scene = sts_viewer_get_scene(self);
    if (scene == NULL)
        return STS_NO_ELEMENT;
    return self->focus.is_pinned ? self->focus.cursor : scene->example;
}

/* Such a scene may show an input of the subject, and its cells are not in memory. */
static bool shows_parts(const StsScene *scene) {
    return scene->figure != NULL && scene->figure->unpacked != NULL;
}

static StsTarget cell_of(const StsScene *scene, int64_t element) {
    return shows_parts(scene) ? sts_figure_cell(scene->figure, element)
                              : (StsTarget){STS_TARGET_CELL, scene->subject.tensor, 0, element};
}

int64_t sts_viewer_get_shown_element(StsViewer *self) {
    const StsScene *scene = sts_viewer_get_scene(self);
    return scene != NULL && !shows_parts(scene) ? sts_scene_get_element(scene, &self->focus)
                                                : STS_NO_ELEMENT;
}

StsTarget sts_viewer_get_cursor(StsViewer *self) {
    int64_t element = sts_viewer_get_element(self);
    if (self->focus.is_on_chip)
        return (StsTarget){STS_TARGET_CHIP, self->subject.tensor, self->focus.chip};
    if (element == STS_NO_ELEMENT)
        return (StsTarget){0};
    return cell_of(self->scene, element);
}

char *sts_viewer_describe_cursor(StsViewer *self) {
    StsTarget cursor = sts_viewer_get_cursor(self);
    if (cursor.kind != STS_TARGET_CHIP)
        return self->scene != NULL ? sts_scene_describe(self->scene, cursor) : NULL;
    const StsFigure *figure = self->scene->figure;
    g_autofree char *name = sts_figure_dup_axis_name(figure, cursor.dim);
    /* Translators: "dim 0 of y has size 4 and stride 1". */
    return g_strdup_printf(_("%s of %s has size %lld and stride %lld"), name, figure->name,
                           STS_LL(figure->tensor->shape[cursor.dim]),
                           STS_LL(figure->tensor->strides[cursor.dim]));
}

static void invalidate_focus(StsViewer *self) {
    sts_viewer_invalidate(self, STS_LAYER_FOCUS);
    if (self->scene != NULL && self->scene->map != NULL)
        sts_viewer_invalidate(self, STS_LAYER_MAP);
}

static bool is_laid_out(const StsScene *scene, int64_t element) {
    int64_t cell[2];
    if (scene->map != NULL)
        return sts_plane_find_cell(&scene->map->plane, element, cell);
    return sts_scene_find(scene, cell_of(scene, element));
}

void sts_viewer_pin(StsViewer *self, int64_t element) {
    const StsScene *scene = sts_viewer_get_scene(self);
    if (scene->follows_cursor || !is_laid_out(scene, element))
        sts_viewer_invalidate(self, STS_LAYER_STILL);
    if (scene->map != NULL)
        self->camera = sts_heat_map_reveal(scene->map, self->camera, element);
    self->focus.cursor = element;
    self->focus.is_pinned = true;
    self->focus.is_on_chip = false;
    invalidate_focus(self);
}

void sts_viewer_set_pointed(StsViewer *self, StsTarget target) {
    StsFocus *focus = &self->focus;
    if (sts_target_equal(target, focus->pointed))
        return;
    /* A strip that was elided afresh under the pointer would run away from it. */
    bool is_on_strip = target.kind == STS_TARGET_SLOT;
    if (is_on_strip && !focus->has_anchor)
        focus->anchor = sts_scene_get_element(sts_viewer_get_scene(self), focus);
    focus->has_anchor = is_on_strip;
    focus->pointed = target;
    invalidate_focus(self);
}

void sts_viewer_light_axis(StsViewer *self, int dim) {
    bool is_lit = dim >= 0 && dim < STS_MAX_RANK && self->subject.recording != NULL;
    sts_viewer_set_pointed(self, is_lit ? (StsTarget){STS_TARGET_AXIS, self->subject.tensor, dim}
                                        : (StsTarget){0});
}

void sts_viewer_set_camera(StsViewer *self, StsCamera camera) {
    self->camera = camera;
    sts_viewer_invalidate(self, STS_LAYER_MAP);
}

void sts_viewer_set_mode(StsViewer *self, StsMode mode) {
    /* A picture may spread out other axes than a heat map does. */
    if (mode == STS_MODE_PICTURE || self->mode == STS_MODE_PICTURE)
        self->camera = (StsCamera){0};
    self->mode = mode;
    sts_viewer_invalidate(self, STS_LAYER_STILL);
}

void sts_viewer_move_along(StsViewer *self, int dim, int64_t steps) {
    int64_t element = sts_viewer_get_element(self), index[STS_MAX_RANK];
    if (self->scene == NULL)
        return;
    const StsTensorRecord *tensor = self->scene->figure->tensor;
    sts_element_to_index(tensor, element, index);
    index[dim] += CLAMP(steps, -index[dim], tensor->shape[dim] - 1 - index[dim]);
    StsCamera camera = self->camera;
    sts_viewer_pin(self, sts_index_to_element(tensor, index));
    /* The next slice is compared with this one at the same place. */
    if (self->scene->map != NULL && dim < self->scene->map->plane.n_fixed)
        self->camera = camera;
}

void sts_viewer_select(StsViewer *self, int tensor) {
    StsSubject subject = self->subject;
    subject.tensor = tensor;
    sts_viewer_set_subject(self, &subject);
    if (self->handlers->select != NULL)
        self->handlers->select(self->user_data, tensor);
}

void sts_viewer_press_button(StsViewer *self, StsTarget button) {
    StsScene *scene = sts_viewer_get_scene(self);
    StsSubject next = self->subject;
    const char *action = scene->klass->press(scene, button, &next);
    if (!sts_subject_equal(&next, &self->subject)) {
        sts_viewer_set_subject(self, &next);
        if (self->handlers->choose != NULL)
            self->handlers->choose(self->user_data, &next);
    }
    if (action != NULL && self->handlers->act != NULL)
        self->handlers->act(self->user_data, action);
}

void sts_viewer_move_chip(StsViewer *self, int dim, int position) {
    int order[STS_MAX_RANK];
    int rank = sts_recording_get_tensor(self->subject.recording, self->subject.tensor)->rank;
    if (!self->can_edit || position == dim || position < 0 || position >= rank)
        return;
    sts_order_after_move(rank, dim, position, order);
    self->focus.chip = position;
    sts_viewer_invalidate(self, STS_LAYER_FOCUS);
    if (self->handlers->reorder != NULL)
        self->handlers->reorder(self->user_data, self->subject.tensor, order);
}

bool sts_viewer_edit(StsViewer *self) {
    StsTarget cursor = sts_viewer_get_cursor(self);
    if (!self->can_edit || cursor.kind != STS_TARGET_CELL || self->handlers->edit == NULL ||
        shows_parts(self->scene))
        return false;
    sts_viewer_pin(self, cursor.value);
    StsRect box;
    if (!sts_viewer_locate(self, cursor, &box))
        return false;
    int64_t index[STS_MAX_RANK];
    sts_element_to_index(self->scene->figure->tensor, cursor.value, index);
    self->handlers->edit(self->user_data, cursor.tensor, index, box);
    return true;
}
