/* A kernel of the script's own that does not compile, or that nothing ran. */
#include "engine/explain/diagnose/errors/sts-failure.h"
#include "engine/explain/threads/sts-launch-step.h"
#include "engine/record/sts-remarks.h"

/* The script may have caught the errors of other kernels. */
static bool is_in_exception(const StsFailure *self, const StsRemark *remark) {
    return remark->is_error && strstr(self->error->message, remark->message) != NULL;
}

/* Returns: the remark that the exception was placed by, or -1. */
static int find_fatal_remark(const StsFailure *self, const StsRemark *const *remarks, int count) {
    if (self->error->step >= 0 || !g_str_equal(self->error->type, "RuntimeError"))
        return -1;
    for (int i = 0; i < count; i++)
        if (is_in_exception(self, remarks[i]) &&
            memcmp(&remarks[i]->span, &self->error->span, sizeof(StsSpan)) == 0)
            return i;
    return -1;
}

static bool explain_compiling(StsFailure *self) {
    int count;
    const StsRemark *const *remarks = sts_recording_get_remarks(self->recording, &count);
    const int first = find_fatal_remark(self, remarks, count);
    if (first < 0)
        return false;
    sts_failure_entitle(self, "kernel-compile", _("The kernel %s does not compile"),
                        remarks[first]->subject);
    sts_failure_say(self, _("NVRTC says: %s."), remarks[first]->message);
    self->finding->hint = g_strdup(_("does not compile"));
    if (first + 1 == count || !is_in_exception(self, remarks[first + 1]))
        return true;
    StsTrail *trail = sts_finding_add_trail(self->finding, g_strdup(_("All that NVRTC refused")));
    for (int i = first; i < count && is_in_exception(self, remarks[i]); i++)
        sts_trail_add_clue(trail, &remarks[i]->span, -1, g_strdup(remarks[i]->message));
    return true;
}

static bool has_values(const StsFailure *self, int tensor) {
    const int storage = sts_recording_get_tensor(self->recording, tensor)->storage;
    return sts_recording_get_storage(self->recording, storage)->has_values;
}

/* Returns: (nullable): the latest launch that was skipped although its inputs had values. */
static const StsStep *find_skipped_launch(const StsFailure *self, StsLaunchStep *launch) {
    for (int index = sts_recording_get_n_steps(self->recording); index-- > 0;) {
        const StsStep *step = sts_recording_get_step(self->recording, index);
        if (step->n_outputs == 0 || !sts_launch_step_read(launch, step) || launch->has_run)
            continue;
        for (int i = 0; i < step->n_inputs; i++)
            if (has_values(self, step->inputs[i]))
                return step;
    }
    return NULL;
}

static bool explain_missing_values(StsFailure *self) {
    if (g_strcmp0(self->error->code, sts_error_code_name(STS_ERROR_NO_VALUES)) != 0)
        return false;
    for (int i = 0; i < self->step->n_inputs; i++)
        if (sts_failure_get_input(self, self->step, i)->device.type == STS_DEVICE_META)
            return false;
    StsLaunchStep launch;
    const StsStep *step = find_skipped_launch(self, &launch);
    if (step == NULL)
        return false;
    sts_failure_entitle(self, STS_KIND_UNSUPPORTED, _("Only a real GPU runs the kernel %s"),
                        launch.kernel);
    sts_failure_say(self,
                    _("This line needs values that the launch on line %d would have computed. "
                      "The simulated GPU runs no kernel of the script’s own, and live runs always "
                      "use it. The script may well be correct: run it on a machine with a GPU."),
                    step->span.line);
    self->finding->hint = g_strdup(_("needs a GPU"));
    return true;
}

bool sts_explain_kernel(StsFailure *self) {
    return explain_compiling(self) || explain_missing_values(self);
}
