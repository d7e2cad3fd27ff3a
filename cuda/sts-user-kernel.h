/* What the CUDA module does with a kernel that the script wrote and NVRTC has compiled. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* From this much dynamic shared memory on, a kernel must ask for it. */
#define STS_USUAL_SHARED_BYTES (48 << 10)

typedef struct {
    const void *cubin, *ptx; /* one may be NULL */
    const char *symbol;
    /* What they were made of, for the tests' stand-in driver, which compiles it for the CPU. */
    const char *source, *name;
    const char *const *options;
} StsKernelCode;

typedef struct StsLoadedKernel StsLoadedKernel;

typedef struct StsUserKernelApi {
    /* Returns: (transfer none): it lasts as long as the process; or NULL with @error. */
    StsLoadedKernel *(*load)(int gpu, const StsKernelCode *code, GError **error);
    gboolean (*allow_shared)(int gpu, StsLoadedKernel *kernel, int64_t n_bytes, GError **error);
    /* On the current stream. @arguments: a pointer to the value of each parameter. */
    gboolean (*launch)(int gpu, StsLoadedKernel *kernel, const int64_t grid[3],
                       const int64_t block[3], int64_t shared_bytes, void **arguments,
                       GError **error);
} StsUserKernelApi;
