/* A stand-in for the CUDA runtime: a shared library with the functions of cuda_runtime_api.h that
 * the module calls, and these besides. It is as unforgiving as a GPU may be:
 *
 * - Work on a stream is put off until something waits for it, and then only that much is done.
 * - Device memory starts as 0xFF, and cannot be touched outside a piece of work.
 * - A wrong pointer in a launch is a sticky cudaErrorIllegalAddress when the kernel's turn comes.
 *
 * STS_STANDIN in the environment holds settings, as in "gpus=2,fail-launch=3":
 *   gpus=N         how many there are; 2 by default
 *   memory=BYTES   of each; 1 GiB by default
 *   driver=N       its version; 0 for none, and below the runtime's major version too old
 *   fail-malloc=N  the Nth cudaMalloc finds the GPU full, and so does every later one
 *   fail-launch=N  the Nth kernel meets an illegal address
 *   no-code=1      no kernel was compiled for this GPU
 *   peers=0        the GPUs cannot reach each other's memory */
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Applies such settings on top of the present ones; counts start again from here. */
void sts_standin_configure(const char *settings);
/* Drops the work that is waiting and forgets a sticky error, as if in a new process. */
void sts_standin_recover(void);

/* A kernel, or a call of a stand-in library. */
typedef struct {
    const char *name; /* mangled or plain; must last */
    unsigned grid[3], block[3];
    size_t shared_bytes; /* the dynamic ones */
    /* Runs with the memory of its GPU open. Whatever else than cudaSuccess it returns is sticky. */
    cudaError_t (*run)(void *data);
    void *data;
    void (*free_data)(void *data); /* (nullable): called in every case */
    /* Each must be NULL, or point into or just past memory that the current GPU can reach. */
    const void *const *pointers;
    int n_pointers;
    size_t allowed_shared_bytes; /* if it has asked for more than the usual */
} StsStandinKernel;

/* As cudaLaunchKernel(), with its checks of the grid, block, shared memory and stream. */
cudaError_t sts_standin_launch(const StsStandinKernel *kernel, cudaStream_t stream);
/* Whether a kernel on the current GPU could touch these bytes. */
bool sts_standin_is_reachable(const void *address, size_t n_bytes);
/* For the caching allocator: under ASan, bytes of a segment that are not in use are poisoned, from
 * the time that @stream gets here. */
void sts_standin_note_block(void *data, size_t n_bytes, cudaStream_t stream, bool in_use);

typedef struct {
    int64_t n_launches, n_copies, n_mallocs;
    int64_t n_waits;   /* calls that make the host wait for the GPU */
    int64_t n_waiting; /* pieces of work not yet done */
    int64_t device_bytes, pinned_bytes, n_events;
} StsStandinCounts;

StsStandinCounts sts_standin_get_counts(void);

/* What a stand-in for CUPTI hears. Times are ns of CLOCK_REALTIME. */

typedef enum {
    STS_STANDIN_KERNEL,
    STS_STANDIN_COPY,
    STS_STANDIN_MEMSET,
    STS_STANDIN_ALLOCATE,
    STS_STANDIN_RELEASE,
    STS_STANDIN_WAIT_DEVICE,
    STS_STANDIN_WAIT_STREAM,
    STS_STANDIN_WAIT_EVENT,
    STS_STANDIN_STREAM_WAITS, /* cudaStreamWaitEvent */
} StsStandinKind;

typedef enum { STS_STANDIN_PAGEABLE, STS_STANDIN_PINNED, STS_STANDIN_DEVICE } StsStandinMemory;

typedef struct {
    StsStandinKind kind;
    uint32_t correlation; /* of the call that asked for it */
    uint64_t start, end;
    int gpu;
    uint32_t stream;  /* unique in the process; 0 where none applies */
    const char *name; /* of a kernel, as are the next three */
    unsigned grid[3], block[3];
    size_t shared_bytes;
    uint64_t n_bytes, address;
    StsStandinMemory from, to; /* an allocation, a release and a memset have only `to` */
    int from_gpu, to_gpu;      /* of a copy's ends that are device memory */
} StsStandinActivity;

/* Called on the thread that called the runtime, which they must not call. Any may be NULL. */
typedef struct {
    /* Once for each API call, as it returns; @name is such as "cudaMemcpyAsync". */
    void (*called)(const char *name, uint32_t correlation, uint64_t start, uint64_t end,
                   cudaError_t result);
    /* When the work is done, which can be before or long after its call returns. */
    void (*did)(const StsStandinActivity *activity);
} StsStandinListener;

/* @listener: (nullable): must outlive its use. The first call of the runtime also loads the library
 * that CUDA_INJECTION64_PATH names, and calls its InitializeInjection(), as a driver does. */
void sts_standin_set_listener(const StsStandinListener *listener);

#ifdef __cplusplus
}
#endif
