/* What the files of the module's runtime share. */
#pragma once

#include "cuda/sts-cuda-abi.h"
#include "cuda/sts-cuda.h"

#define STS_CUDA_MAX_GPUS 64
/* For sts_cuda_conclude_wait(). */
#define STS_CUDA_ALL_STREAMS (-1)
#define STS_CUDA_NO_STREAM (-2)

extern const StsCudaHost *sts_cuda_host;

/* sts-cuda-errors.c */
bool sts_cuda_has_told_loss(void);
/* Fails if an earlier error has ended this process's use of CUDA. */
gboolean sts_cuda_check_alive(GError **error);
/* Work is about to be queued for the present step. */
void sts_cuda_note_work(int gpu, int64_t stream);
/* Checks the @result of a wait, and then the indices. @stream: all its work is done, if so. */
gboolean sts_cuda_conclude_wait(cudaError_t result, const char *call, int gpu, int64_t stream,
                                GError **error);

/* sts-cuda-indices.c: fails if a kernel has met a bad index since this was last asked. */
gboolean sts_cuda_collect_indices(int gpu, bool is_all_done, GError **error);

/* sts-cuda-streams.c */
gboolean sts_cuda_select(int gpu, GError **error);
/* Also makes @gpu current. */
gboolean sts_cuda_find_stream(int gpu, int64_t number, cudaStream_t *stream, GError **error);
void sts_cuda_add_streams(StsBackend *backend, StsGpuDriver *driver);

/* sts-cuda-memory.c: call it after sts_cuda_add_primitives(), whose `copy` it wraps. */
void sts_cuda_add_memory(StsBackend *backend, StsGpuDriver *driver);

/* cuda/libraries/sts-cuda-driver.c */
extern const struct StsUserKernelApi sts_cuda_user_kernels;
