"""Dynamic quantization: a model's Linear layers get integer weights, and need no calibration."""

from __future__ import annotations

import collections
import copy

import torch
from torch._text import _
from torch.ao.nn.quantized import dynamic
from torch.ao.quantization.observer import (
    MinMaxObserver,
    PerChannelMinMaxObserver,
    PlaceholderObserver,
    default_dynamic_quant_observer,
    default_per_channel_weight_observer,
    default_weight_observer,
)
from torch.nn.modules.linear import Linear, NonDynamicallyQuantizableLinear
from torch.nn.modules.module import Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    "DeQuantStub",
    "MinMaxObserver",
    "PerChannelMinMaxObserver",
    "PlaceholderObserver",
    "QConfig",
    "QuantStub",
    "default_dynamic_qconfig",
    "default_dynamic_quant_observer",
    "default_per_channel_weight_observer",
    "default_weight_observer",
    "float16_dynamic_qconfig",
    "per_channel_dynamic_qconfig",
    "quantize_dynamic",
]

QConfig = collections.namedtuple("QConfig", ["activation", "weight"])

default_dynamic_qconfig = QConfig(default_dynamic_quant_observer, default_weight_observer)
per_channel_dynamic_qconfig = QConfig(
    default_dynamic_quant_observer, default_per_channel_weight_observer
)
float16_dynamic_qconfig = QConfig(*[PlaceholderObserver.with_args(dtype=torch.float16)] * 2)

# PyTorch would replace these too, so leaving them as they are would change the result.
_RECURRENT = ("LSTM", "GRU", "LSTMCell", "RNNCell", "GRUCell")
_LACKING = (*_RECURRENT, "Embedding", "EmbeddingBag")


class _Stub(Module):
    """Marks where static quantization would begin or end. In a float model it does nothing."""

    def __init__(self, qconfig: Any = None) -> None:
        super().__init__()
        if qconfig:
            self.qconfig = qconfig

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x


class QuantStub(_Stub):
    pass


class DeQuantStub(_Stub):
    pass


def _plan(module: Module, path: str, qconfig: Any, spec: Any, mapping: Any) -> list[Any]:
    """List the parent, name and qconfig of each layer to replace."""
    found = []
    for name, child in module._modules.items():
        if child is None:
            continue
        own = spec.get(path + name, spec.get(type(child), qconfig))
        kind = type(child)
        if own is None or kind not in mapping:
            found += _plan(child, f"{path}{name}.", own, spec, mapping)
        elif mapping[kind] is None:
            raise NotImplementedError(
                _(
                    "Stridescope’s own torch cannot quantize the %(kind)s called “%(name)s”; ask "
                    "only for {torch.nn.Linear}, or run this script with real PyTorch"
                )
                % {"kind": kind.__name__, "name": path + name}
            )
        else:
            found.append((module, name, own))
    return found


def quantize_dynamic(
    model: Module,
    qconfig_spec: Any = None,
    dtype: Any = torch.qint8,
    mapping: Any = None,
    inplace: bool = False,
) -> Module:
    qconfigs = {torch.qint8: default_dynamic_qconfig, torch.float16: float16_dynamic_qconfig}
    if not isinstance(qconfig_spec, dict):
        if dtype not in qconfigs:
            kind = ValueError if qconfig_spec is None else RuntimeError
            raise kind(_("a Linear layer is quantized to qint8 or float16, not %s") % dtype)
        if isinstance(qconfig_spec, type):
            raise AttributeError(
                _("qconfig_spec is a set or a dict; write {%s}") % qconfig_spec.__name__
            )
        if qconfig_spec is None:
            qconfig_spec = {Linear, *(getattr(torch.nn, name) for name in _RECURRENT)}
        qconfig_spec = dict.fromkeys(qconfig_spec, qconfigs[dtype])
    if mapping is None:
        mapping = {getattr(torch.nn, name): None for name in _LACKING}
        mapping |= {Linear: dynamic.Linear, NonDynamicallyQuantizableLinear: dynamic.Linear}
    if not inplace:
        model = copy.deepcopy(model)
    whole = qconfig_spec.get("", qconfig_spec.get(type(model)))
    for parent, name, qconfig in _plan(model, "", whole, qconfig_spec, mapping):
        layer = getattr(parent, name)
        layer.qconfig = qconfig
        setattr(parent, name, mapping[type(layer)].from_float(layer))
    return model.eval()
