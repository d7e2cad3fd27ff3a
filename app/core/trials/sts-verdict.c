#include "app/core/trials/sts-verdict.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/diagnose/sts-diagnose.h"
#include "engine/explain/diagnose/sts-line-diff.h"

typedef struct {
    StsRecording *original, *trial;
    const GPtrArray *old_findings, *new_findings;
    const StsFinding *finding;
    const StsLineChanges *diff;
} Evidence;

static bool has_become(const Evidence *self, const StsSpan *old, const StsSpan *new) {
    return old->file == new->file &&new->line ==
           (old->file == 0 ? sts_line_changes_follow(self->diff, old->line) : old->line);
}

/* Whether @span of the trial is on the line at fault or on one that the fix wrote. */
static bool is_touched(const Evidence *self, const StsSpan *span) {
    return has_become(self, &self->finding->span, span) ||
           (span->file == 0 && sts_line_changes_adds(self->diff, span->line));
}

static bool was_there(const Evidence *self, const StsFinding *new) {
    for (guint i = 0; i < self->old_findings->len; i++) {
        const StsFinding *old = self->old_findings->pdata[i];
        if (g_str_equal(old->kind, new->kind) && has_become(self, &old->span, &new->span))
            return true;
    }
    return false;
}

static const StsFinding *find_new(const Evidence *self, StsFindingSeverity severity) {
    for (guint i = 0; i < self->new_findings->len; i++) {
        const StsFinding *new = self->new_findings->pdata[i];
        if (new->severity == severity && !was_there(self, new))
            return new;
    }
    return NULL;
}

static int count_steps_on(const StsRecording *recording, int file, int line) {
    int count = 0;
    for (int i = 0; i < sts_recording_get_n_steps(recording); i++) {
        const StsStep *step = sts_recording_get_step(recording, i);
        count += !step->failed && step->span.file == file && step->span.line == line;
    }
    return count;
}

/* For a trial that did not finish: whether it did more on the error's line than the first run. */
static bool got_past_error(const Evidence *self) {
    const StsSpan *span = &self->finding->span;
    int line = span->file == 0 ? sts_line_changes_follow(self->diff, span->line) : span->line;
    return count_steps_on(self->trial, span->file, line) >
           count_steps_on(self->original, span->file, span->line);
}

static bool uses_touched_values(const Evidence *self, int last) {
    g_autofree bool *is_needed = g_new0(bool, sts_recording_get_n_tensors(self->trial) + 1);
    for (int index = last; index >= 0; index--) {
        const StsStep *step = sts_recording_get_step(self->trial, index);
        bool feeds = index == last;
        for (int i = 0; i < step->n_outputs; i++)
            feeds |= is_needed[step->outputs[i]];
        if (feeds && is_touched(self, &step->span))
            return true;
        for (int i = 0; feeds && i < step->n_inputs; i++)
            is_needed[step->inputs[i]] = true;
    }
    return false;
}

/* The trails of a diagnosed error say which lines have a part in it. Without them, whatever works
 * on the fix's values is suspect. */
static bool arises_from_fix(const Evidence *self, const StsFinding *error) {
    static const char *const bystanders[] = {"NameError", "ImportError", "ModuleNotFoundError",
                                             "FileNotFoundError", NULL};
    if (is_touched(self, &error->span))
        return true;
    for (guint i = 0; i < error->trails->len; i++) {
        const GPtrArray *clues = ((StsTrail *)error->trails->pdata[i])->clues;
        for (guint j = 0; j < clues->len; j++)
            if (is_touched(self, &((StsClue *)clues->pdata[j])->span))
                return true;
    }
    const StsErrorRecord *record = sts_recording_get_error(self->trial);
    if (g_str_equal(error->kind, STS_KIND_UNSUPPORTED) || g_strv_contains(bystanders, record->type))
        return false;
    if (record->step < 0 || sts_recording_get_step(self->trial, record->step)->node >= 0)
        return true;
    return error->trails->len < 2 && uses_touched_values(self, record->step);
}

static const StsSpan *get_outermost(const StsStep *step) {
    return step->n_frames > 0 ? &step->frames[0].span : &step->span;
}

/* Returns: (nullable): what the outermost call around the problem gave, the first time. */
static const StsTensorRecord *find_result(const Evidence *self) {
    if (self->finding->step < 0)
        return NULL;
    const StsSpan *call =
        get_outermost(sts_recording_get_step(self->original, self->finding->step));
    const StsTensorRecord *result = NULL;
    for (int i = 0; i < sts_recording_get_n_steps(self->trial); i++) {
        const StsStep *step = sts_recording_get_step(self->trial, i);
        if (!has_become(self, call, get_outermost(step)) && result != NULL)
            break;
        if (has_become(self, call, get_outermost(step)) && step->n_outputs > 0 && step->node < 0)
            result = sts_recording_get_tensor(self->trial, step->outputs[0]);
    }
    return result;
}

static char *describe_run(const Evidence *self) {
    const StsTensorRecord *result = find_result(self);
    if (result == NULL || result->rank == 0)
        return g_strdup(_("Runs to the end"));
    StsSizesText shape = sts_sizes_text(result->rank, result->shape);
    /* Translators: the name of a tensor, and its shape. */
    return result->name != NULL ? g_strdup_printf(_("Runs, %s is %s"), result->name, shape.text)
                                : g_strdup_printf(_("Runs and gives %s"), shape.text);
}

static char *describe_silence(const Evidence *self) {
    const StsFinding *finding = self->finding;
    bool is_about_shape = finding->step >= 0 && finding->picture == STS_PICTURE_BROADCAST;
    for (int i = 0; is_about_shape && i < sts_recording_get_n_steps(self->trial); i++) {
        const StsStep *step = sts_recording_get_step(self->trial, i);
        const StsStep *old = sts_recording_get_step(self->original, finding->step);
        if (step->n_outputs == 0 || old->n_outputs == 0 || !g_str_equal(step->op, old->op) ||
            !has_become(self, &old->span, &step->span) || step->span.column != old->span.column)
            continue;
        const StsTensorRecord *now = sts_recording_get_tensor(self->trial, step->outputs[0]);
        const StsTensorRecord *then = sts_recording_get_tensor(self->original, old->outputs[0]);
        if (sts_records_share_shape(now, then))
            break;
        return g_strdup_printf(_("Gives %s"), sts_sizes_text(now->rank, now->shape).text);
    }
    return g_strdup(_("The warning is gone"));
}

static StsVerdict fail_with(const StsFinding *error) {
    return (StsVerdict){STS_FIX_FAILS, false,
                        g_strdup_printf(_("Stops at line %d: %s"), error->span.line, error->title)};
}

static StsVerdict leave_undecided(const Evidence *self) {
    return (StsVerdict){STS_FIX_UNTRIED, false,
                        sts_recording_get_ending(self->trial) == STS_ENDING_TIME_BOUND
                            ? g_strdup(_("Its trial ran out of time"))
                            : sts_recording_describe_cause(self->trial)};
}

static const StsFinding *get_new_error(const Evidence *self) {
    const StsFinding *first = self->new_findings->len > 0 ? self->new_findings->pdata[0] : NULL;
    return first != NULL && first->severity == STS_FINDING_ERROR ? first : NULL;
}

static StsVerdict judge_error(const Evidence *self) {
    const StsFinding *error = get_new_error(self), *warning = find_new(self, STS_FINDING_WARNING);
    if (error != NULL && (!got_past_error(self) || arises_from_fix(self, error)))
        return fail_with(error);
    if (error != NULL)
        return (StsVerdict){STS_FIX_WORKS, true,
                            g_strdup_printf(_("Gets past this, then stops at line %d: %s"),
                                            error->span.line, error->title)};
    bool is_finished = sts_recording_get_ending(self->trial) == STS_ENDING_FINISHED;
    if (!is_finished && !got_past_error(self))
        return leave_undecided(self);
    if (warning != NULL)
        return (StsVerdict){STS_FIX_WORKS, is_touched(self, &warning->span),
                            g_strdup_printf(_("Runs, with a warning on line %d: %s"),
                                            warning->span.line, warning->title)};
    return (StsVerdict){STS_FIX_WORKS, false,
                        is_finished ? describe_run(self)
                                    : g_strdup(_("Gets past this; the trial ended early"))};
}

static StsVerdict judge_warning(const Evidence *self) {
    const StsFinding *error = find_new(self, STS_FINDING_ERROR);
    if (error != NULL)
        return fail_with(error);
    for (guint i = 0; i < self->new_findings->len; i++) {
        const StsFinding *new = self->new_findings->pdata[i];
        bool is_same = g_str_equal(new->kind, self->finding->kind) &&
                       has_become(self, &self->finding->span, &new->span);
        if (is_same || (is_touched(self, &new->span) && !was_there(self, new)))
            return (StsVerdict){
                STS_FIX_FAILS, false,
                g_strdup_printf(_("Leaves a warning on line %d: %s"), new->span.line, new->title)};
    }
    /* A trial that was cut short may not have come as far as the evidence. */
    if (sts_recording_get_ending(self->trial) != STS_ENDING_FINISHED &&
        get_new_error(self) == NULL &&
        sts_recording_get_n_steps(self->trial) < sts_recording_get_n_steps(self->original))
        return leave_undecided(self);
    const StsFinding *warning = find_new(self, STS_FINDING_WARNING);
    if (warning != NULL)
        return (StsVerdict){STS_FIX_WORKS, true,
                            g_strdup_printf(_("Runs, with a warning on line %d: %s"),
                                            warning->span.line, warning->title)};
    return (StsVerdict){STS_FIX_WORKS, false, describe_silence(self)};
}

StsVerdict sts_verdict_reach(StsRecording *original, const GPtrArray *findings,
                             const StsFinding *finding, StsRecording *trial) {
    g_autoptr(GPtrArray) new_findings = sts_diagnose(trial);
    g_autoptr(StsLineChanges) diff = sts_line_changes_new(
        sts_recording_get_source(original, 0)->text, sts_recording_get_source(trial, 0)->text);
    Evidence evidence = {original, trial, findings, new_findings, finding, diff};
    return finding->severity == STS_FINDING_ERROR ? judge_error(&evidence)
                                                  : judge_warning(&evidence);
}
