/* Sparse and quantized tensors in the binding. */
#pragma once

#include "app/worker/binding/sts-py-tensor.h"
#include "engine/tensor/sts-compound.h"

/* sts-py-constants.c: torch.sparse_coo or torch.qint8, and torch.per_tensor_affine. */
PyObject *sts_py_form_new(StsForm form);
PyObject *sts_py_scheme_new(const char *name);

/* sts-py-tensor-compound.c */
extern PyMethodDef sts_py_tensor_compound_methods[];
extern PyGetSetDef sts_py_tensor_compound_properties[];

/* Raises what @code stands for unless @tensor is dense. @what: the function that needs that. */
bool sts_py_need_dense(const StsTensor *tensor, const char *what, StsErrorCode code);
