"""torch.sparse: the rows of the op table that are called sparse_NAME."""

from __future__ import annotations

import contextlib
import functools

import torch
from torch import Tensor, _ops
from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

mm = _ops.sparse_mm
addmm = _ops.sparse_addmm
sum = _ops.sparse_sum
softmax = _ops.sparse_softmax
log_softmax = _ops.sparse_log_softmax


def _make_typed(dtype: Any, *arguments: Any, device: Any = None) -> Tensor:
    """The older constructors, which take indices, values and a size, or only sizes."""
    if not arguments or not isinstance(arguments[0], Tensor):
        size = arguments[0] if arguments and isinstance(arguments[0], tuple) else arguments or (0,)
        return _ops.sparse_coo_tensor(size, dtype=dtype, device=device)
    return _ops.sparse_coo_tensor(*arguments, device=device)


FloatTensor = functools.partial(_make_typed, torch.float32)
DoubleTensor = functools.partial(_make_typed, torch.float64)
IntTensor = functools.partial(_make_typed, torch.int32)
LongTensor = functools.partial(_make_typed, torch.int64)


def sparse_compressed_tensor(*arguments: Any, layout: Any = None, **options: Any) -> Tensor:
    if layout not in (torch.sparse_csr, torch.sparse_csc):
        raise RuntimeError(_("the layout must be sparse_csr or sparse_csc, not %s") % layout)
    make = _ops.sparse_csr_tensor if layout is torch.sparse_csr else _ops.sparse_csc_tensor
    return make(*arguments, **options)


class check_sparse_tensor_invariants(contextlib.ContextDecorator):
    """Only a switch that scripts set and read: indices are checked either way."""

    _is_on = False

    def __init__(self, enable: bool = True) -> None:
        self.state = enable
        self._before: list[bool] = []

    @classmethod
    def is_enabled(cls) -> bool:
        return cls._is_on

    @classmethod
    def enable(cls) -> None:
        cls._is_on = True

    @classmethod
    def disable(cls) -> None:
        cls._is_on = False

    def __enter__(self) -> None:
        self._before.append(self._is_on)
        type(self)._is_on = self.state

    def __exit__(self, *exception: object) -> None:
        type(self)._is_on = self._before.pop()
