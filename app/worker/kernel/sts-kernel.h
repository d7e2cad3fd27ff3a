/* A kernel of the script's own, as torch.cuda._compile_kernel makes and launches it. */
#pragma once

#include "app/worker/kernel/sts-kernel-log.h"
#include "app/worker/kernel/sts-kernel-signature.h"
#include "app/worker/kernel/sts-nvrtc.h"
#include "cuda/sts-user-kernel.h"
#include "engine/ops/sts-value.h"
#include "engine/tensor/device/sts-gpus.h"

typedef struct {
    char *source, *name;
    GStrv options; /* as NVRTC got them */
    StsKernelSignature signature;
    StsNvrtcResult compiled; /* all zero without NVRTC */
    int64_t shared_allowance;
    StsLoadedKernel *loaded[STS_MAX_CARDS];
} StsUserKernel;

/* Each of the last three may be NULL. */
typedef struct {
    const char *source, *name;
    const char *capability; /* such as "86" */
    const char *const *include_folders, *const *options;
} StsKernelRequest;

/* Compiles for @gpu; without NVRTC, a simulated GPU gets a kernel that nothing has checked.
 * @complaints: (out) (transfer full) (nullable): of StsComplaint.
 * Returns: (transfer full) (nullable): NULL with @error, or with errors among @complaints. */
StsUserKernel *sts_kernel_new(const StsKernelRequest *request, const StsGpuDevice *gpu,
                              GArray **complaints, GError **error);
void sts_kernel_free(StsUserKernel *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsUserKernel, sts_kernel_free)

/* Returns: (transfer none) (nullable): the kernel on a real @gpu, loaded the first time. */
StsLoadedKernel *sts_kernel_load(StsUserKernel *self, const StsGpuDevice *gpu, GError **error);
/* Lets launches have @n_bytes of dynamic shared memory, from 48 KiB up. */
gboolean sts_kernel_allow_shared(StsUserKernel *self, const StsGpuDevice *gpu, int64_t n_bytes,
                                 GError **error);

typedef struct {
    int64_t grid[3], block[3], shared_bytes;
    int n_arguments;
    const StsValue *arguments; /* tensors, ints and floats */
} StsLaunchRequest;

/* Whether a GPU would accept the launch, and the kernel read its arguments as they are meant. */
gboolean sts_kernel_check_launch(const StsUserKernel *self, const StsGpuDevice *gpu,
                                 const StsLaunchRequest *request, GError **error);
/* Checks the launch and makes it a step, on the current stream. On a simulated @gpu the kernel does
 * not run, and the tensors that it could write to lose their values. */
gboolean sts_kernel_launch(StsUserKernel *self, const StsGpuDevice *gpu,
                           const StsLaunchRequest *request, GError **error);

/* Returns: (nullable): NULL if the parameters are not known. */
static inline const StsKernelParameter *sts_kernel_get_parameter(const StsUserKernel *self,
                                                                 int place) {
    const GArray *parameters = self->signature.parameters;
    return parameters != NULL ? &g_array_index(parameters, StsKernelParameter, place) : NULL;
}
