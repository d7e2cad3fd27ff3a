/* A user's kernel goes through the driver's own API, since before CUDA 12.8 the runtime cannot load
 * code. The driver numbers its errors as the runtime does. */
#include <cuda.h>
#include <glib/gi18n-lib.h>

#include "cuda/libraries/sts-cuda-library.h"
#include "cuda/runtime/sts-cuda-private.h"
#include "cuda/sts-user-kernel.h"

#ifdef STS_CUDA_EMULATED
#define DRIVER_FILE "libsts-standin-driver.so"
#define IMAGE(code, form) ((void)(code)->form, (code))
#else
#define DRIVER_FILE "libcuda.so.1"
#define IMAGE(code, form) ((code)->form)
#endif

static StsLibrary library = {"CUDA", DRIVER_FILE};

static struct {
    __typeof__(cuModuleLoadData) *load;
    __typeof__(cuModuleGetFunction) *find;
    __typeof__(cuFuncGetAttribute) *get;
    __typeof__(cuFuncSetAttribute) *set;
    __typeof__(cuLaunchKernel) *launch;
} driver;

struct StsLoadedKernel {
    CUfunction function;
    int most_threads; /* that its registers and its __launch_bounds__ allow in a block */
    StsLoadedKernel *earlier;
};

static StsLoadedKernel *latest;

static gboolean check(CUresult result, const char *call, GError **error) {
    return sts_cuda_check((cudaError_t)result, call, error);
}

static gboolean open_driver(GError **error) {
    return driver.launch != NULL ||
           ((driver.load = STS_LIBRARY_FIND(&library, cuModuleLoadData, error)) != NULL &&
            (driver.find = STS_LIBRARY_FIND(&library, cuModuleGetFunction, error)) != NULL &&
            (driver.get = STS_LIBRARY_FIND(&library, cuFuncGetAttribute, error)) != NULL &&
            (driver.set = STS_LIBRARY_FIND(&library, cuFuncSetAttribute, error)) != NULL &&
            (driver.launch = STS_LIBRARY_FIND(&library, cuLaunchKernel, error)) != NULL);
}

/* Machine code loads under a driver that is older than NVRTC, and PTX on a newer GPU. */
static gboolean load_module(const StsKernelCode *code, CUmodule *module, GError **error) {
    CUresult result = CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (code->cubin != NULL)
        result = driver.load(module, IMAGE(code, cubin));
    if (code->ptx != NULL &&
        (result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_INVALID_SOURCE ||
         result == CUDA_ERROR_INVALID_IMAGE))
        result = driver.load(module, IMAGE(code, ptx));
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_INVALID_PTX ||
        result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        return sts_fail(error, STS_ERROR_DEVICE,
                        _("this GPU and its driver cannot run %s as it was compiled; leave out "
                          "compute_capability, or update the driver"),
                        code->name);
    return check(result, "cuModuleLoadData", error);
}

static StsLoadedKernel *load(int gpu, const StsKernelCode *code, GError **error) {
    StsLoadedKernel loaded = {.earlier = latest};
    CUmodule module = NULL;
    /* Choosing a GPU makes its context the driver's current one too. */
    if (!sts_cuda_select(gpu, error) || !open_driver(error) || !load_module(code, &module, error) ||
        !check(driver.find(&loaded.function, module, code->symbol), "cuModuleGetFunction", error) ||
        !check(driver.get(&loaded.most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                          loaded.function),
               "cuFuncGetAttribute", error))
        return NULL;
    return latest = g_memdup2(&loaded, sizeof loaded);
}

static gboolean fail_on_shared(int64_t n_bytes, GError **error) {
    return sts_fail(error, STS_ERROR_INVALID,
                    _("a block of this GPU has no room for %lld bytes of shared memory beside the "
                      "kernel’s own __shared__ arrays"),
                    STS_LL(n_bytes));
}

static gboolean allow_shared(int gpu, StsLoadedKernel *kernel, int64_t n_bytes, GError **error) {
    if (!sts_cuda_select(gpu, error))
        return FALSE;
    const CUresult result =
        driver.set(kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                   (int)MIN(n_bytes, G_MAXINT));
    return result == CUDA_ERROR_INVALID_VALUE ? fail_on_shared(n_bytes, error)
                                              : check(result, "cuFuncSetAttribute", error);
}

static gboolean launch(int gpu, StsLoadedKernel *kernel, const int64_t grid[3],
                       const int64_t block[3], int64_t shared_bytes, void **arguments,
                       GError **error) {
    const int64_t n_threads = block[0] * block[1] * block[2];
    if (n_threads > kernel->most_threads)
        return sts_fail(error, STS_ERROR_INVALID,
                        _("the block has %lld threads, but this kernel’s registers or its "
                          "__launch_bounds__ allow %d"),
                        STS_LL(n_threads), kernel->most_threads);
    g_auto(StsCudaWork) work = {0};
    if (!sts_cuda_begin(&work, gpu, error))
        return FALSE;
    const CUresult result =
        driver.launch(kernel->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                      shared_bytes, work.stream, arguments, NULL);
    return result == CUDA_ERROR_INVALID_VALUE && shared_bytes > 0
               ? fail_on_shared(shared_bytes, error)
               : check(result, "cuLaunchKernel", error);
}

const StsUserKernelApi sts_cuda_user_kernels = {load, allow_shared, launch};
