#include "ui/scene/sts-views.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/model/sts-model-captions.h"
#include "engine/explain/model/sts-onnx-outline.h"
#include "engine/explain/sts-captions.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "engine/record/sts-parts.h"
#include "ui/scene/aliasing/sts-alias-view.h"
#include "ui/scene/compare/sts-compare-view.h"
#include "ui/scene/compounds/sts-compound-views.h"
#include "ui/scene/devices/sts-devices-view.h"
#include "ui/scene/dtypes/sts-dtype-view.h"
#include "ui/scene/flow/sts-flow-view.h"
#include "ui/scene/model/sts-model-views.h"
#include "ui/scene/stages/sts-stage-views.h"
#include "ui/scene/sts-scene.h"
#include "ui/scene/threads/sts-threads-view.h"

static StsFit fit_always(const StsSubject *subject) { return STS_FIT_OFFERED; }

static const StsViewKind tensor_view = {"tensor", N_("Tensor"), &sts_tensor_scene_class,
                                        fit_always};

static const StsViewKind *const kinds[STS_N_VIEWS] = {
    [STS_VIEW_TENSOR] = &tensor_view,           [STS_VIEW_SPARSE] = &sts_sparse_view,
    [STS_VIEW_QUANTIZED] = &sts_quantized_view, [STS_VIEW_ALIASES] = &sts_alias_view,
    [STS_VIEW_DTYPE] = &sts_dtype_view,         [STS_VIEW_COMPARE] = &sts_compare_view,
    [STS_VIEW_FLOW] = &sts_flow_view,           [STS_VIEW_OTHER_WAY] = &sts_other_way_view,
    [STS_VIEW_BROADCAST] = &sts_broadcast_view, [STS_VIEW_REPEAT] = &sts_repeat_view,
    [STS_VIEW_LAYOUT] = &sts_merge_view,        [STS_VIEW_FIELD] = &sts_field_view,
    [STS_VIEW_LAYER] = &sts_layer_view,         [STS_VIEW_GRAPH] = &sts_graph_view,
    [STS_VIEW_MODEL] = &sts_model_view,         [STS_VIEW_THREADS] = &sts_threads_view,
    [STS_VIEW_DEVICES] = &sts_devices_view,
};

const StsViewKind *sts_view_get_kind(StsView view) { return kinds[view]; }

StsView sts_view_find(const char *name) {
    for (StsView view = 0; view < STS_N_VIEWS; view++)
        if (kinds[view] != NULL && g_str_equal(kinds[view]->name, name))
            return view;
    return STS_VIEW_AUTOMATIC;
}

/* Most views draw strides and slots, which a sparse or quantized tensor does not have. */
static bool is_barred_by_parts(StsView view, const StsSubject *subject) {
    const StsRecording *recording = subject->recording;
    switch (view) {
    case STS_VIEW_SPARSE:
    case STS_VIEW_QUANTIZED:
    case STS_VIEW_LAYER:
    case STS_VIEW_GRAPH:
    case STS_VIEW_MODEL:
        return false;
    case STS_VIEW_TENSOR:
    case STS_VIEW_DTYPE:
    case STS_VIEW_COMPARE:
        return sts_recording_get_parts(recording, subject->tensor) != NULL;
    default:
        return sts_recording_get_parts(recording, subject->tensor) != NULL ||
               sts_step_has_parts(recording, sts_recording_get_step(recording, subject->step));
    }
}

static StsFit fit_of(StsView view, const StsSubject *subject) {
    /* The nodes of an ONNX model did not run, so only its weights have more to show. */
    if (view != STS_VIEW_GRAPH && sts_recording_get_onnx(subject->recording) != NULL &&
        (view != STS_VIEW_TENSOR || subject->tensor < 0))
        return STS_FIT_NONE;
    return kinds[view] != NULL && !is_barred_by_parts(view, subject) ? kinds[view]->fit(subject)
                                                                     : STS_FIT_NONE;
}

/* The view of the subject's tensor by itself. */
static StsView find_plain(const StsSubject *subject) {
    const StsPartsRecord *parts = sts_recording_get_parts(subject->recording, subject->tensor);
    if (parts == NULL)
        return STS_VIEW_TENSOR;
    return sts_form_is_sparse(parts->encoding.form) ? STS_VIEW_SPARSE : STS_VIEW_QUANTIZED;
}

static StsView find_best(const StsSubject *subject) {
    /* Whoever picked a tensor that the step did not make wants to see that tensor. */
    const StsStep *step = sts_recording_get_step(subject->recording, subject->step);
    bool is_of_model = step->node >= 0 || sts_subject_get_fold(subject) != NULL;
    if (subject->tensor >= 0 && !(is_of_model && step->n_outputs == 0) &&
        sts_recording_get_tensor(subject->recording, subject->tensor)->step != subject->step)
        return find_plain(subject);
    if (sts_recording_find_export(subject->recording, subject->step) != NULL)
        return STS_VIEW_GRAPH;
    for (StsView view = is_of_model ? STS_VIEW_FIELD : 0; view < STS_N_VIEWS; view++)
        if (fit_of(view, subject) == STS_FIT_BEST)
            return view;
    return find_plain(subject);
}

static int count_parts(const StsSubject *subject) {
    const StsViewKind *kind = kinds[subject->view];
    return kind->count_parts != NULL ? MAX(kind->count_parts(subject), 1) : 1;
}

/* Gives @self references, and all that a view's functions are promised. */
static void complete(StsSubject *self, const StsSubject *subject) {
    sts_subject_copy(self, subject);
    self->tensor = sts_subject_resolve_tensor(subject);
    self->has_compared &=
        self->compared >= 0 && self->compared < sts_recording_get_n_tensors(self->recording);
    if (fit_of(self->view, self) == STS_FIT_NONE)
        self->view = find_best(self);
    int n_parts = count_parts(self);
    if (self->part < 1 || self->part > n_parts)
        self->part = n_parts;
}

unsigned sts_subject_list_views(const StsSubject *subject) {
    g_auto(StsSubject) whole = {0};
    complete(&whole, subject);
    unsigned views = 0;
    for (StsView view = 0; view < STS_N_VIEWS; view++)
        views |= (unsigned)(fit_of(view, &whole) != STS_FIT_NONE) << view;
    return views;
}

StsSubject sts_subject_resolve(const StsSubject *subject) {
    g_auto(StsSubject) whole = {0};
    complete(&whole, subject);
    StsSubject resolved = whole;
    resolved.values = subject->values;
    resolved.lineage = subject->lineage;
    resolved.outline = subject->outline;
    return resolved;
}

int sts_subject_count_parts(const StsSubject *subject) {
    g_auto(StsSubject) whole = {0};
    complete(&whole, subject);
    return count_parts(&whole);
}

char *sts_subject_dup_caption(const StsSubject *subject) {
    g_auto(StsSubject) whole = {0};
    complete(&whole, subject);
    const StsOnnxGraph *onnx = sts_recording_get_onnx(whole.recording);
    if (onnx != NULL)
        return sts_caption_onnx(onnx, whole.step,
                                whole.view == STS_VIEW_TENSOR ? whole.tensor : -1);
    const StsViewKind *kind = kinds[whole.view];
    char *caption = kind->dup_caption != NULL ? kind->dup_caption(&whole) : NULL;
    const StsFold *fold = sts_subject_get_fold(&whole);
    if (caption == NULL && fold != NULL)
        return sts_caption_fold(whole.recording, fold);
    return caption != NULL ? caption : sts_caption_step(whole.recording, whole.step);
}

char *sts_subject_dup_position(const StsSubject *subject, int n_steps) {
    const StsFold *fold = sts_subject_get_fold(subject);
    if (fold == NULL || sts_fold_count_steps(fold) == 1)
        return g_strdup_printf(_("Step %d of %d"), subject->step + 1, n_steps);
    return g_strdup_printf(_("Steps %d–%d of %d"), fold->first_step + 1, fold->end_step, n_steps);
}

/* A step inside a closed fold goes on to the end of that fold. Returns -1 at either end. */
static int find_next_stop(const StsSubject *subject, int direction) {
    g_autoptr(StsOutline) outline = subject->outline != NULL
                                        ? sts_outline_ref(subject->outline)
                                        : sts_outline_new(subject->recording, NULL);
    int stop = sts_outline_find_stop(outline, subject->step);
    if (direction < 0 || sts_outline_get_stop(outline, stop) == subject->step)
        stop += direction;
    return stop >= 0 && stop < sts_outline_count_stops(outline)
               ? sts_outline_get_stop(outline, stop)
               : -1;
}

bool sts_subject_advance(StsSubject *subject, int direction) {
    int part = sts_subject_resolve(subject).part + direction;
    if (part >= 1 && part <= sts_subject_count_parts(subject)) {
        subject->part = part;
        return true;
    }
    int step = find_next_stop(subject, direction);
    if (step < 0)
        return false;
    bool stays = kinds[subject->view] != NULL && kinds[subject->view]->outlasts_step;
    *subject = (StsSubject){subject->recording,
                            subject->values,
                            subject->lineage,
                            step,
                            -1,
                            stays ? subject->view : STS_VIEW_AUTOMATIC,
                            .part = direction > 0 ? 1 : STS_LAST_PART,
                            .outline = subject->outline};
    return true;
}
