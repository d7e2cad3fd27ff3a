"""Collectives among the GPUs of one process, on a list with a tensor from each."""

from __future__ import annotations

import torch
from torch import Tensor, _ops
from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

SUM = 0
_OPS = ("sum", "product", "max", "min", "avg")  # By NCCL's numbers.


def is_available(tensors: Sequence[Tensor]) -> bool:
    devices = {tensor.get_device() for tensor in tensors}
    are_fit = all(tensor.is_cuda and tensor.is_contiguous() for tensor in tensors)
    return are_fit and len(devices) == len(tensors)


def _listed(tensors: Sequence[Tensor]) -> list[Tensor]:
    if isinstance(tensors, Tensor):
        raise TypeError(_("%s must be a list of tensors") % "inputs")
    if not is_available(tensors):
        raise RuntimeError(_("NCCL needs contiguous tensors, each on a GPU of its own"))
    return list(tensors)


def _name(op: int) -> str:
    if op not in range(len(_OPS)):
        raise RuntimeError(
            _("NCCL’s op is 0 to add, 1 to multiply, 2 for max, 3 for min or 4 to average")
        )
    return _OPS[op]


def all_reduce(
    inputs: Any, outputs: Any = None, op: int = SUM, streams: Any = None, comms: Any = None
) -> None:
    inputs = _listed(inputs)
    with torch.no_grad():
        _ops.nccl_all_reduce(inputs if outputs is None else _listed(outputs), inputs, _name(op))


def reduce(
    inputs: Any,
    output: Tensor | None = None,
    root: int = 0,
    op: int = SUM,
    streams: Any = None,
    comms: Any = None,
) -> None:
    inputs = _listed(inputs)
    with torch.no_grad():
        _ops.nccl_reduce([inputs[root] if output is None else output], inputs, root, _name(op))


def broadcast(inputs: Any, root: int = 0, streams: Any = None, comms: Any = None) -> None:
    with torch.no_grad():
        _ops.nccl_broadcast(_listed(inputs), root)


def all_gather(inputs: Any, outputs: Any, streams: Any = None, comms: Any = None) -> None:
    with torch.no_grad():
        _ops.nccl_all_gather(_listed(outputs), _listed(inputs))


def reduce_scatter(
    inputs: Any, outputs: Any, op: int = SUM, streams: Any = None, comms: Any = None
) -> None:
    with torch.no_grad():
        _ops.nccl_reduce_scatter(_listed(outputs), _listed(inputs), _name(op))
