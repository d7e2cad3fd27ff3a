/* What is wrong with a workspace's latest run, worked out in another thread a moment after it ends.
 * The findings of one run stay until those of the next are there. Use it from the main thread.
 *
 * Signals, all `void handler(StsDiagnosis *, gpointer)`:
 *   "changed"         there are other findings; what the getters lent is gone
 *   "fixes-changed"   trials began or ended, or fixes can no longer, or again, be applied
 *   "chosen"          another finding is the one to show large
 *   "place-changed"   a place in the source was pointed to, or no longer is */
#pragma once

#include "engine/explain/diagnose/state/sts-oddities.h"
#include "ui/scene/debug/sts-evidence.h"
#include "ui/sts-workspace-private.h"

#define STS_TYPE_DIAGNOSIS (sts_diagnosis_get_type())
G_DECLARE_FINAL_TYPE(StsDiagnosis, sts_diagnosis, STS, DIAGNOSIS, GObject)

/* Returns: (transfer none): the one of @workspace, which lives as long as that does. */
StsDiagnosis *sts_diagnosis_of(StsWorkspace *workspace);

/* Returns: (transfer none) (nullable): the run that was diagnosed. */
StsRecording *sts_diagnosis_get_recording(StsDiagnosis *self);
/* Whether that is the latest run, and the shown text is still its script. */
bool sts_diagnosis_is_current(StsDiagnosis *self);
int sts_diagnosis_get_n_findings(StsDiagnosis *self);
const StsFinding *sts_diagnosis_get_finding(StsDiagnosis *self, int index);
/* The findings but for a gap of ours. */
int sts_diagnosis_count_problems(StsDiagnosis *self);
/* Borrows from @self until "changed". */
StsEvidence sts_diagnosis_get_evidence(StsDiagnosis *self, const StsFinding *finding);

/* Where the run first has a NaN, or else an infinity; the step is -1 if it never does. */
const StsOddPlace *sts_diagnosis_get_first_odd(StsDiagnosis *self, bool is_nan);

/* The finding that is shown large, or -1. */
int sts_diagnosis_get_chosen(StsDiagnosis *self);
/* Points to its place too. */
void sts_diagnosis_choose(StsDiagnosis *self, int index);

/* Selects @step, if it is not -1, and brings @span into view, in whichever file it lies. */
void sts_diagnosis_point_to(StsDiagnosis *self, const StsSpan *span, int step);
/* Returns: (nullable): that span, until the selection moves. */
const StsSpan *sts_diagnosis_get_place(StsDiagnosis *self);

/* Fixes are tried only while they are wanted, and an edit ends the trials. */
void sts_diagnosis_want_trials(StsDiagnosis *self, bool wanted);
bool sts_diagnosis_is_trying(StsDiagnosis *self);

/* Whether the source @file can be edited now: it is the script, and still as it was run. */
bool sts_diagnosis_can_edit(StsDiagnosis *self, int file);
/* Each is one undoable edit followed by a run, or nothing if the file cannot be edited. */
void sts_diagnosis_apply(StsDiagnosis *self, const StsFinding *finding, const StsFix *fix);
void sts_diagnosis_ignore(StsDiagnosis *self, const StsFinding *finding);

/* Returns: (transfer none) (nullable): the last run with steps before the diagnosed one. */
StsRecording *sts_diagnosis_get_previous_run(StsDiagnosis *self);
