"""Cuts a model's arguments among GPUs and joins its results, however they are nested."""

from __future__ import annotations

from torch import Tensor
from torch._text import _
from torch.cuda import comm

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any


def _like(model: Any, items: Iterable[Any]) -> Any:
    return type(model)(*items) if hasattr(model, "_fields") else type(model)(items)


def scatter(inputs: Any, target_gpus: Sequence[Any], dim: int = 0) -> Any:
    """Return the arguments for each GPU. A batch too small for all of them gives fewer."""
    if isinstance(inputs, Tensor):
        return comm.scatter(inputs, target_gpus, dim=dim)
    if isinstance(inputs, (tuple, list)) and inputs:
        columns = [scatter(item, target_gpus, dim) for item in inputs]
        return [_like(inputs, row) for row in zip(*columns, strict=False)]
    if isinstance(inputs, dict) and inputs:
        return [type(inputs)(row) for row in scatter(list(inputs.items()), target_gpus, dim)]
    return [inputs for _gpu in target_gpus]


def scatter_kwargs(inputs: Any, kwargs: Any, target_gpus: Sequence[Any], dim: int = 0) -> Any:
    rows = scatter((tuple(inputs), kwargs or {}), target_gpus, dim)
    return tuple(row[0] for row in rows), tuple(row[1] for row in rows)


def gather(outputs: Sequence[Any], target_device: Any, dim: int = 0) -> Any:
    first = outputs[0]
    if isinstance(first, Tensor):
        if first.ndim == 0 and dim == 0:
            import warnings

            warnings.warn(
                _("each GPU gave one number, so they are gathered into a vector"), stacklevel=2
            )
            outputs = [each.view(1) for each in outputs]
        return comm.gather(outputs, dim, target_device)
    if first is None:
        return None
    if isinstance(first, dict):
        if any(each.keys() != first.keys() for each in outputs):
            raise ValueError(_("the dicts from all GPUs must have the same keys"))
        joined = (
            (key, gather([each[key] for each in outputs], target_device, dim)) for key in first
        )
        return type(first)(joined)
    if not isinstance(first, (tuple, list)):
        raise TypeError(_("a result of type %s cannot be gathered") % type(first).__name__)
    return _like(first, [gather(row, target_device, dim) for row in zip(*outputs, strict=True)])
