/* The two ops of a kernel of the script's own: one that a GPU ran, and one that nothing ran.
 *
 * Their arguments are `reads` and `writes`, the tensors behind const and other pointers; `kernel`,
 * `grid`, `block` and `shared_mem`; `numbers`, the other arguments as in "n=10, scale=0.5"; and
 * `loops`, whether its source has a loop. The outputs are the tensors of `writes`. */
#pragma once

#include <stdint.h>

#define STS_OP_LAUNCH "launch_kernel"
#define STS_OP_LAUNCH_SKIPPED "launch_skipped"

/* What every GPU accepts: threads in a block, and the sizes along x, y and z. */
#define STS_MOST_THREADS 1024
#define STS_GRID_LIMITS ((const int64_t[]){INT32_MAX, 65535, 65535})
#define STS_BLOCK_LIMITS ((const int64_t[]){STS_MOST_THREADS, STS_MOST_THREADS, 64})
