"""Moves a module's tensors to another device, dtype or memory format."""

from __future__ import annotations

import torch
from _stridescope_models import set_role
from torch import Tensor
from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from torch.nn.parameter import Parameter


def convert_parameter(parameter: Parameter, convert: Callable[[Tensor], Tensor]) -> None:
    gradient = parameter.grad
    with torch.no_grad():
        converted = convert(parameter)
        if converted is parameter:
            return
        parameter.grad = None
        parameter.data = converted
        set_role(parameter, "parameter")
        if gradient is not None:
            gradient.data = convert(gradient)
            parameter.grad = gradient


def convert_buffer(buffer: Tensor, convert: Callable[[Tensor], Tensor]) -> Tensor:
    converted = convert(buffer)
    if converted is not buffer and hasattr(type(buffer), "materialize"):
        buffer.data, converted = converted, buffer
    set_role(converted, "parameter")
    return converted


def _parse_target(*args: Any, **options: Any) -> tuple[Any, Any, dict[str, Any]]:
    """Split the arguments of `to` into a device, a dtype and the other keywords."""
    device, dtype = options.pop("device", None), options.pop("dtype", None)
    for arg in (*args, options.pop("tensor", None)):
        if isinstance(arg, Tensor):
            device, dtype = arg.device, arg.dtype
        elif isinstance(arg, (torch.dtype, type)):
            dtype = {float: torch.float64, int: torch.int64}.get(arg, arg)  # type: ignore[arg-type]
        elif isinstance(arg, bool):
            options["non_blocking"] = arg
        elif arg is not None:
            device = torch.device(arg)
    if dtype is not None and not (dtype.is_floating_point or dtype.is_complex):
        raise TypeError(_("a module takes only a floating-point or complex dtype, not %s") % dtype)
    return device, dtype, options


def make_converter(*args: Any, **kwargs: Any) -> Callable[[Tensor], Tensor]:
    """What `Module.to` does to each tensor."""
    device, dtype, options = _parse_target(*args, **kwargs)
    memory_format = options.pop("memory_format", None)

    def convert(tensor: Tensor) -> Tensor:
        changes = dict(options)
        if device is not None:
            changes["device"] = device
        if dtype is not None and (tensor.is_floating_point() or tensor.is_complex()):
            changes["dtype"] = dtype
        if memory_format is not None and tensor.ndim in (4, 5):
            changes["memory_format"] = memory_format
        return tensor.to(**changes) if changes else tensor

    return convert
