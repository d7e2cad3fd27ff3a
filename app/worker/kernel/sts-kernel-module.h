/* The module `_stridescope_kernels`, behind torch.cuda._compile_kernel. */
#pragma once

#include "app/worker/sts-python.h"

#include "engine/record/sts-format.h"

/* Call it once, before Python is initialised. */
void sts_kernel_module_register(void);
/* Whether @exception says that a kernel does not compile; if so, @span is the first error's. */
bool sts_kernel_module_locate_error(PyObject *exception, StsSpan *span);
