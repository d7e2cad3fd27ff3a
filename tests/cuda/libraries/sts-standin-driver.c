/* A stand-in for the part of the driver that loads and launches a user's kernel. No emulator reads
 * machine code, so it compiles the kernel's source for the CPU, with sts-user-shim.h. */
#include <cuda.h>
#include <dlfcn.h>
#include <glib/gstdio.h>
#include <string.h>

#include "cuda/sts-user-kernel.h"
#include "tests/cuda/device/sts-emulator.h"
#include "tests/cuda/runtime/sts-standin.h"

#define MOST_THREADS 1024
#define MOST_SHARED_BYTES (99 << 10)

/* It serves as both the module and its function. */
struct CUfunc_st {
    StsEmulatedKernel kernel;
    int gpu, most_threads;
    CUfunction earlier;
};

static CUfunction latest;

/* Returns: (transfer full) */
static char *rewrite(const StsKernelCode *code) {
    g_autoptr(GRegex) dynamic =
        g_regex_new("extern\\s+__shared__\\s+([^;\\[]+?)\\s+(\\w+)\\s*\\[\\s*\\]", 0, 0, NULL);
    g_autofree char *body =
        g_regex_replace(dynamic, code->source, -1, 0, "STS_DYNAMIC_SHARED(\\1, \\2)", 0, NULL);
    return g_strdup_printf(
        "%s\nextern \"C\" const void *sts_user_kernel() { return STS_ADDRESS_OF(%s); }\n", body,
        code->name);
}

static bool compile(const StsKernelCode *code, const char *input, const char *output) {
    Dl_info own;
    dladdr((void *)compile, &own);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) start = g_strsplit(STS_HOST_COMPILER, "\t", -1);
    g_strv_builder_addv(words, (const char **)start);
    for (const char *const *option = code->options; *option != NULL; option++)
        if (g_str_has_prefix(*option, "-D") || g_str_has_prefix(*option, "-I"))
            g_strv_builder_add(words, *option);
    g_strv_builder_add_many(words, input, own.dli_fname, "-o", output, NULL);
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_autofree char *text = rewrite(code);
    int status;
    return g_file_set_contents(input, text, -1, NULL) &&
           g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                        NULL) &&
           status == 0;
}

static const StsEmulatedKernel *build(const StsKernelCode *code) {
    g_autofree char *folder = g_dir_make_tmp("sts-kernel-XXXXXX", NULL);
    g_autofree char *input = g_build_filename(folder, "kernel.cpp", NULL);
    g_autofree char *output = g_build_filename(folder, "kernel.so", NULL);
    void *library = compile(code, input, output) ? dlopen(output, RTLD_NOW | RTLD_LOCAL) : NULL;
    (void)g_unlink(input);
    (void)g_unlink(output);
    (void)g_rmdir(folder);
    const void *(*get_kernel)(void) = library != NULL ? dlsym(library, "sts_user_kernel") : NULL;
    return get_kernel != NULL ? get_kernel() : NULL;
}

/* Returns: (nullable): where the PTX declares the kernel. */
static const char *find_entry(const StsKernelCode *code) {
    g_autofree char *entry = g_strdup_printf(".entry %s(", code->symbol);
    return code->ptx != NULL ? strstr(code->ptx, entry) : NULL;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    const StsKernelCode *code = image;
    const char *entry = find_entry(code);
    int gpu;
    if (entry == NULL || (code->cubin != NULL && memcmp(code->cubin, "\177ELF", 4) != 0))
        return CUDA_ERROR_INVALID_IMAGE;
    const StsEmulatedKernel *kernel = build(code);
    if (kernel == NULL || cudaGetDevice(&gpu) != cudaSuccess)
        return CUDA_ERROR_INVALID_SOURCE;
    const char *bound = g_strstr_len(entry, (gssize)strcspn(entry, "{"), ".maxntid");
    struct CUfunc_st loaded = {*kernel, gpu, MOST_THREADS, latest};
    if (bound != NULL)
        loaded.most_threads = (int)strtol(bound + strlen(".maxntid"), NULL, 10);
    loaded.kernel.name = g_intern_string(code->symbol);
    *module = (CUmodule)(latest = g_memdup2(&loaded, sizeof loaded));
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    *function = (CUfunction)module;
    return g_str_equal((*function)->kernel.name, name) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    *value = function->most_threads;
    return attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? CUDA_SUCCESS
                                                                : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > MOST_SHARED_BYTES)
        return CUDA_ERROR_INVALID_VALUE;
    function->kernel.allowed_shared_bytes = value;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
    int gpu;
    if (cudaGetDevice(&gpu) == cudaSuccess && gpu != function->gpu)
        return CUDA_ERROR_INVALID_HANDLE;
    const cudaError_t result =
        cudaLaunchKernel(&function->kernel, (dim3){grid_x, grid_y, grid_z},
                         (dim3){block_x, block_y, block_z}, arguments, shared_bytes, stream);
    (void)cudaGetLastError();
    return (CUresult)result;
}
