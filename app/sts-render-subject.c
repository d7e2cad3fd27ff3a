#include "app/sts-render-subject.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>

#include "engine/explain/model/sts-onnx-outline.h"
#include "engine/explain/sts-facts.h"
#include "engine/explain/threads/sts-launch-step.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "ui/scene/sts-views.h"

StsView sts_render_choice_get_view(const StsRenderChoice *self) {
    if (self->view != NULL)
        return sts_view_find(self->view);
    return self->tensors != NULL ? STS_VIEW_COMPARE : STS_VIEW_AUTOMATIC;
}

/* @views has a bit for each. */
static char *list_views(unsigned views) {
    GString *names = g_string_new(NULL);
    for (StsView view = STS_VIEW_TENSOR; view < STS_N_VIEWS; view++) {
        const StsViewKind *kind = sts_view_get_kind(view);
        if (views >> view & 1 && kind != NULL)
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", kind->name);
    }
    return g_string_free(names, FALSE);
}

int sts_render_choice_check(const StsRenderChoice *self, bool is_handout) {
    StsView view = sts_render_choice_get_view(self);
    g_autofree char *names = list_views(~0U);
    if (self->view != NULL && view == STS_VIEW_AUTOMATIC)
        return sts_complain(_("There is no view called “%s”. A step has these views: %s. A whole "
                              "run has debug, timeline and memory."),
                            self->view, names);
    if (is_handout &&
        (self->step != STS_NOT_CHOSEN || self->part != STS_NOT_CHOSEN || self->tensors != NULL))
        return sts_complain(_("A handout has all the steps, so it takes no --step, --part or "
                              "--tensors."));
    if (self->tensors == NULL)
        return EXIT_SUCCESS;
    g_auto(GStrv) tensors = g_strsplit(self->tensors, ",", -1);
    if (view == STS_VIEW_THREADS)
        return g_strv_length(tensors) == 1
                   ? EXIT_SUCCESS
                   : sts_complain(_("The view “threads” draws one tensor, as in “--tensors a”."));
    if (view != STS_VIEW_COMPARE || g_strv_length(tensors) != 2)
        return sts_complain(_("--tensors takes two names, as in “--view compare --tensors a,b”."));
    return EXIT_SUCCESS;
}

typedef struct {
    const char *name; /* NULL for any */
    bool needs_name;
    int other; /* a tensor that will not do, or -1 */
} Wanted;

/* Returns: the last such record that the steps up to @step made, or -1. */
static int find_tensor(const StsRecording *recording, int step, Wanted wanted) {
    int other = wanted.other >= 0 ? sts_recording_get_tensor(recording, wanted.other)->first : -1;
    for (int index = sts_recording_get_n_tensors(recording) - 1; index >= 0; index--) {
        const StsTensorRecord *tensor = sts_recording_get_tensor(recording, index);
        const char *name = sts_tensor_find_name(recording, index);
        if (tensor->step >= 0 && tensor->step <= step && tensor->first != other &&
            (name != NULL || !wanted.needs_name) &&
            (wanted.name == NULL || g_strcmp0(name, wanted.name) == 0))
            return index;
    }
    return -1;
}

static int choose_pair(const StsRenderChoice *self, StsSubject *subject) {
    const StsRecording *recording = subject->recording;
    int pair[2] = {-1, -1};
    g_auto(GStrv) names = g_strsplit(self->tensors != NULL ? self->tensors : "", ",", 2);
    for (int i = 0; names[i] != NULL; i++) {
        pair[i] = find_tensor(recording, subject->step, (Wanted){g_strstrip(names[i]), true, -1});
        if (pair[i] < 0)
            return sts_complain(_("No tensor is called “%s”."), names[i]);
    }
    /* Named ones if there are two, since a print() at the end makes others in passing. */
    for (int needs_name = 1; needs_name >= 0 && pair[0] < 0; needs_name--) {
        pair[1] = find_tensor(recording, subject->step, (Wanted){NULL, needs_name, -1});
        pair[0] = find_tensor(recording, subject->step, (Wanted){NULL, needs_name, pair[1]});
    }
    if (pair[0] < 0)
        return sts_complain(_("There are not two tensors to compare."));
    subject->tensor = pair[0];
    subject->compared = pair[1];
    subject->has_compared = true;
    return EXIT_SUCCESS;
}

/* Unless a step was named: the last launch of a kernel, or else the step that made the tensor. */
static int choose_threads(const StsRenderChoice *self, StsSubject *subject) {
    bool is_settled = self->step != STS_NOT_CHOSEN;
    for (int index = subject->step; index >= 0 && !is_settled; index--) {
        StsLaunchStep launch;
        is_settled =
            sts_launch_step_read(&launch, sts_recording_get_step(subject->recording, index));
        subject->step = is_settled ? index : subject->step;
    }
    if (self->tensors == NULL)
        return EXIT_SUCCESS;
    subject->tensor =
        find_tensor(subject->recording, subject->step, (Wanted){self->tensors, true, -1});
    if (subject->tensor < 0)
        return sts_complain(_("No tensor is called “%s”."), self->tensors);
    if (!is_settled)
        subject->step = sts_recording_get_tensor(subject->recording, subject->tensor)->step;
    return EXIT_SUCCESS;
}

/* Of a node of an ONNX model, the tensor to draw is its first weight. */
static bool has_view(StsSubject *subject) {
    const StsOnnxGraph *onnx = sts_recording_get_onnx(subject->recording);
    if (onnx != NULL && subject->view == STS_VIEW_TENSOR)
        subject->tensor = sts_onnx_graph_find_weight(onnx, subject->step);
    return subject->view == STS_VIEW_AUTOMATIC ||
           sts_subject_list_views(subject) >> subject->view & 1;
}

int sts_render_choice_resolve(const StsRenderChoice *self, const StsInput *input,
                              StsSubject *subject) {
    int n_steps = sts_recording_get_n_steps(input->recording);
    int step = self->step != STS_NOT_CHOSEN ? self->step : n_steps;
    if (step < 1 || step > n_steps)
        return sts_complain(_("There is no step %d. The steps of “%s” go from 1 to %d."), step,
                            input->path, n_steps);
    sts_subject_copy(subject, &(StsSubject){input->recording, input->values, NULL, step - 1, -1,
                                            sts_render_choice_get_view(self)});
    if (subject->view == STS_VIEW_THREADS && choose_threads(self, subject) != EXIT_SUCCESS)
        return STS_STATUS_TROUBLE;
    g_autoptr(StsOutline) usual = subject->outline;
    subject->outline =
        self->opens_all ? sts_outline_open_all(usual) : sts_outline_reveal(usual, subject->step, 0);
    if (subject->view == STS_VIEW_COMPARE && choose_pair(self, subject) != EXIT_SUCCESS)
        return STS_STATUS_TROUBLE;
    while (self->step == STS_NOT_CHOSEN && subject->step > 0 && !has_view(subject))
        subject->step--;
    if (!has_view(subject)) {
        const char *name = sts_view_get_kind(subject->view)->name;
        g_autofree char *names = list_views(sts_subject_list_views(subject));
        return self->step == STS_NOT_CHOSEN
                   ? sts_complain(_("No step of “%s” has the view “%s”."), input->path, name)
                   : sts_complain(_("Step %d has no view “%s”. It has: %s."), step, name, names);
    }
    if (self->part == STS_NOT_CHOSEN)
        return EXIT_SUCCESS;
    int n_parts = sts_subject_count_parts(subject);
    if (self->part < 1 || self->part > n_parts)
        return sts_complain(_("There is no part %d. The parts of step %d go from 1 to %d."),
                            self->part, subject->step + 1, n_parts);
    subject->part = self->part;
    return EXIT_SUCCESS;
}
