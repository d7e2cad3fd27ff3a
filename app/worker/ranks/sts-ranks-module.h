/* `_stridescope_ranks`: what the shells of torch.distributed and torch.multiprocessing call. */
#pragma once

/* Call it once, before Python is initialised. */
void sts_ranks_module_register(void);
