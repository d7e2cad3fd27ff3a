#include "ui/scene/sts-scene.h"

#include <math.h>

#include "engine/formats/tensors/sts-tensor-recording.h"
#include "engine/record/sts-exports.h"
#include "ui/scene/model/sts-model-views.h"

#define TEXT_INSET 8
#define NARROW_WIDTH 600
#define NARROW_MARGIN 12

int sts_subject_resolve_tensor(const StsSubject *subject) {
    const StsStep *step = sts_recording_get_step(subject->recording, subject->step);
    if (step->failed)
        return -1;
    if (subject->tensor >= 0 && subject->tensor < sts_recording_get_n_tensors(subject->recording))
        return subject->tensor;
    if (step->n_outputs > 0)
        return step->outputs[0];
    /* A step such as item() makes no tensor, so what it read is shown. */
    return step->n_inputs > 0 ? step->inputs[0] : -1;
}

bool sts_subject_shows_result(const StsSubject *subject) {
    const StsStep *step = sts_recording_get_step(subject->recording, subject->step);
    return step->failed || (step->n_outputs > 0 && subject->tensor == step->outputs[0]);
}

static StsPen pen_for(StsScene *self, StsLayer layer) {
    sts_typesetter_trim(self->options.typesetter);
    sts_drawing_rewind(self->layers[layer], (StsMark){0});
    return (StsPen){self->layers[layer], self->options.palette, self->options.typesetter};
}

static const StsSceneClass *choose_class(const StsSubject *subject, bool hides_result) {
    bool is_onnx_file = sts_recording_get_onnx(subject->recording) != NULL;
    if (hides_result && !is_onnx_file)
        return &sts_question_scene_class;
    if (subject->view == STS_VIEW_GRAPH &&
        (is_onnx_file || sts_recording_find_export(subject->recording, subject->step) != NULL))
        return &sts_onnx_scene_class;
    if (subject->view == STS_VIEW_TENSOR && subject->tensor < 0)
        return &sts_failure_scene_class;
    return sts_view_get_kind(subject->view)->scene;
}

StsScene *sts_scene_new(const StsSubject *subject, const StsSceneOptions *options,
                        StsViewState view) {
    StsSubject resolved = sts_subject_resolve(subject);
    const StsSceneClass *klass = choose_class(&resolved, options->hides_result);
    StsScene *self = g_malloc0(klass->size);
    self->klass = klass;
    sts_subject_copy(&self->subject, &resolved);
    self->options = *options;
    self->options.width = fmax(options->width, STS_SCENE_MIN_WIDTH - STS_SCENE_MARGIN);
    self->options.typesetter = options->typesetter != NULL ? sts_typesetter_ref(options->typesetter)
                                                           : sts_typesetter_new(NULL);
    self->options.tiles = options->tiles != NULL ? sts_tiles_ref(options->tiles) : sts_tiles_new();
    for (int layer = 0; layer < STS_N_LAYERS; layer++)
        self->layers[layer] = sts_drawing_new();
    self->example = STS_NO_ELEMENT;

    StsPen pen = pen_for(self, STS_LAYER_STILL);
    klass->lay_out(self, &pen, view);
    return self;
}

void sts_scene_free(StsScene *self) {
    self->klass->clear(self);
    for (int layer = 0; layer < STS_N_LAYERS; layer++)
        sts_drawing_free(self->layers[layer]);
    sts_tiles_unref(self->options.tiles);
    sts_typesetter_unref(self->options.typesetter);
    g_clear_pointer(&self->offered_outline, sts_outline_unref);
    sts_subject_clear(&self->subject);
    g_free(self);
}

void sts_scene_set_focus(StsScene *self, const StsFocus *focus) {
    StsPen pen = pen_for(self, STS_LAYER_FOCUS);
    self->klass->draw_focus(self, &pen, focus);
}

void sts_scene_set_camera(StsScene *self, StsCamera camera, const StsFocus *focus) {
    if (self->map == NULL)
        return;
    StsPen pen = pen_for(self, STS_LAYER_MAP);
    sts_heat_map_draw(self->map, &pen, camera, sts_scene_get_element(self, focus));
}

static const StsTensorRecord *record_of(const StsScene *self, int tensor) {
    return sts_recording_get_tensor(self->subject.recording, tensor);
}

static int64_t slot_of(const StsScene *self, StsTarget target) {
    return target.kind == STS_TARGET_SLOT ||
                   sts_recording_get_parts(self->subject.recording, target.tensor) != NULL
               ? target.value
               : sts_element_to_slot(record_of(self, target.tensor), target.value);
}

int64_t sts_scene_get_element(const StsScene *self, const StsFocus *focus) {
    if (self->figure == NULL || self->figure->numel == 0)
        return STS_NO_ELEMENT;
    StsTarget target = focus->pointed;
    int64_t current = focus->is_pinned ? focus->cursor : self->example;
    if (!sts_target_is_memory(target))
        return current;
    const StsTensorRecord *shown = self->figure->tensor, *other = record_of(self, target.tensor);
    if (other == shown && target.kind == STS_TARGET_CELL)
        return target.value;
    if (other != shown && self->klass->find_element != NULL)
        return self->klass->find_element(self, target, current);
    if (sts_tensors_share_slots(shown, other))
        return sts_slot_to_element(shown, slot_of(self, target));
    if (self->source == NULL || other != self->source->tensor)
        return STS_NO_ELEMENT;
    return target.kind == STS_TARGET_CELL ? target.value : sts_slot_to_element(other, target.value);
}

void sts_scene_ring_slot(const StsScene *self, const StsPen *pen, int tensor, int64_t slot) {
    for (int layer = 0; layer < STS_N_LAYERS; layer++) {
        for (guint i = 0; i < self->layers[layer]->regions->len; i++) {
            const StsRegion *region = sts_drawing_region(self->layers[layer], i);
            if (sts_target_is_memory(region->target) &&
                sts_tensors_share_slots(record_of(self, tensor),
                                        record_of(self, region->target.tensor)) &&
                slot_of(self, region->target) == slot)
                sts_pen_ring(pen, region->box);
        }
    }
}

void sts_scene_ring_target(const StsScene *self, const StsPen *pen, StsTarget target) {
    if (sts_target_is_memory(target))
        sts_scene_ring_slot(self, pen, target.tensor, slot_of(self, target));
}

void sts_scene_ring_pointed(StsScene *self, const StsPen *pen, const StsFocus *focus) {
    sts_scene_ring_target(self, pen, focus->pointed);
}

StsRect sts_scene_get_row(const StsScene *self, double y, bool is_text) {
    bool is_narrow = self->options.width < NARROW_WIDTH;
    double margin = is_narrow ? NARROW_MARGIN : STS_SCENE_MARGIN;
    if (is_text)
        margin += is_narrow ? TEXT_INSET / 2.0 : TEXT_INSET;
    return (StsRect){margin, y, self->options.width - 2 * margin, 0};
}

void sts_scene_paint_layer(const StsScene *self, StsLayer layer, cairo_t *cr) {
    sts_drawing_paint(self->layers[layer],
                      layer != STS_LAYER_STILL ? self->layers[STS_LAYER_STILL] : NULL, cr);
}

void sts_scene_paint(const StsScene *self, cairo_t *cr) {
    for (StsLayer layer = 0; layer < STS_N_LAYERS; layer++)
        sts_scene_paint_layer(self, layer, cr);
}

const StsRegion *sts_scene_hit(const StsScene *self, StsPoint point) {
    const StsRegion *region = NULL;
    for (int layer = STS_N_LAYERS - 1; layer >= 0 && region == NULL; layer--)
        region = sts_drawing_hit(self->layers[layer], point.x, point.y);
    return region;
}

const StsRegion *sts_scene_find(const StsScene *self, StsTarget target) {
    const StsRegion *region = NULL;
    for (int layer = 0; layer < STS_N_LAYERS && region == NULL; layer++)
        region = sts_drawing_find(self->layers[layer], target);
    return region;
}

char *sts_scene_describe(StsScene *self, StsTarget target) {
    char *text = self->klass->describe != NULL ? self->klass->describe(self, target) : NULL;
    if (text != NULL)
        return text;
    StsFigure *figure =
        sts_target_is_memory(target) ? self->klass->find_figure(self, target.tensor) : NULL;
    if (figure == NULL)
        return NULL;
    return target.kind == STS_TARGET_CELL ? sts_figure_describe_element(figure, target.value)
                                          : sts_figure_describe_slot(figure, target.value);
}

char *sts_scene_dup_texts(const StsScene *self, const StsRect *within) {
    GString *texts = g_string_new(NULL);
    for (int layer = 0; layer < STS_N_LAYERS; layer++) {
        for (guint i = 0; i < self->layers[layer]->items->len; i++) {
            const StsItem *item = sts_drawing_item(self->layers[layer], i);
            if (item->kind != STS_ITEM_TEXT ||
                (within != NULL && !sts_rect_contains(*within, sts_rect_middle_x(item->box),
                                                      sts_rect_middle_y(item->box))))
                continue;
            g_string_append_printf(texts, "%s%s", texts->len > 0 ? "\n" : "",
                                   pango_layout_get_text(item->text.layout));
        }
    }
    return g_string_free(texts, FALSE);
}
