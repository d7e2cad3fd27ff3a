"""Copies among the GPUs of one process. Gradients flow back through them."""

from __future__ import annotations

import torch
from torch import Tensor, _cuda, _ops
from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any


def _number(devices: Iterable[object]) -> list[int]:
    return [_cuda.get_index(device) for device in devices]


def _find_destination(destination: Any) -> Any:
    if destination == -1 or str(destination) == "cpu":
        return "cpu"
    return torch.device("cuda", _cuda.get_index(destination))


def _need_one(devices: object, out: object) -> None:
    if (devices is None) == (out is None):
        raise RuntimeError(_("give either devices or out"))


def broadcast(tensor: Tensor, devices: Any = None, *, out: Any = None) -> Any:
    _need_one(devices, out)
    if out is None:
        return _ops.comm_broadcast(tensor, _number(devices))
    return tuple(target.copy_(tensor) for target in out)


def broadcast_coalesced(tensors: Iterable[Tensor], devices: Any, buffer_size: int = 0) -> Any:
    copies = [broadcast(tensor, devices) for tensor in tensors]
    return [[each[place] for each in copies] for place in range(len(devices))]


def reduce_add(inputs: Sequence[Tensor], destination: Any = None) -> Tensor:
    return _ops.comm_reduce_add(list(inputs), _find_destination(destination))


def reduce_add_coalesced(inputs: Any, destination: Any = None, buffer_size: int = 0) -> Any:
    return tuple(reduce_add(parts, destination) for parts in zip(*inputs, strict=True))


def scatter(
    tensor: Tensor,
    devices: Any = None,
    chunk_sizes: Sequence[int] | None = None,
    dim: int = 0,
    streams: object = None,
    *,
    out: Any = None,
) -> Any:
    _need_one(devices, out)
    if out is None:
        return _ops.comm_scatter(tensor, _number(devices), chunk_sizes, dim)
    shards = tensor.split([target.size(dim) for target in out], dim)
    return tuple(target.copy_(shard) for target, shard in zip(out, shards, strict=True))


def gather(
    tensors: Iterable[Tensor], dim: int = 0, destination: Any = None, *, out: Any = None
) -> Any:
    if out is None:
        return _ops.comm_gather(list(tensors), dim, _find_destination(destination))
    if destination is not None:
        raise RuntimeError(_("give either destination or out"))
    return out.copy_(_ops.comm_gather(list(tensors), dim, out.device))
