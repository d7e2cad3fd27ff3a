"""Collectives of Python objects, which travel as pickles among the script's own ranks."""

from __future__ import annotations

import pickle

import _stridescope_ranks as _ranks
import torch
from torch._text import _
from torch.distributed._groups import ProcessGroup, find_place, resolve_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _share(call: str, group: ProcessGroup, value: object, gives: bool = True) -> list[bytes]:
    return _ranks.gather_bytes(group._number, call, pickle.dumps(value) if gives else b"")


def add_up_sparse(tensor: torch.Tensor, group: ProcessGroup) -> None:
    """The ranks have different numbers of entries, so these travel as objects do."""
    with torch.no_grad():
        first, *rest = map(pickle.loads, _share("all_reduce", group, tensor.detach().cpu()))
        tensor.copy_(sum(rest, first).coalesce().to(tensor.device))


def _check_length(objects: Any, name: str, length: int) -> None:
    if objects is None or len(objects) != length:
        raise ValueError(
            _("%(name)s must be a list of %(count)d items") % {"name": name, "count": length}
        )


def all_gather_object(object_list: list[Any], obj: object, group: Any = None) -> None:
    if found := resolve_for("all_gather_object", group):
        _check_length(object_list, "object_list", found.size())
        object_list[:] = map(pickle.loads, _share("all_gather_object", found, obj))


def gather_object(
    obj: object,
    object_gather_list: Any = None,
    dst: int | None = None,
    group: Any = None,
    group_dst: int | None = None,
) -> None:
    if (found := resolve_for("gather_object", group)) is None:
        return
    is_root = found.rank() == find_place(found, dst, group_dst, 0)
    if is_root != bool(object_gather_list):
        raise ValueError(
            _("%s must be given on the root rank, and on no other") % "object_gather_list"
        )
    pickles = _share("gather_object", found, obj)
    if is_root:
        _check_length(object_gather_list, "object_gather_list", found.size())
        object_gather_list[:] = map(pickle.loads, pickles)


def _take_from_root(call: str, group: ProcessGroup, root: int, value: object) -> Any:
    pickles = _share(call, group, value, group.rank() == root)
    if [place for place, each in enumerate(pickles) if each] != [root]:
        raise RuntimeError(_("the ranks disagree on the src of %s") % call)
    return value if group.rank() == root else pickle.loads(pickles[root])


def broadcast_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Any = None,
    device: object = None,
    group_src: int | None = None,
) -> None:
    if found := resolve_for("broadcast_object_list", group):
        root = find_place(found, src, group_src, 0)
        objects = _take_from_root("broadcast_object_list", found, root, object_list)
        _check_length(object_list, "object_list", len(objects))
        object_list[:] = objects


def scatter_object_list(
    scatter_object_output_list: list[Any],
    scatter_object_input_list: list[Any] | None = None,
    src: int | None = None,
    group: Any = None,
    group_src: int | None = None,
) -> None:
    if found := resolve_for("scatter_object_list", group):
        root = find_place(found, src, group_src, 0)
        objects = _take_from_root("scatter_object_list", found, root, scatter_object_input_list)
        _check_length(objects, "scatter_object_input_list", found.size())
        scatter_object_output_list[0] = objects[found.rank()]
