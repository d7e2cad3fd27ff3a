"""Sizes that stay dynamic on their way through Python.

During an export, the size of a dynamic axis is a `TracedInt`. It acts as an int, and carries a 0-d
tensor through which the graph follows its arithmetic. Where Python needs the number itself, the
size is frozen, and the user's line gets a warning.
"""

from __future__ import annotations

import builtins
import linecache
import math
import operator
import sys

import _stridescope_onnx as engine
import torch
from torch import Tensor
from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

_plain: dict[str, Any] = dict(vars(Tensor))
_plain_len = builtins.len


def _freeze(size: TracedInt) -> int:
    if not engine.is_argument(size.tensor):
        engine.warn(
            _(
                "a dynamic size becomes a plain number here, and is frozen at %d; pass it straight "
                "to ops, after arithmetic with + - * // %% ** if need be"
            )
            % size.example
        )
    return size.example


def _is_only_a_check(depth: int) -> bool:
    """Whether a comparison decides nothing but an error, which an exported model cannot raise."""
    frame = sys._getframe(depth + 1)
    path = frame.f_code.co_filename
    line, following = (linecache.getline(path, frame.f_lineno + i).lstrip() for i in (0, 1))
    return path.startswith("<stridescope:") or (
        line.startswith("assert") or ": raise " in line or following.startswith("raise ")
    )


def _wrap(result: Any) -> Any:
    """A quotient stays a tensor, and what no longer varies becomes a number."""
    if result is NotImplemented:
        return result
    if not engine.varies(result):
        return _plain["item"](result)
    return result if result.is_floating_point() else TracedInt(result)


def _arithmetic(name: str, is_reflected: bool = False) -> Callable[[TracedInt, Any], Any]:
    function = getattr(operator, name)

    def method(self: TracedInt, other: Any) -> Any:
        if isinstance(other, Tensor):
            return NotImplemented
        if not isinstance(other, (int, float)):
            operands: tuple[Any, Any] = (_freeze(self), other)
        elif engine.is_exporting():
            operands = (self.tensor, other)
            return _wrap(engine.quietly(function, *operands[:: -1 if is_reflected else 1]))
        else:
            operands = (self.example, other)
        return function(*operands[:: -1 if is_reflected else 1])

    return method


def _comparison(name: str) -> Callable[[TracedInt, Any], Any]:
    function = getattr(operator, name)

    def method(self: TracedInt, other: Any) -> Any:
        if isinstance(other, Tensor) or not isinstance(other, (int, float)):
            return NotImplemented
        if not _is_only_a_check(1) and isinstance(self - other, (TracedInt, Tensor)):
            engine.warn(
                _(
                    "a dynamic size is compared here; the exported model always takes the branch "
                    "that the example took"
                )
            )
        return function(self.example, getattr(other, "example", other))

    return method


class TracedInt:
    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor
        self.example: int = _plain["item"](tensor)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For isinstance(). A real subclass of int would be read without its methods."""
        return int

    __index__ = __int__ = _freeze
    __sub__ = _arithmetic("sub")

    def __float__(self) -> float:
        return float(_freeze(self))

    def __bool__(self) -> bool:
        return self.example != 0

    def __neg__(self) -> Any:
        return self - self - self

    def __abs__(self) -> Any:
        return _wrap(engine.quietly(abs, self.tensor))

    def __divmod__(self: Any, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __pos__(self) -> TracedInt:
        return self

    __floor__ = __ceil__ = __trunc__ = __round__ = __pos__

    def __hash__(self) -> int:
        return hash(self.example)

    def __repr__(self) -> str:
        return repr(self.example)

    def __format__(self, specification: str) -> str:
        return format(self.example, specification)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(int, name):
            raise AttributeError(name)
        return getattr(_freeze(self), name)


for _name in ("add", "sub", "mul", "floordiv", "truediv", "mod", "pow", "lshift", "rshift"):
    setattr(TracedInt, f"__{_name}__", _arithmetic(_name))
    setattr(TracedInt, f"__r{_name}__", _arithmetic(_name, is_reflected=True))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(TracedInt, f"__{_name}__", _comparison(_name))


class TracedSize(tuple["Any", ...]):
    """A torch.Size that can hold them."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return torch.Size  # type: ignore[no-any-return]

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        return TracedSize(part) if isinstance(key, slice) else part

    def __add__(self, other: Iterable[Any]) -> TracedSize:
        return TracedSize((*self, *other))

    def __radd__(self, other: Iterable[Any]) -> TracedSize:
        return TracedSize((*other, *self))

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"

    def numel(self) -> int:
        return math.prod(self)


def _get_shape(tensor: Tensor) -> Any:
    shape = _plain["shape"].__get__(tensor)
    traced = [engine.read_size(tensor, dim) for dim in range(_plain_len(shape))]
    if all(size is None for size in traced):
        return shape
    return TracedSize(
        n if size is None else TracedInt(size) for n, size in zip(shape, traced, strict=True)
    )


def _get_size(tensor: Tensor, dim: int | None = None) -> Any:
    _plain["size"](tensor, dim)  # Raises the usual error for a bad dim.
    return _get_shape(tensor) if dim is None else _get_shape(tensor)[dim]


def _get_length(sized: Any, /) -> Any:
    return _get_shape(sized)[0] if isinstance(sized, Tensor) and sized.ndim else _plain_len(sized)


def _guard(name: str) -> Callable[..., Any]:
    def method(tensor: Tensor, *args: object, **kwargs: object) -> Any:
        is_harmless = name == "__bool__" and _is_only_a_check(1)
        if engine.varies(tensor) and not engine.is_argument(tensor) and not is_harmless:
            engine.warn(
                _(
                    "Python reads a tensor’s values here, which are frozen at those of the "
                    "example; keep them in tensors, and choose with torch.where"
                )
            )
        return _plain[name](tensor, *args, **kwargs)

    return method


_READERS = "item tolist numpy __array__ __bool__ __int__ __float__ __index__".split()

# What stands in for which attribute while the model runs.
REPLACEMENTS: list[tuple[Any, str, Any]] = [
    (Tensor, "shape", property(_get_shape)),
    (Tensor, "size", _get_size),
    (Tensor, "numel", lambda tensor: _get_shape(tensor).numel()),
    (Tensor, "nelement", lambda tensor: _get_shape(tensor).numel()),
    (builtins, "len", _get_length),
    *((Tensor, name, _guard(name)) for name in _READERS if name in _plain),
]
