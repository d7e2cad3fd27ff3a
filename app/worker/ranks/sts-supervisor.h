/* The process that starts the ranks of a run, and ends them all if one fails. */
#pragma once

#include "app/core/sts-direct-run.h"

/* Returns: the exit status: that of the rank that failed first, or 0. */
int sts_supervisor_main(const StsDirectRun *run);

/* Starts a worker that dies with this thread. @environment: (nullable)
 * Returns: its process, which the caller must reap; or -1 with @error. */
GPid sts_supervisor_spawn(const StsDirectRun *run, char **environment, GError **error);
