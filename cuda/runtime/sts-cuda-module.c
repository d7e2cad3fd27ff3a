/* The module's one entry point, and what it finds on this machine. */
#include <stdlib.h>
#include <string.h>

#include "cuda/cupti/sts-collector.h"
#include "cuda/runtime/sts-cuda-private.h"

const StsCudaHost *sts_cuda_host;

static int get_attribute(enum cudaDeviceAttr attribute, int gpu) {
    int value = 0;
    return STS_CUDA_CALL(NULL, cudaDeviceGetAttribute, &value, attribute, gpu) ? value : 0;
}

static StsCudaState classify(cudaError_t result, const StsCudaStatus *status) {
    /* The error for no driver at all is the one for an old driver. */
    if (status->driver_version == 0 || result == cudaErrorStubLibrary)
        return STS_CUDA_NO_DRIVER;
    if (result == cudaErrorInsufficientDriver)
        return STS_CUDA_OLD_DRIVER;
    if (result == cudaErrorNoDevice || (result == cudaSuccess && status->n_gpus == 0))
        return STS_CUDA_NO_DEVICE;
    return result == cudaSuccess ? STS_CUDA_READY : STS_CUDA_FAILED;
}

/* A GPU that is newer than every target runs the PTX, but an older one has nothing to run. */
static void check_age(StsCudaStatus *status) {
    int newest = 0;
    for (int gpu = 0; gpu < status->n_gpus; gpu++) {
        int capability = 10 * get_attribute(cudaDevAttrComputeCapabilityMajor, gpu) +
                         get_attribute(cudaDevAttrComputeCapabilityMinor, gpu);
        newest = MAX(newest, capability);
    }
    if (newest >= strtol(STS_GPU_ARCHITECTURES, NULL, 10))
        return;
    status->state = STS_CUDA_OLD_GPU;
    g_snprintf(status->detail, sizeof status->detail, "%d.%d", newest / 10, newest % 10);
}

static void probe(StsCudaStatus *status) {
    *status = (StsCudaStatus){.runtime_version = CUDART_VERSION};
    if (cudaDriverGetVersion(&status->driver_version) != cudaSuccess)
        status->driver_version = 0;
    cudaError_t result = cudaGetDeviceCount(&status->n_gpus);
    status->state = classify(result, status);
    status->n_gpus = result == cudaSuccess ? MIN(status->n_gpus, STS_CUDA_MAX_GPUS) : 0;
    if (result != cudaSuccess)
        g_snprintf(status->detail, sizeof status->detail, "%s (%s)", cudaGetErrorString(result),
                   cudaGetErrorName(result));
    (void)cudaGetLastError();
    if (status->state == STS_CUDA_READY)
        check_age(status);
}

static void write_uuid(const cudaUUID_t *uuid, char *text) {
    for (int i = 0; i < (int)sizeof uuid->bytes; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *text++ = '-';
        text += g_snprintf(text, 3, "%02x", (unsigned char)uuid->bytes[i]);
    }
}

static gboolean describe(int gpu, StsGpuProperties *properties, GError **error) {
    struct cudaDeviceProp found;
    if (!STS_CUDA_CALL(error, cudaGetDeviceProperties, &found, gpu))
        return FALSE;
    *properties = (StsGpuProperties){
        .major = found.major,
        .minor = found.minor,
        .n_multiprocessors = found.multiProcessorCount,
        .max_threads_per_multiprocessor = found.maxThreadsPerMultiProcessor,
        .registers_per_multiprocessor = found.regsPerMultiprocessor,
        .warp_size = found.warpSize,
        .capacity = (int64_t)found.totalGlobalMem,
        .l2_cache_size = found.l2CacheSize,
        .shared_per_block = (int64_t)found.sharedMemPerBlock,
        .shared_per_multiprocessor = (int64_t)found.sharedMemPerMultiprocessor,
        /* CUDA 13 has taken the clocks out of the struct. */
        .memory_clock_khz = get_attribute(cudaDevAttrMemoryClockRate, gpu),
        .memory_bus_bits = found.memoryBusWidth,
        .pci_domain = found.pciDomainID,
        .pci_bus = found.pciBusID,
        .pci_device = found.pciDeviceID,
        .is_integrated = found.integrated,
        .is_on_multi_gpu_board = found.isMultiGpuBoard,
    };
    g_strlcpy(properties->name, found.name, sizeof properties->name);
    write_uuid(&found.uuid, properties->uuid);
    return TRUE;
}

__attribute__((visibility("default"))) StsCudaEntry sts_cuda_module_open;

const StsCudaModule *sts_cuda_module_open(const StsCudaHost *host) {
    static StsBackend backend = {.name = "cuda"};
    static StsGpuDriver driver = {.describe = describe};
    static StsCudaModule module = {
#ifdef STS_CUDA_EMULATED
        .is_emulated = true,
#endif
        .architectures = STS_GPU_ARCHITECTURES,
        .probe = probe,
        .is_lost = sts_cuda_has_told_loss,
        .backend = &backend,
        .driver = &driver,
        .user_kernels = &sts_cuda_user_kernels,
    };
    if (strcmp(host->version, STS_VERSION) != 0 || host->size_of_tables != STS_CUDA_SIZE_OF_TABLES)
        return NULL;
    sts_cuda_host = host;
    sts_cuda_add_primitives(&backend);
    sts_cuda_add_streams(&backend, &driver);
    sts_cuda_add_memory(&backend, &driver);
    module.collector = sts_collector_get();
    return &module;
}
