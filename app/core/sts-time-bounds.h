/* How long the runs that nobody asked for may take. */
#pragma once

/* In milliseconds: for a live run that names no bound, and for all the trials of a diagnosis. */
int sts_time_bounds_get_live_run(void);
int sts_time_bounds_get_trials(void);

/* Multiplies both from now on, so that what a test sees does not depend on the machine's speed. */
void sts_time_bounds_stretch(int factor);
