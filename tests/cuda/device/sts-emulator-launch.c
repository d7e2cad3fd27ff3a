/* cudaLaunchKernel() for emulated kernels. The stand-in runtime checks the launch and its pointers,
 * and puts it off until something waits. */
#include <glib.h>
#include <string.h>

#include "tests/cuda/device/sts-emulator.h"
#include "tests/cuda/runtime/sts-standin.h"

#define MOST_ARGUMENT_BYTES 4096

typedef struct {
    const StsEmulatedKernel *kernel;
    uint3 grid, block;
    size_t shared_bytes;
    void *arguments[]; /* copies, as a driver takes */
} Launch;

static cudaError_t run(void *data) {
    const Launch *self = data;
    return sts_emulator_run(self->kernel, self->arguments, self->grid, self->block,
                            self->shared_bytes)
               ? cudaSuccess
               : cudaErrorLaunchFailure;
}

static void free_launch(void *data) {
    Launch *self = data;
    for (int i = 0; i < self->kernel->n_parameters; i++)
        g_free(self->arguments[i]);
    g_free(self);
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
    const StsEmulatedKernel *kernel = function;
    if (kernel == NULL)
        return cudaErrorInvalidDeviceFunction;
    size_t n_bytes = 0;
    for (int i = 0; i < kernel->n_parameters; i++)
        n_bytes += kernel->parameters[i].size;
    if (n_bytes > MOST_ARGUMENT_BYTES)
        return cudaErrorInvalidValue;

    Launch *self = g_malloc(sizeof *self + kernel->n_parameters * sizeof *self->arguments);
    *self = (Launch){kernel, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes};
    const void *pointers[MOST_ARGUMENT_BYTES / sizeof(void *)];
    size_t n_pointers = 0;
    for (int i = 0; i < kernel->n_parameters; i++) {
        const StsEmulatedParameter *parameter = &kernel->parameters[i];
        self->arguments[i] = g_memdup2(arguments[i], parameter->size);
        memcpy(pointers + n_pointers, (char *)arguments[i] + parameter->first_pointer,
               parameter->n_pointers * sizeof *pointers);
        n_pointers += parameter->n_pointers;
    }
    return sts_standin_launch(&(StsStandinKernel){kernel->name,
                                                  {grid.x, grid.y, grid.z},
                                                  {block.x, block.y, block.z},
                                                  shared_bytes,
                                                  run,
                                                  self,
                                                  free_launch,
                                                  pointers,
                                                  (int)n_pointers,
                                                  kernel->allowed_shared_bytes},
                              stream);
}
