/* What a step says of the launch of a script's own kernel; see engine/record/sts-launch-steps.h. */
#pragma once

#include "engine/record/sts-recording.h"

/* Borrows from its step. */
typedef struct {
    const char *kernel;
    int64_t grid[3], block[3]; /* within what a GPU accepts */
    const char *numbers;       /* "n=10, scale=0.5" */
    bool has_loop, has_run;
} StsLaunchStep;

/* FALSE if @step is no launch, or one that failed. */
bool sts_launch_step_read(StsLaunchStep *self, const StsStep *step);
/* It can be beyond the range of an integer. */
double sts_launch_step_count_threads(const StsLaunchStep *self);
/* Whether the kernel was given @number as an argument. */
bool sts_launch_step_has_number(const StsLaunchStep *self, int64_t number);
