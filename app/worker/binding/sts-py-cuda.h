/* What the two files of torch._cuda share. */
#pragma once

#include "app/worker/binding/sts-py-tensor.h"

#include "engine/tensor/device/sts-gpus.h"

/* A converter for "O&", from a device to an StsGpuDevice *, which it opens. */
int sts_py_use_gpu(PyObject *object, void *gpu);

extern PyMethodDef sts_py_stream_functions[];
