/* Tries the fixes of findings: each fixed script gets a confined run with the seed of every live
 * run and a throwaway folder, within one time limit for all.
 *
 * Every fix ends up with its state and, unless it simply was not reached, an outcome. Those of a
 * finding are then sorted: working, untried, failed, each in its former order. Do not offer the
 * failed ones. A fix of an imported file stays untried. Try nothing for a recording that was opened
 * from a file: its script is not the user's to run. */
#pragma once

#include "app/core/sts-session.h"
#include "engine/explain/diagnose/sts-finding.h"

/* @session lends its worker; its own run goes on undisturbed.
 * @options: of the run that made @recording; its text, mode, level and time limit are not used.
 * @findings: (element-type StsFinding): from sts_diagnose(). They are changed only just before
 * @callback, and not at all once @cancellable is cancelled. */
void sts_trials_run_async(StsSession *session, const StsRunOptions *options,
                          StsRecording *recording, GPtrArray *findings, GCancellable *cancellable,
                          GAsyncReadyCallback callback, gpointer user_data);
/* Fails only by being cancelled. */
gboolean sts_trials_run_finish(StsSession *session, GAsyncResult *result, GError **error);

/* For subcommands and tests: the same in a worker of its own. Needs no main loop. */
void sts_trials_run(const StsRunOptions *options, StsRecording *recording, GPtrArray *findings);
