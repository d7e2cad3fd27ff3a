"""What the names in a checkpoint stand for.

The file never chooses what is called. The makers in MAKERS build plain data; any other class must
be the script's own, a layer or allowed by the script, and its instance gets its attributes without
a call of its constructor or __setstate__.
"""

from __future__ import annotations

import collections
import sys

import torch
from torch import Tensor, _compounds
from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def refuse(message: str) -> Exception:
    import pickle

    return pickle.UnpicklingError(message)


def make_tensor(
    storage: Tensor,
    offset: int,
    shape: Any,
    strides: Any,
    requires_grad: bool = False,
    hooks: Any = None,
    flags: Any = None,
) -> Tensor:
    tensor: Tensor = torch.as_strided(storage, shape, strides, offset)
    if flags and flags.get("conj"):
        tensor = tensor.conj()
    if flags and flags.get("neg"):
        tensor = tensor.neg()
    return Tensor._make_subclass(Tensor, tensor, requires_grad)


def make_meta_tensor(dtype: Any, shape: Any, strides: Any, requires_grad: bool) -> Tensor:
    tensor: Tensor = torch.empty_strided(
        shape, strides, dtype=dtype, device="meta", requires_grad=requires_grad
    )
    return tensor


def make_quantized_tensor(
    storage: Tensor, offset: int, shape: Any, strides: Any, quantizer: Any, *unused: Any
) -> Tensor:
    dtype = getattr(storage, "saved_as", None)
    if dtype is None:
        raise refuse(_("the file describes a tensor in an unknown way"))
    if dtype is torch.quint4x2:
        stored = torch.as_strided(storage, [(torch.Size(shape).numel() + 1) // 2], [1], offset)
    else:
        stored = torch.as_strided(storage, shape, strides, offset)
    return _compounds.make_quantized(stored, dtype, shape, quantizer)


def make_layout(name: str) -> Any:
    layout = {**_compounds.LAYOUTS, "torch.strided": torch.strided}.get(name)
    if layout is None:
        raise NotImplementedError(
            _(
                "Stridescope’s own torch lacks the kind of tensor that %s makes; open the "
                "file to view it, or run this script with real PyTorch"
            )
            % name
        )
    return layout


def make_parameter(data: Tensor, requires_grad: bool, hooks: Any, state: Any = None) -> Tensor:
    parameter: Tensor = Tensor._make_subclass(torch.nn.Parameter, data, requires_grad)
    vars(parameter).update(state or {})
    return parameter


def make_subclass(maker: Any, kind: Any, arguments: Any, state: Any) -> Tensor:
    makers = (make_tensor, make_meta_tensor, make_quantized_tensor, _compounds.make_sparse)
    if not any(maker is known for known in makers):
        raise refuse(_("the file describes a tensor in an unknown way"))
    plain = maker(*arguments)
    tensor: Tensor = Tensor._make_subclass(kind, plain, plain.requires_grad)
    vars(tensor).update(state or {})
    return tensor


def make_bytes(text: str = "", encoding: str = "latin1") -> bytes:
    return str.encode(text, "latin1")


def make_bytearray(data: bytes = b"") -> bytearray:
    return bytearray(memoryview(data))


def make_default_dict(factory: Any = None) -> Any:
    if factory not in (None, dict, list, set, int, float):
        raise refuse(_("the file has a defaultdict with an unusual factory; save it as a dict"))
    return collections.defaultdict(factory)


def make_numpy_dtype(code: str, *flags: bool) -> Any:
    dtype = __import__("numpy").dtype(str(code), copy=True)
    if dtype.kind not in "biufcSU":
        raise refuse(_("the file has a NumPy array of %s, which could hold code") % dtype)
    return dtype


def make_numpy_array(*description: Any) -> Any:
    return __import__("numpy").empty(0, "int8")


def make_numpy_scalar(dtype: Any, data: bytes) -> Any:
    return __import__("numpy").frombuffer(data, dtype)[0]


WEIGHT_MAKERS: dict[str, Any] = {
    "torch._utils._rebuild_tensor": make_tensor,
    "torch._utils._rebuild_tensor_v2": make_tensor,
    "torch._utils._rebuild_meta_tensor_no_storage": make_meta_tensor,
    "torch._utils._rebuild_qtensor": make_quantized_tensor,
    "torch._utils._rebuild_sparse_tensor": _compounds.make_sparse,
    "torch.serialization._get_layout": make_layout,
    "torch._utils._rebuild_parameter": make_parameter,
    "torch._utils._rebuild_parameter_with_state": make_parameter,
    "torch._tensor._rebuild_from_type_v2": make_subclass,
    "torch.Size": torch.Size,
    "torch.device": torch.device,
    "collections.OrderedDict": collections.OrderedDict,
    "collections.Counter": collections.Counter,
    "builtins.set": set,
    "builtins.complex": complex,
    "builtins.bytes": make_bytes,
    "builtins.bytearray": make_bytearray,
    "_codecs.encode": make_bytes,
}
MAKERS: dict[str, Any] = {
    **WEIGHT_MAKERS,
    "collections.defaultdict": make_default_dict,
    "collections.deque": collections.deque,
    "builtins.frozenset": frozenset,
    "builtins.slice": slice,
    "numpy.dtype": make_numpy_dtype,
    "numpy.core.multiarray._reconstruct": make_numpy_array,
    "numpy._core.multiarray._reconstruct": make_numpy_array,
    "numpy.core.multiarray.scalar": make_numpy_scalar,
    "numpy._core.multiarray.scalar": make_numpy_scalar,
}
# These are only ever arguments.
TOKENS: dict[str, Any] = {
    "builtins.dict": dict,
    "builtins.list": list,
    "builtins.int": int,
    "builtins.long": int,
    "builtins.float": float,
    "numpy.ndarray": None,
}


def look_up(module: str, name: str) -> Any:
    """Nothing is imported for the file but our own layers and optimizers."""
    if module.startswith(("torch.nn.modules.", "torch.optim.")):
        try:
            return getattr(__import__(module, fromlist=["__name__"]), name)
        except (ImportError, AttributeError):
            return getattr(torch.nn, name, None)
    if module in ("torch.nn.functional", "torch._C._nn"):
        return None if name.startswith("_") else getattr(torch.nn.functional, name, None)
    if module == "argparse" and name == "Namespace":
        import argparse

        return argparse.Namespace
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found


def is_harmless(found: Any, module: str) -> bool:
    if not isinstance(found, type):
        is_function = callable(found) and module in ("torch.nn.functional", "torch._C._nn")
        return is_function and getattr(found, "__module__", None) not in ("builtins", "warnings")
    return (
        issubclass(found, (torch.nn.Module, Tensor))
        or found.__module__ == "__main__"
        or found.__module__.startswith("torch.optim.")
        or (found.__module__, found.__name__) == ("argparse", "Namespace")
    )


class Builder:
    def __init__(self, map_location: Any, weights_only: bool, allowed: list[Any]) -> None:
        self.map_location = map_location
        self.weights_only = weights_only
        self.allowed = {f"{kind.__module__}.{kind.__qualname__}": kind for kind in allowed}

    def to_int(self, data: bytes) -> int:
        return int.from_bytes(data, "little", signed=True)

    def place(self, flat: Tensor, saved_on: str) -> Tensor:
        target = self.map_location
        if isinstance(target, dict):
            target = target.get(saved_on)
        elif callable(target):
            target = getattr(target(flat.untyped_storage(), saved_on), "device", None)
        placed: Tensor = torch._quietly(lambda: flat.to(saved_on if target is None else target))
        return placed

    def find(self, module: str, name: str) -> Any:
        module = "builtins" if module == "__builtin__" else module
        full_name = f"{module}.{name}"
        if full_name in WEIGHT_MAKERS:
            return WEIGHT_MAKERS[full_name]
        own = vars(torch).get(name) if module == "torch" else None
        if type(own) in (torch.dtype, torch.qscheme) or own is Tensor:
            return own
        if module == "torch" and name.endswith("Storage"):
            return None
        if full_name == "torch.nn.parameter.Parameter":
            return torch.nn.Parameter
        if full_name.startswith("torch._utils._rebuild_"):
            raise NotImplementedError(
                _(
                    "Stridescope’s own torch lacks the kind of tensor that %s makes; open the "
                    "file to view it, or run this script with real PyTorch"
                )
                % full_name
            )
        if self.weights_only and full_name not in self.allowed:
            raise refuse(
                _(
                    "the file uses %s, which weights_only=True does not allow; save a state_dict, "
                    "or pass weights_only=False"
                )
                % full_name
            )
        if full_name in MAKERS or full_name in TOKENS:
            return MAKERS.get(full_name, TOKENS.get(full_name))
        found = self.allowed.get(full_name) or look_up(module, name)
        if found is None:
            raise refuse(
                _("the file uses %s, which is not defined; define or import it before loading")
                % full_name
            )
        if full_name not in self.allowed and not is_harmless(found, module):
            raise refuse(
                _(
                    "the file uses %s, and Stridescope never runs code that a file names; save "
                    "a state_dict, or run this script with real PyTorch"
                )
                % full_name
            )
        return found

    def create(self, maker: Any, arguments: tuple[Any, ...]) -> Any:
        if any(maker is known for known in MAKERS.values()):
            return maker(*arguments)
        if isinstance(maker, type) and issubclass(maker, tuple):
            return tuple.__new__(maker, arguments)
        if isinstance(maker, type) and hasattr(maker, "_value2member_map_"):
            return maker._value2member_map_[arguments[0]]
        if isinstance(maker, type) and not arguments:
            bases: tuple[Any, ...] = (collections.OrderedDict, dict, list, object)
            return next(base for base in bases if issubclass(maker, base)).__new__(maker)
        raise refuse(
            _("the file asks to call %r, and Stridescope never runs code that a file names") % maker
        )

    def fill(self, made: Any, state: Any, items: Any, pairs: Any) -> None:
        if items is not None:
            made.extend(items)
        for key, value in (pairs or {}).items():
            made[key] = value
        if state is None:
            return
        numpy = sys.modules.get("numpy")
        if numpy is not None and isinstance(made, numpy.dtype):
            # The rest of the state could mark its bytes as pointers to objects.
            sizes = state[5:7] if made.kind in "SU" else (-1, -1)
            made.__setstate__((3, state[1], None, None, None, *sizes, 0))
        elif numpy is not None and type(made) is numpy.ndarray:
            made.__setstate__(state)
        else:
            attributes, slots = state if isinstance(state, tuple) else (state, {})
            if isinstance(made, torch.nn.Module):
                torch.nn.Module.__init__(made)
            if attributes:
                vars(made).update(attributes)
            for name, value in slots.items():
                object.__setattr__(made, name, value)
