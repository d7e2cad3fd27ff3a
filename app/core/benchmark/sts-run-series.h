/* The session of a task that needs several runs, one after another. */
#pragma once

#include "app/core/sts-session.h"

typedef struct {
    StsSession *session; /* NULL once the series has ended */
    GTask *task;
    GSourceFunc go_on;
    GSource *cancelled, *next;
} StsRunSeries;

/* Both functions are given @task, in its own main context. @go_on is called after each run, and
 * starts another or ends the series; @on_cancelled must end it. */
void sts_run_series_begin(StsRunSeries *self, GTask *task, GSourceFunc go_on,
                          GCancellableSourceFunc on_cancelled);
/* Stops the run that is going on, if one is. */
void sts_run_series_end(StsRunSeries *self);
