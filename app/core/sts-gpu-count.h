/* How many simulated GPUs a run has. */
#pragma once

#include "app/core/sts-run-options.h"

/* Those that the user asked for, by an option or by a line "# stridescope: gpus=2" in the text;
 * from 1 to STS_MAX_SIMULATED_GPUS. */
int sts_count_asked_gpus(const StsRunOptions *options);
/* The same, but at least one for each rank. */
int sts_count_simulated_gpus(const StsRunOptions *options);
