/* `stridescope run`: the worker is the script's own process, or that of one of its ranks. */
#pragma once

#include "app/core/sts-direct-run.h"

/* Returns: the exit status, if it returns. */
int sts_direct_main(const StsDirectRun *run);
