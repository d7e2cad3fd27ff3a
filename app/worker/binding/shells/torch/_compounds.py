"""Sparse and quantized tensors as the plain values that a checkpoint holds, and back."""

from __future__ import annotations

import operator

import torch
from torch import Tensor, _ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LAYOUTS = {str(layout): layout for layout in (torch.sparse_coo, torch.sparse_csr, torch.sparse_csc)}


def describe_sparse(tensor: Tensor) -> tuple[Any, ...]:
    values, *indices = tensor._parts()
    return (*indices, values, tensor.shape, *([tensor.is_coalesced()] if tensor.is_sparse else []))


def make_sparse(layout: Any, description: Any) -> Tensor:
    if layout is torch.sparse_coo:
        indices, values, shape, *flag = description
        return _ops.sparse_coo_tensor(indices, values, shape, is_coalesced=any(flag))
    make = _ops.sparse_csr_tensor if layout is torch.sparse_csr else _ops.sparse_csc_tensor
    return make(*description)


def describe_quantizer(tensor: Tensor) -> tuple[Any, ...]:
    if tensor.qscheme() is torch.per_tensor_affine:
        return torch.per_tensor_affine, tensor.q_scale(), tensor.q_zero_point()
    return (torch.per_channel_affine, *tensor._parts()[1:], tensor.q_per_channel_axis())


def make_quantized(stored: Tensor, dtype: Any, shape: Any, quantizer: Any) -> Tensor:
    _scheme, scale, zero_point, *axis = quantizer
    if isinstance(scale, list):
        scale, zero_point = torch.tensor(scale, dtype=torch.float64), torch.tensor(zero_point)
    return _ops.quantized_from_stored(stored, scale, zero_point, *(axis or [None]), dtype, shape)


q_scale = operator.methodcaller("q_scale")
q_zero_point = operator.methodcaller("q_zero_point")
q_per_channel_axis = operator.methodcaller("q_per_channel_axis")
