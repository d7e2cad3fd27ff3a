"""Layers that keep their weights as integers, and quantize each input as it comes."""

from __future__ import annotations

import torch
from torch import Tensor, _ops
from torch._text import _
from torch.nn.modules.module import Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class LinearPackedParams(Module):
    """The weight and the bias. They are no parameters, since nothing trains them."""

    _version = 3

    def __init__(self, dtype: Any = torch.qint8) -> None:
        super().__init__()
        self.dtype = dtype

    def set_weight_bias(self, weight: Tensor, bias: Tensor | None) -> None:
        if self.dtype is torch.float16:
            weight = weight.detach().half()
        elif weight.dtype is not torch.qint8:
            raise RuntimeError(_("the weight must be qint8, not %s") % weight.dtype)
        self._packed_params = (weight, bias)

    def _weight_bias(self) -> tuple[Tensor, Tensor | None]:
        weight, bias = self._packed_params
        return weight if weight.is_quantized else weight.float(), bias

    def state_dict(self, *, destination: Any = None, prefix: str = "", **options: Any) -> Any:
        state = super().state_dict(destination=destination, prefix=prefix, **options)
        state[prefix + "dtype"] = self.dtype
        state[prefix + "_packed_params"] = self._weight_bias()
        return state

    def _load_from_state_dict(self, state: Any, prefix: str, *others: Any) -> None:
        _metadata, _strict, missing, _unexpected, _faults = others
        keys = [prefix + "dtype", prefix + "_packed_params"]
        missing += [key for key in keys if key not in state]
        if all(key in state for key in keys):
            self.dtype = state[keys[0]]
            self.set_weight_bias(*state[keys[1]])
        super()._load_from_state_dict(without(state, keys), prefix, *others)

    def __repr__(self) -> str:
        return repr(self._weight_bias())


def without(state: dict[str, Any], keys: list[str]) -> dict[str, Any]:
    return {key: value for key, value in state.items() if key not in keys}


class Linear(Module):
    _version = 4

    def __init__(
        self, in_features: int, out_features: int, bias_: bool = True, dtype: Any = torch.qint8
    ) -> None:
        super().__init__()
        if dtype not in (torch.qint8, torch.float16):
            raise RuntimeError(_("the weight must be qint8, not %s") % dtype)
        self.in_features, self.out_features = in_features, out_features
        # A checkpoint has these two, though only a layer with a quantized output uses them.
        self.scale, self.zero_point = 1.0, 0
        self._packed_params = LinearPackedParams(dtype)
        torch._quietly(lambda: self._start_at_zero(bias_))

    def _start_at_zero(self, has_bias: bool) -> None:
        weight = torch.zeros(()).expand(self.out_features, self.in_features)
        if self._packed_params.dtype is torch.qint8:
            integers = torch.zeros((), dtype=torch.int8).expand_as(weight)
            weight = _ops.quantized_from_stored(integers, 1.0, 0, None, torch.qint8, weight.shape)
        self.set_weight_bias(weight, torch.zeros(self.out_features) if has_bias else None)

    @classmethod
    def from_float(cls, mod: Any) -> Linear:
        from torch.ao.quantization import default_dynamic_qconfig

        observer = (getattr(mod, "qconfig", None) or default_dynamic_qconfig).weight()
        layer = cls(mod.in_features, mod.out_features, dtype=observer.dtype)
        weight = torch._quietly(lambda: mod.weight.detach().float())
        layer.set_weight_bias(observer.quantize(weight), mod.bias)
        return layer

    def set_weight_bias(self, w: Tensor, b: Tensor | None) -> None:
        self._packed_params.set_weight_bias(w, b)

    def weight(self) -> Tensor:
        return self._packed_params._weight_bias()[0]

    def bias(self) -> Tensor | None:
        return self._packed_params._weight_bias()[1]

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = self._packed_params._weight_bias()
        if weight.is_quantized:
            return _ops.linear_dynamic(x, weight, bias)
        with torch.no_grad():
            return _ops.linear(x, weight, bias)

    def state_dict(self, *, destination: Any = None, prefix: str = "", **options: Any) -> Any:
        if destination is None:
            destination = Module().state_dict()
        destination[prefix + "scale"] = torch.tensor(self.scale)
        destination[prefix + "zero_point"] = torch.tensor(self.zero_point)
        return super().state_dict(destination=destination, prefix=prefix, **options)

    def _load_from_state_dict(self, state: Any, prefix: str, *others: Any) -> None:
        keys = [prefix + "scale", prefix + "zero_point"]
        self.scale = float(state.get(keys[0], self.scale))
        self.zero_point = int(state.get(keys[1], self.zero_point))
        super()._load_from_state_dict(without(state, keys), prefix, *others)

    def _get_name(self) -> str:
        return "DynamicQuantizedLinear"

    def extra_repr(self) -> str:
        dtype = self._packed_params.dtype
        scheme = f", qscheme={self.weight().qscheme()}" if dtype is torch.qint8 else ""
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, dtype={dtype}{scheme}"

    def __repr__(self) -> str:
        return f"{self._get_name()}({self.extra_repr()})"
