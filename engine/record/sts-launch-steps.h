/* The two ops of a kernel of the script's own: one that a GPU ran, and one that nothing ran.
 *
 * Their arguments are `reads` and `writes`, the tensors behind const and other pointers; `kernel`,
 * `grid`, `block` and `shared_mem`; `numbers`, the other arguments as in "n=10, scale=0.5"; and
 * `loops`, whether its source has a loop. The outputs are the tensors of `writes`. */
#pragma once

#define STS_OP_LAUNCH "launch_kernel"
#define STS_OP_LAUNCH_SKIPPED "launch_skipped"
