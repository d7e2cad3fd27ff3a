#include "tests/break/failing-memory.h"

#include "engine/cpu/sts-cpu.h"

static struct {
    int n_asked, nth; /* an `nth` of 0 fails none */
    bool for_good;
} plan;

static void *allocate(int device_index, int64_t n_bytes) {
    if (plan.nth > 0 && ++plan.n_asked >= plan.nth && (plan.for_good || plan.n_asked == plan.nth))
        return NULL;
    return sts_cpu_backend()->allocate(device_index, n_bytes);
}

void failing_memory_start(void) {
    static StsBackend backend;
    backend = *sts_cpu_backend();
    backend.allocate = allocate;
    sts_backend_register(STS_DEVICE_CPU, &backend);
    sts_backend_register(STS_DEVICE_CUDA, &backend);
}

void failing_memory_arm(int nth, bool for_good) {
    plan.n_asked = 0;
    plan.nth = nth;
    plan.for_good = for_good;
}

bool failing_memory_disarm(void) {
    bool has_failed = plan.nth > 0 && plan.n_asked >= plan.nth;
    plan.nth = 0;
    return has_failed;
}
