"""Layers that watch the values that pass, and then say how to quantize them."""

from __future__ import annotations

import functools

import torch
from torch import Tensor, _ops
from torch._text import _
from torch.nn.modules.module import Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RANGES = {torch.qint8: (-128, 127), torch.quint8: (0, 255), torch.quint4x2: (0, 15)}
_RANGES |= {torch.qint32: (-(2**31), 2**31 - 1)}


class ObserverBase(Module):
    def __init__(self, dtype: Any) -> None:
        super().__init__()
        self.dtype = dtype

    @classmethod
    def with_args(cls, **settings: Any) -> Any:
        return functools.partial(cls, **settings)


class PlaceholderObserver(ObserverBase):
    """For what needs no scale, or gets one only when it runs."""

    def __init__(self, dtype: Any = torch.float32, is_dynamic: bool = False) -> None:
        super().__init__(dtype)
        self.is_dynamic = is_dynamic

    def forward(self, x: Tensor) -> Tensor:
        return x

    quantize = forward


class MinMaxObserver(ObserverBase):
    _SCHEMES = (torch.per_tensor_affine, torch.per_tensor_symmetric)

    def __init__(
        self,
        dtype: Any = torch.quint8,
        qscheme: Any = torch.per_tensor_affine,
        reduce_range: bool = False,
        quant_min: int | None = None,
        quant_max: int | None = None,
        eps: float = torch.finfo(torch.float32).eps,
    ) -> None:
        super().__init__(dtype)
        if qscheme not in self._SCHEMES or dtype not in _RANGES:
            raise NotImplementedError(
                _("%(observer)s cannot quantize to %(dtype)s by %(scheme)s")
                % {"observer": type(self).__name__, "dtype": dtype, "scheme": qscheme}
            )
        ends = _RANGES[dtype] if quant_min is None or quant_max is None else (quant_min, quant_max)
        self.quant_min, self.quant_max = (end // 2 if reduce_range else end for end in ends)
        self.qscheme, self.reduce_range, self.eps = qscheme, reduce_range, eps
        self.has_seen = False
        torch._quietly(self.reset_min_max_vals)

    def reset_min_max_vals(self) -> None:
        self.has_seen = False
        self.register_buffer("min_val", torch.tensor(float("inf")))
        self.register_buffer("max_val", torch.tensor(float("-inf")))

    def _find_range(self, x: Tensor) -> Any:
        return torch.aminmax(x)

    def forward(self, x_orig: Tensor) -> Tensor:
        if x_orig.numel() > 0:
            low, high = self._find_range(x_orig.detach().float())
            self.min_val: Tensor = low.minimum(self.min_val) if self.has_seen else low
            self.max_val: Tensor = high.maximum(self.max_val) if self.has_seen else high
            self.has_seen = True
        return x_orig

    def calculate_qparams(self) -> Any:
        if not self.has_seen:
            return torch.tensor([1.0]), torch.tensor([0])
        ends = (self.min_val.reshape(-1), self.max_val.reshape(-1), self.quant_min, self.quant_max)
        return _ops.calculate_qparams(*ends, self.qscheme is self._SCHEMES[1], self.eps)

    def quantize(self, weight: Tensor) -> Tensor:
        """Observe `weight`, and quantize it so."""
        # Calling it as a module would list it among the script's models.
        torch._quietly(lambda: self.forward(weight))
        scale, zero_point = torch._quietly(self.calculate_qparams)
        return self._quantize(weight, scale, zero_point)

    def _quantize(self, weight: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
        return _ops.quantize_per_tensor(weight, scale, zero_point, self.dtype)

    def extra_repr(self) -> str:
        return f"min_val={self.min_val}, max_val={self.max_val}"


class PerChannelMinMaxObserver(MinMaxObserver):
    _SCHEMES = (torch.per_channel_affine, torch.per_channel_symmetric)

    def __init__(
        self,
        ch_axis: int = 0,
        dtype: Any = torch.quint8,
        qscheme: Any = torch.per_channel_affine,
        *others: Any,
        **settings: Any,
    ) -> None:
        super().__init__(dtype, qscheme, *others, **settings)
        self.ch_axis = ch_axis

    def reset_min_max_vals(self) -> None:
        self.has_seen = False
        self.register_buffer("min_val", torch.tensor([]))
        self.register_buffer("max_val", torch.tensor([]))

    def _find_range(self, x: Tensor) -> Any:
        return torch.aminmax(x.movedim(self.ch_axis, 0).reshape(x.shape[self.ch_axis], -1), dim=1)

    def _quantize(self, weight: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
        return _ops.quantize_per_channel(weight, scale, zero_point, self.ch_axis, self.dtype)


default_weight_observer = MinMaxObserver.with_args(
    dtype=torch.qint8, qscheme=torch.per_tensor_symmetric
)
default_per_channel_weight_observer = PerChannelMinMaxObserver.with_args(
    dtype=torch.qint8, qscheme=torch.per_channel_symmetric
)
default_dynamic_quant_observer = PlaceholderObserver.with_args(dtype=torch.quint8, is_dynamic=True)
