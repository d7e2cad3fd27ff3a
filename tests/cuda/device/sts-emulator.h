/* Runs a kernel that was compiled with sts-device-shim.h. Blocks run one after another. A thread
 * runs until it ends or must wait, and warps get as far ahead of each other as barriers allow.
 *
 * STS_THREAD_ORDER in the environment says which blocks and threads go first: "ascending", which is
 * the default, "descending", or a number that seeds a shuffle. It is read at each launch. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vector_types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    size_t size;
    size_t first_pointer, n_pointers; /* the addresses that it is or holds; the first in bytes */
} StsEmulatedParameter;

/* What cudaLaunchKernel() is given for a function. */
typedef struct {
    const char *name;
    void (*call)(void *const *arguments);
    int n_parameters;
    const StsEmulatedParameter *parameters;
    size_t allowed_shared_bytes; /* if it has asked for more than the usual */
} StsEmulatedKernel;

/* Of the running thread. */
extern uint3 sts_thread_index, sts_block_index, sts_block_size, sts_grid_size;

/* Returns: false, with the cause on stderr, if the kernel misused a barrier or a shuffle. */
bool sts_emulator_run(const StsEmulatedKernel *kernel, void *const *arguments, uint3 grid,
                      uint3 block, size_t shared_bytes);

/* For the shim. */

void sts_emulator_wait_for_block(void);
/* Waits for the lanes of @mask. Returns: (transfer none): what each gave, by lane. */
const uint64_t *sts_emulator_exchange(uint32_t mask, uint64_t value);
int sts_emulator_get_lane(void);
/* Fills shared memory with 0xFF when a block first reaches it. @stamp starts as 0. */
void sts_emulator_claim_shared(void *memory, size_t n_bytes, uint64_t *stamp);
void *sts_emulator_get_dynamic_shared(void);
/* Makes the launch fail, with a printf-style cause. */
void sts_emulator_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#ifdef __cplusplus
}
#endif
