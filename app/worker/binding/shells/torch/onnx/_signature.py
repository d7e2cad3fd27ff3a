"""The inputs and outputs of an exported model: their tensors, names and dynamic axes."""

from __future__ import annotations

import copy

from torch import Tensor
from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any


def map_tensors(function: Callable[[Tensor], Any], nest: Any) -> Any:
    """`nest` with `function` applied to each tensor in its lists, tuples, dicts and dataclasses."""
    if isinstance(nest, Tensor):
        return function(nest)
    if isinstance(nest, dict):
        return {key: map_tensors(function, item) for key, item in nest.items()}
    if isinstance(nest, (list, tuple)):
        items = [map_tensors(function, item) for item in nest]
        if hasattr(nest, "_make"):
            return nest._make(items)
        return items if isinstance(nest, list) else tuple(items)
    if hasattr(type(nest), "__dataclass_fields__"):
        nest = copy.copy(nest)
        for name in nest.__dataclass_fields__:
            object.__setattr__(nest, name, map_tensors(function, getattr(nest, name)))
    return nest


def list_tensors(nest: Any) -> list[Tensor]:
    tensors: list[Tensor] = []
    map_tensors(tensors.append, nest)
    return tensors


def complete_names(given: Sequence[str] | None, count: int, role: str) -> list[str]:
    names = list(given or ())
    if isinstance(given, str) or not all(isinstance(name, str) and name for name in names):
        raise TypeError(_("%s_names must be a list of strings that are not empty") % role)
    if len(names) > count:
        raise RuntimeError(
            _("%(role)s_names has more names (%(given)d) than there are tensors (%(count)d)")
            % {"role": role, "given": len(names), "count": count}
        )
    return names + [role if count == 1 else f"{role}_{i}" for i in range(len(names), count)]


def name_axes(tensor: Tensor, name: str, axes: Any) -> tuple[str | None, ...]:
    """The name of each dynamic axis. `axes` is an entry of dynamic_axes: a dict, or a list."""
    if not isinstance(axes, dict):
        axes = {dim: f"{name}_dynamic_axes_{i}" for i, dim in enumerate(axes, 1)}
    names: list[str | None] = [None] * tensor.ndim
    for dim, label in axes.items():
        if not isinstance(dim, int) or not -tensor.ndim <= dim < tensor.ndim:
            raise ValueError(
                _("“%(name)s” has the shape %(shape)s, so its axis %(dim)r cannot be dynamic")
                % {"name": name, "shape": tuple(tensor.shape), "dim": dim}
            )
        if not isinstance(label, str) or not label:
            raise TypeError(_("a dynamic axis is named by a string, not by %r") % (label,))
        names[dim] = label
    return tuple(names)


def _read_dims(tensor_name: str, dims: Any) -> dict[int, str]:
    """From an entry of dynamic_shapes, whose items are Dims, strings, numbers or None."""
    pairs = dims.items() if isinstance(dims, dict) else enumerate(dims or ())
    return {
        axis: dim if isinstance(dim, str) else dim.__name__ or f"{tensor_name}_axis_{axis}"
        for axis, dim in pairs
        if dim is not None and not isinstance(dim, int)
    }


def _spread(nest: Any, shapes: Any) -> list[Any]:
    """The entry of `shapes` for each tensor in `nest`, whose structure it mirrors."""
    if isinstance(nest, Tensor) or shapes is None:
        return [shapes] * len(list_tensors(nest))
    if isinstance(nest, dict):
        return [entry for key in nest for entry in _spread(nest[key], shapes.get(key))]
    if isinstance(nest, (list, tuple)) and len(nest) == len(shapes):
        return [entry for pair in zip(nest, shapes, strict=True) for entry in _spread(*pair)]
    raise ValueError(_("dynamic_shapes must have an entry for each argument of the model"))


def convert_shapes(
    forward: Any, args: tuple[Any, ...], kwargs: dict[str, Any], shapes: Any, names: list[str]
) -> dict[str, dict[int, str]]:
    """dynamic_shapes, which goes by argument, as dynamic_axes, which goes by name."""
    nest: Any = (*args, *kwargs.values())
    if isinstance(shapes, dict):
        import inspect

        nest = dict(inspect.signature(forward).bind_partial(*args).arguments) | kwargs
        if unknown := [key for key in shapes if key not in nest]:
            raise ValueError(_("dynamic_shapes names %r, which is not an argument") % unknown[0])
    return {
        name: _read_dims(name, dims)
        for name, dims in zip(names, _spread(nest, shapes), strict=True)
    }
