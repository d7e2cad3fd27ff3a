/* The parts of test-window-use. */
#pragma once

#include "tests/window/sts-harness.h"
#include "tests/window/sts-scratch.h"

void test_tour(void);
void sts_add_key_cases(void);
void sts_add_task_cases(void);

/* Returns: (transfer none): the path of a profiler trace whose GPU waits for a DataLoader. */
const char *sts_write_idle_trace(StsScratch *scratch);
/* Until the Profile page shows the charts, findings and table of the latest run. */
void sts_wait_for_charts(StsHarness *h);
