/* What a primitive is given while it works. */
#include "cuda/runtime/sts-cuda-private.h"

static struct { int n_multiprocessors, compute_capability; } facts[STS_CUDA_MAX_GPUS];

static gboolean learn_facts(int gpu, GError **error) {
    int major, minor, count;
    if (!STS_CUDA_CALL(error, cudaDeviceGetAttribute, &major, cudaDevAttrComputeCapabilityMajor,
                       gpu) ||
        !STS_CUDA_CALL(error, cudaDeviceGetAttribute, &minor, cudaDevAttrComputeCapabilityMinor,
                       gpu) ||
        !STS_CUDA_CALL(error, cudaDeviceGetAttribute, &count, cudaDevAttrMultiProcessorCount, gpu))
        return FALSE;
    facts[gpu].compute_capability = 10 * major + minor;
    facts[gpu].n_multiprocessors = count;
    return TRUE;
}

gboolean sts_cuda_begin(StsCudaWork *work, int gpu, GError **error) {
    int64_t stream = sts_cuda_host->get_stream(gpu);
    if (!sts_cuda_find_stream(gpu, stream, &work->stream, error) ||
        (facts[gpu].n_multiprocessors == 0 && !learn_facts(gpu, error)))
        return FALSE;
    work->gpu = gpu;
    work->n_multiprocessors = facts[gpu].n_multiprocessors;
    work->compute_capability = facts[gpu].compute_capability;
    sts_cuda_note_work(gpu, stream);
    return TRUE;
}

void sts_cuda_end(StsCudaWork *work) {
    while (work->n_scratch > 0)
        sts_cuda_host->return_memory(work->gpu, work->scratch[--work->n_scratch]);
}

void *sts_cuda_take_scratch(StsCudaWork *work, int64_t n_bytes, GError **error) {
    g_assert(work->n_scratch < STS_CUDA_MAX_SCRATCH);
    void *data = sts_cuda_host->take_memory(work->gpu, MAX(n_bytes, 1),
                                            &work->scratch[work->n_scratch], error);
    work->n_scratch += data != NULL;
    /* The allocator may have freed an event of another GPU. */
    return data != NULL && sts_cuda_select(work->gpu, error) ? data : NULL;
}

gboolean sts_cuda_wait(const StsCudaWork *work, GError **error) {
    return sts_cuda_conclude_wait(cudaStreamSynchronize(work->stream), "cudaStreamSynchronize",
                                  work->gpu, sts_cuda_host->get_stream(work->gpu), error);
}

gboolean sts_cuda_read(const StsCudaWork *work, void *host, const void *from, int64_t n_bytes,
                       GError **error) {
    return n_bytes == 0 || (STS_CUDA_CALL(error, cudaMemcpyAsync, host, from, (size_t)n_bytes,
                                          cudaMemcpyDeviceToHost, work->stream) &&
                            sts_cuda_wait(work, error));
}

gboolean sts_cuda_write(const StsCudaWork *work, void *to, const void *host, int64_t n_bytes,
                        GError **error) {
    /* The primitive may have waited since it began. */
    sts_cuda_note_work(work->gpu, sts_cuda_host->get_stream(work->gpu));
    return n_bytes == 0 || STS_CUDA_CALL(error, cudaMemcpyAsync, to, host, (size_t)n_bytes,
                                         cudaMemcpyHostToDevice, work->stream);
}

bool sts_cuda_allows_tf32(void) { return sts_cuda_host->allows_tf32(); }
