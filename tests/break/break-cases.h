/* The parts of test-break. */
#pragma once

void add_save_tests(void);
void add_killed_worker_tests(void);
void add_confinement_tests(void);
