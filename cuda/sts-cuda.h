/* What the module's primitives are given by its runtime; for C and for C++.
 *
 * sts_fail() and its kin, sts_dtype_*() and sts_scalar_*() work here as in the engine. The default
 * dtype is not shared with it. */
#pragma once

#include <cuda_runtime_api.h>
#include <glib.h>

G_BEGIN_DECLS

#include "cuda/sts-bad-index-flag.h"
#include "engine/tensor/sts-backend.h"
#include "engine/tensor/sts-error.h"

#define STS_CUDA_MAX_SCRATCH 16

/* One primitive's use of a GPU. Start from all zeros, and declare it with g_auto(). */
typedef struct {
    int gpu;
    cudaStream_t stream; /* everything goes on it */
    int n_multiprocessors;
    int compute_capability; /* 86 for 8.6 */
    int n_scratch;
    void *scratch[STS_CUDA_MAX_SCRATCH];
} StsCudaWork;

/* Makes @gpu current and finds this thread's stream of it. */
gboolean sts_cuda_begin(StsCudaWork *work, int gpu, GError **error);
/* Gives back the scratch memory. The work need not be done: it is reused on the same stream only.
 */
void sts_cuda_end(StsCudaWork *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StsCudaWork, sts_cuda_end)

/* Returns: uninitialised device memory from the caching allocator, aligned to 512 bytes and valid
 * until sts_cuda_end(); or NULL with @error. @n_bytes may be 0. */
void *sts_cuda_take_scratch(StsCudaWork *work, int64_t n_bytes, GError **error);

/* Turns a failure of @call, such as "cudaLaunchKernel" or a kernel's name, into @error. It clears
 * an error that can be cleared, and remembers one that cannot. */
gboolean sts_cuda_check(cudaError_t result, const char *call, GError **error);
#define STS_CUDA_CALL(error, function, ...) sts_cuda_check(function(__VA_ARGS__), #function, error)

/* Waits for the stream. A primitive does so only where the host needs a value to go on. */
gboolean sts_cuda_wait(const StsCudaWork *work, GError **error);
/* Copies to any host memory, and waits. */
gboolean sts_cuda_read(const StsCudaWork *work, void *host, const void *from, int64_t n_bytes,
                       GError **error);
/* Copies from any host memory, which is free again on return, without waiting for the stream. */
gboolean sts_cuda_write(const StsCudaWork *work, void *to, const void *host, int64_t n_bytes,
                        GError **error);

/* Returns: a device address to give to one launch, or NULL with @error. */
StsBadIndex *sts_cuda_watch_indices(const StsCudaWork *work, GError **error);
/* Call it after that launch. It waits, and fails with STS_ERROR_INDEX if the flag was raised; in a
 * profiled run it leaves both to the next wait of the script's own. */
gboolean sts_cuda_check_indices(const StsCudaWork *work, GError **error);

/* torch.backends.cuda.matmul.allow_tf32 */
bool sts_cuda_allows_tf32(void);

/* Defined in cuda/kernels: sets every primitive from `copy` on. The runtime itself sees to copies
 * between two GPUs, so `copy` gets operands of one. */
void sts_cuda_add_primitives(StsBackend *backend);

G_END_DECLS
