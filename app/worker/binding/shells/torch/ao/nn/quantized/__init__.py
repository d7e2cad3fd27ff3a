"""Layers into and out of quantized tensors. Those with quantized weights are in `dynamic`."""

from __future__ import annotations

import torch
from torch import Tensor, _ops
from torch.nn.modules.module import Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Quantize(Module):
    def __init__(self, scale: float, zero_point: int, dtype: Any) -> None:
        super().__init__()
        self.register_buffer("scale", torch.tensor([scale]))
        self.register_buffer("zero_point", torch.tensor([zero_point], dtype=torch.int64))
        self.dtype = dtype

    def forward(self, x: Tensor) -> Tensor:
        return _ops.quantize_per_tensor(x, self.scale, self.zero_point, self.dtype)

    def extra_repr(self) -> str:
        return f"scale={self.scale}, zero_point={self.zero_point}, dtype={self.dtype}"


class DeQuantize(Module):
    def forward(self, x: Tensor) -> Tensor:
        return _ops.dequantize(x)
