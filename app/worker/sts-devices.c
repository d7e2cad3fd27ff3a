#include "app/worker/sts-python.h"

#include "app/worker/sts-devices.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <unistd.h>

#include "app/core/sts-gpu-count.h"
#include "app/worker/gpu/sts-cuda-loader.h"
#include "app/worker/ranks/sts-rank.h"
#include "app/worker/trace/sts-clock.h"
#include "app/worker/trace/sts-trace.h"
#include "engine/cpu/sts-cpu.h"
#include "engine/tensor/device/sts-pinned.h"

static pid_t owner; /* the process that has started CUDA, if one has */

/* Not through Python, since it comes from the middle of an op. */
static void announce_stand_in(void) {
    if (sts_rank.number > 0)
        return;
    sts_clock_pause();
    (void)fprintf(stderr, "stridescope: %s\n",
                  _("The script’s “cuda” is a simulated GPU. It keeps a GPU’s rules and counts "
                    "memory as PyTorch does, but it computes on the CPU, so its times are no "
                    "GPU’s."));
    sts_clock_resume();
}

static StsCudaPlace get_place(void) {
    StsCudaPlace place;
    sts_trace_get_place(&place.step, &place.line);
    return place;
}

static bool start_cuda(void) {
    sts_cuda_set_place_finder(get_place);
    if (!sts_cuda_start())
        return false;
    owner = getpid();
    return true;
}

/* Loading the module is no part of the step that happens to need it first. */
static void replace_stand_ins(void) {
    sts_clock_pause();
    if (start_cuda())
        sts_gpus_set_role(STS_GPUS_AVAILABLE, NULL);
    sts_clock_resume();
}

static char *explain_absence(void) {
    g_autofree char *cause = sts_cuda_status_dup_cause(sts_cuda_probe());
    g_autofree char *advice = sts_cuda_status_dup_advice(sts_cuda_probe());
    return g_strjoin(" ", cause, advice, NULL);
}

char *sts_devices_prepare(const StsRunOptions *options, bool is_confined, bool is_recorded) {
    static const StsGpuRole roles[] = {[STS_RUN_ON_CPU] = STS_GPUS_STAND_IN,
                                       [STS_RUN_ON_META] = STS_GPUS_AVAILABLE,
                                       [STS_RUN_ON_SIM] = STS_GPUS_DEFAULT,
                                       [STS_RUN_ON_CUDA] = STS_GPUS_DEFAULT};
    bool shapes_only = options->device == STS_RUN_ON_META;
    int64_t usual_capacity = shapes_only ? STS_CACHE_MAX_BYTES : STS_DEFAULT_GPU_MEMORY;
    sts_device_set_shapes_only(shapes_only);
    sts_backend_register(STS_DEVICE_CUDA, sts_cpu_backend());
    for (int i = sts_count_simulated_gpus(options); i > 0; i--)
        sts_gpus_add_simulated(options->gpu_memory > 0 ? options->gpu_memory : usual_capacity);
    sts_gpus_set_role(roles[options->device], announce_stand_in);
    if (roles[options->device] == STS_GPUS_DEFAULT)
        sts_device_set_default((StsDevice){STS_DEVICE_CUDA, -1});
    sts_gpu_settings.draws_on_cpu = options->is_compared;
    if (is_recorded)
        sts_gpu_settings.pace =
            options->level == STS_LEVEL_PROFILE ? STS_PACE_FREE : STS_PACE_STEPWISE;
    if (is_confined)
        return NULL;
    /* Whoever sizes the simulated GPUs means to use them. */
    if (options->device == STS_RUN_ON_CPU && sts_count_asked_gpus(options) == 1 &&
        options->gpu_memory == 0 && !options->is_compared)
        sts_gpus_set_finder(replace_stand_ins);
    return options->device != STS_RUN_ON_CUDA || start_cuda() ? NULL : explain_absence();
}

gboolean sts_devices_conclude(GError **error) {
    /* The script has been told of a loss, and may have caught it. */
    return owner != getpid() || sts_cuda_get_module()->is_lost() || sts_gpus_settle(error);
}

void sts_devices_release_caches(void) {
    if (owner != getpid())
        return;
    for (int index = 0; index < sts_gpus_get_count(); index++)
        sts_cache_empty(sts_gpus_get(index)->cache);
    sts_pinned_empty_cache();
}
