/* What a workspace shows, and what is selected in it. */
#include "ui/sts-workspace-parts.h"

#include "ui/scene/sts-views.h"

StsRecording *sts_workspace_get_recording(StsWorkspace *self) {
    return self->shown.subject.recording;
}

StsValues *sts_workspace_get_values(StsWorkspace *self) { return self->shown.subject.values; }

StsLineage *sts_workspace_get_lineage(StsWorkspace *self) { return self->shown.subject.lineage; }

StsRecording *sts_workspace_get_outcome(StsWorkspace *self) { return self->outcome; }

StsSubject sts_workspace_get_subject(StsWorkspace *self) {
    StsSubject subject = sts_selection_resolve(&self->shown);
    subject.picture = self->picture;
    return subject;
}

void sts_workspace_set_picture(StsWorkspace *self, cairo_surface_t *picture) {
    cairo_surface_t *old = self->picture;
    self->picture = cairo_surface_reference(picture);
    sts_workspace_announce(self, SELECTION);
    cairo_surface_destroy(old);
}

StsSession *sts_workspace_get_session(StsWorkspace *self) { return self->session; }

int sts_workspace_get_step(StsWorkspace *self) { return self->shown.subject.step; }

int sts_workspace_get_tensor(StsWorkspace *self) { return self->shown.subject.tensor; }

int sts_workspace_get_n_steps(StsWorkspace *self) {
    StsRecording *recording = sts_workspace_get_recording(self);
    return recording != NULL ? sts_recording_get_n_steps(recording) : 0;
}

bool sts_workspace_is_stale(StsWorkspace *self) {
    return self->outcome != sts_workspace_get_recording(self);
}

bool sts_workspace_is_current(StsWorkspace *self) {
    StsRecording *recording = sts_workspace_get_recording(self);
    return recording != NULL &&
           g_str_equal(sts_script_of(recording), sts_workspace_get_shown_text(self));
}

StsLineDiff sts_workspace_get_drift(StsWorkspace *self) {
    StsRecording *recording = sts_workspace_get_recording(self);
    if (!self->drift_is_known)
        self->drift = sts_line_diff(recording != NULL ? sts_script_of(recording) : "",
                                    sts_workspace_get_shown_text(self));
    self->drift_is_known = true;
    return self->drift;
}

void sts_workspace_choose(StsWorkspace *self, const StsSubject *subject) {
    if (subject->step >= 0 && subject->step < sts_workspace_get_n_steps(self) &&
        sts_selection_choose(&self->shown, subject))
        sts_workspace_announce(self, SELECTION);
}

/* Another step opens in its best view; the selected one stays as it is being looked at. */
static void choose(StsWorkspace *self, int step, int tensor, int line) {
    if (step < 0 || step >= sts_workspace_get_n_steps(self))
        return;
    StsSubject subject = self->shown.subject;
    const StsViewKind *kind = sts_view_get_kind(subject.view);
    if (step != subject.step)
        subject = (StsSubject){.step = step,
                               .view = kind != NULL && kind->outlasts_step && tensor < 0
                                           ? subject.view
                                           : STS_VIEW_AUTOMATIC};
    g_autoptr(StsOutline) outline = sts_outline_reveal(self->shown.subject.outline, step, line);
    subject.outline = outline;
    subject.tensor = tensor;
    sts_workspace_choose(self, &subject);
}

void sts_workspace_toggle_fold(StsWorkspace *self, const StsFold *fold) {
    StsSubject subject = self->shown.subject;
    g_autoptr(StsOutline) outline = sts_subject_toggle_fold(&subject, fold);
    sts_workspace_choose(self, &subject);
}

const StsFold *sts_workspace_find_fold(StsWorkspace *self, bool to_open) {
    const StsSubject *subject = &self->shown.subject;
    if (subject->step < 0)
        return NULL;
    const StsFold *closed = sts_outline_find_closed(subject->outline, subject->step);
    if (to_open)
        return closed;
    return closed != NULL ? closed->parent : sts_outline_find_fold(subject->outline, subject->step);
}

void sts_workspace_select_step(StsWorkspace *self, int step) { choose(self, step, -1, 0); }

void sts_workspace_select_view(StsWorkspace *self, StsView view) {
    StsSubject subject = self->shown.subject;
    subject.view = view;
    subject.part = STS_LAST_PART;
    subject.variant = 0;
    sts_workspace_choose(self, &subject);
}

void sts_workspace_compare_with(StsWorkspace *self, int tensor) {
    sts_workspace_choose(self, &(StsSubject){.step = sts_workspace_get_step(self),
                                             .tensor = sts_workspace_get_tensor(self),
                                             .view = STS_VIEW_COMPARE,
                                             .has_compared = true,
                                             .compared = tensor});
}

bool sts_workspace_can_move(StsWorkspace *self, int direction) {
    StsSubject subject = self->shown.subject;
    return subject.step >= 0 && sts_subject_advance(&subject, direction);
}

void sts_workspace_move_step(StsWorkspace *self, int direction) {
    StsSubject subject = self->shown.subject;
    if (subject.step >= 0 && sts_subject_advance(&subject, direction))
        sts_workspace_choose(self, &subject);
}

void sts_workspace_select_tensor(StsWorkspace *self, int tensor) {
    StsRecording *recording = sts_workspace_get_recording(self);
    if (recording == NULL || tensor < 0 || tensor >= sts_recording_get_n_tensors(recording))
        return;
    int step = sts_recording_get_tensor(recording, tensor)->step;
    choose(self, step >= 0 ? step : sts_workspace_get_step(self), tensor, 0);
}

void sts_workspace_select_place(StsWorkspace *self, int line, int column) {
    int old_line = sts_line_diff_to_old(sts_workspace_get_drift(self), line);
    if (old_line > 0 && sts_workspace_get_n_steps(self) > 0)
        choose(self,
               sts_find_step_among(sts_workspace_get_recording(self), self->digest->sites, old_line,
                                   column, sts_workspace_get_step(self)),
               -1, old_line);
}
