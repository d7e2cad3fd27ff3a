#include "app/core/sts-time-bounds.h"

#define LIVE_RUN_MS 5000
#define TRIALS_MS 10000

static int stretch = 1;

int sts_time_bounds_get_live_run(void) { return LIVE_RUN_MS * stretch; }

int sts_time_bounds_get_trials(void) { return TRIALS_MS * stretch; }

void sts_time_bounds_stretch(int factor) { stretch = factor; }
