/* Between the CUDA module and the program that loads it. Both come from one build.
 *
 * The module exports one function. It holds none of the engine's state, and reaches what it needs
 * through the table that it is given. */
#pragma once

#include "engine/tensor/device/sts-driver.h"
#include "engine/tensor/sts-backend.h"
#include "engine/tensor/sts-error.h"

#define STS_CUDA_ENTRY "sts_cuda_module_open"

/* Both count from 1, and are 0 if unknown. */
typedef struct {
    int step, line;
} StsCudaPlace;

typedef struct {
    /* Must equal the module's own: STS_VERSION, and the size of this table plus StsCudaModule's
     * and StsBackend's. */
    const char *version;
    size_t size_of_tables;

    gboolean (*fail)(GError **error, StsErrorCode code, StsErrorFacts facts, const char *format,
                     va_list args) G_GNUC_PRINTF(4, 0);
    /* This thread's current stream. */
    int64_t (*get_stream)(int gpu);
    /* Memory of the caching allocator, on the current stream. @block is for giving it back. */
    void *(*take_memory)(int gpu, int64_t n_bytes, void **block, GError **error);
    void (*return_memory)(int gpu, void *block);
    bool (*allows_tf32)(void);
    /* Whether a bad index may stay unreported until the next wait, so that none is added. */
    bool (*defers_index_errors)(void);
    /* To name the step under way in an error that shows only later. */
    StsCudaPlace (*get_place)(void);
} StsCudaHost;

typedef enum {
    STS_CUDA_READY,
    STS_CUDA_NO_MODULE,     /* built without the toolkit */
    STS_CUDA_BROKEN_MODULE, /* it does not load, as when a CUDA library is missing */
    STS_CUDA_NO_DRIVER,
    STS_CUDA_OLD_DRIVER,
    STS_CUDA_NO_DEVICE,
    STS_CUDA_OLD_GPU, /* the module has no code that it can run */
    STS_CUDA_FAILED,  /* the driver is there, and answers with another error */
} StsCudaState;

typedef struct {
    StsCudaState state;
    int n_gpus;
    int driver_version, runtime_version; /* 13000 for CUDA 13.0; 0 if there is none */
    char detail[512];                    /* CUDA's or the loader's own words */
} StsCudaStatus;

typedef struct {
    /* It is the tests' build, whose kernels run on the CPU: its times are no GPU's. */
    bool is_emulated;
    const char *architectures; /* those it was compiled for, such as "86,90" */
    /* The first call into CUDA. It makes no context. */
    void (*probe)(StsCudaStatus *status);
    /* Whether an error has ended this process's use of CUDA, and a caller has been given it. */
    bool (*is_lost)(void);
    const StsBackend *backend;
    const StsGpuDriver *driver;
    const struct StsCollector *collector; /* CUPTI; see cuda/cupti */
    const struct StsUserKernelApi *user_kernels;
} StsCudaModule;

#define STS_CUDA_SIZE_OF_TABLES (sizeof(StsCudaHost) + sizeof(StsCudaModule) + sizeof(StsBackend))

/* Calls nothing of CUDA, so CUPTI can still start first. @host must outlive the module.
 * Returns: (transfer none) (nullable): NULL if @host is of another build. */
typedef const StsCudaModule *StsCudaEntry(const StsCudaHost *host);
