/* What the window and its panes need of a workspace, beyond what the builder does. */
#pragma once

#include "app/core/remote/sts-outside.h"
#include "app/core/sts-session.h"
#include "ui/model/sts-text-diff.h"
#include "ui/scene/sts-subject.h"
#include "ui/sts-workspace.h"

StsWorkspace *sts_workspace_new(StsSession *session);
/* Returns: (transfer none) */
StsSession *sts_workspace_get_session(StsWorkspace *self);

/* Starts afresh with @text, without undo history, and runs it live. The last step on @line is
 * selected; with 0, the last of all; see STS_FIRST_STEP too. @path: (nullable). */
void sts_workspace_load(StsWorkspace *self, const char *text, const char *path, int line);
/* Shows a saved recording and its script, which cannot be edited. A failure changes nothing. */
void sts_workspace_open_recording_async(StsWorkspace *self, GFile *file, GCancellable *cancellable,
                                        GAsyncReadyCallback callback, gpointer data);
gboolean sts_workspace_open_recording_finish(GAsyncResult *result, GError **error);

/* What scripts run on; the fields are those of StsRunOptions. */
typedef struct {
    StsRunDevice kind;
    int n_gpus;
    int64_t gpu_memory;
    int n_ranks;
} StsWorkspaceDevice;

StsWorkspaceDevice sts_workspace_get_device(StsWorkspace *self);
bool sts_workspace_has_device(StsWorkspace *self, StsWorkspaceDevice device);
/* Runs the script again if that makes a difference. */
void sts_workspace_set_device(StsWorkspace *self, StsWorkspaceDevice device);
/* While it is set, Run goes there and nothing runs live but the builder's pending script. Loading
 * another script unsets it. @outside: (nullable) */
void sts_workspace_set_outside(StsWorkspace *self, const StsOutside *outside);
/* Returns: (transfer none) (nullable) */
const StsOutside *sts_workspace_get_outside(StsWorkspace *self);
/* Whether the latest run went there. */
bool sts_workspace_ran_outside(StsWorkspace *self);
/* While it is set, Run measures time and keeps no values; a live run fetches those afterwards. */
void sts_workspace_set_profiling(StsWorkspace *self, bool profiling);
bool sts_workspace_is_profiling(StsWorkspace *self);
/* Those of the latest run, with the shown text; they borrow from the workspace. */
StsRunOptions sts_workspace_get_run_options(StsWorkspace *self);

/* Runs the script as freely as the latest run did. */
void sts_workspace_repeat_run(StsWorkspace *self);
/* Both run the script again if that makes a difference. */
void sts_workspace_set_path(StsWorkspace *self, const char *path);
void sts_workspace_set_import_paths(StsWorkspace *self, const char *const *paths);

/* Returns: (transfer none): the pending script if there is one, else the script. */
const char *sts_workspace_get_shown_text(StsWorkspace *self);
/* How the shown text (new) differs from the shown recording's script (old). */
StsLineDiff sts_workspace_get_drift(StsWorkspace *self);
/* Whether the latest run followed an edit of the buffer, as opposed to `apply` or `load`. */
bool sts_workspace_was_typed(StsWorkspace *self);
/* Whether the run in progress has lasted long enough to be worth mentioning. */
bool sts_workspace_is_slow(StsWorkspace *self);

/* The shown recording and selection, resolved; its step is -1 if there is nothing to draw. */
StsSubject sts_workspace_get_subject(StsWorkspace *self);
int sts_workspace_get_n_steps(StsWorkspace *self);
/* To the next part or step for a @direction of 1, back for -1; nothing happens at the ends. */
void sts_workspace_move_step(StsWorkspace *self, int direction);
bool sts_workspace_can_move(StsWorkspace *self, int direction);
/* Returns: (nullable): the closed fold that is selected, or else the open one around the selection.
 */
const StsFold *sts_workspace_find_fold(StsWorkspace *self, bool to_open);
/* Opens or closes a fold of the subject's outline. */
void sts_workspace_toggle_fold(StsWorkspace *self, const StsFold *fold);
/* Shows the last part of the selected step in @view, if that applies to it. */
void sts_workspace_select_view(StsWorkspace *self, StsView view);
/* Shows the selected tensor beside the record @tensor. */
void sts_workspace_compare_with(StsWorkspace *self, int tensor);
/* @picture: (nullable): for comparisons, in place of the bundled one. */
void sts_workspace_set_picture(StsWorkspace *self, cairo_surface_t *picture);
/* Selects all that @subject says, in the shown recording. */
void sts_workspace_choose(StsWorkspace *self, const StsSubject *subject);
