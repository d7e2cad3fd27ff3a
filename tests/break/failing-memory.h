/* The CPU's back end, with an allocator that fails when told to. */
#pragma once

#include "engine/tensor/sts-backend.h"

/* Registers it for the CPU and for simulated GPUs. */
void failing_memory_start(void);
/* Fails the @nth allocation from now, counting from 1, and with @for_good all after it too. */
void failing_memory_arm(int nth, bool for_good);
/* Returns: whether any allocation has failed since it was armed. */
bool failing_memory_disarm(void);

void add_allocation_tests(void);
