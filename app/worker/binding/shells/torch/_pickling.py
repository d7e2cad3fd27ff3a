"""Tensors for Python’s pickle module: the whole storage, and the layout over it."""

from __future__ import annotations

import torch
from torch import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def take_apart(tensor: Tensor, storage: bytes | int) -> tuple[Any, ...]:
    """`storage` is the bytes, or their number if they have no values."""
    layout = (tuple(tensor.shape), tensor.stride(), tensor.storage_offset())
    facts = (type(tensor), tensor.dtype, tensor.device, tensor.requires_grad)
    return rebuild, (storage, layout, *facts), vars(tensor) or None


def take_parts(tensor: Tensor) -> tuple[Any, ...]:
    """Of a sparse or quantized tensor."""
    from torch import _compounds

    maker: Any = _compounds.make_sparse
    if tensor.is_quantized:
        maker = _compounds.make_quantized
        quantizer = _compounds.describe_quantizer(tensor)
        arguments: Any = (tensor._parts()[0], tensor.dtype, tensor.shape, quantizer)
    else:
        arguments = (tensor.layout, _compounds.describe_sparse(tensor))
    facts = (maker, arguments, type(tensor), tensor.requires_grad)
    return rebuild_from_parts, facts, vars(tensor) or None


def rebuild_from_parts(
    maker: Any, arguments: Any, kind: type[Tensor], requires_grad: bool
) -> Tensor:
    return Tensor._make_subclass(kind, maker(*arguments), requires_grad)


def rebuild(
    storage: bytes | int,
    layout: Any,
    kind: type[Tensor],
    dtype: Any,
    device: Any,
    requires_grad: bool,
) -> Tensor:
    size = storage if isinstance(storage, int) else len(storage)
    flat = torch.empty(size // dtype.itemsize, dtype=dtype, device=device)
    if not isinstance(storage, int):
        flat.copy_(torch.frombuffer(bytearray(storage), dtype=dtype, count=len(flat)))
    return Tensor._make_subclass(kind, flat.as_strided(*layout), requires_grad)
