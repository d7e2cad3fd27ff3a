"""Process groups: which ranks there are, and which of them act together."""

from __future__ import annotations

import os

import _stridescope_ranks as _ranks
import torch
from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from datetime import timedelta
    from typing import Any

_DEFAULT_TIMEOUT = 30 * 60.0
_BACKENDS = ("gloo", "nccl", "mpi")
_INIT_METHODS = ("env://", "file://", "tcp://")


class Backend(str):
    UNDEFINED, GLOO, NCCL, MPI = "undefined", "gloo", "nccl", "mpi"

    def __new__(cls, name: str) -> Any:
        if not isinstance(name, str):
            raise ValueError(_("a back end is named by a string, not %s") % type(name).__name__)
        return name.lower()


class ProcessGroup:
    def __init__(self, number: int, ranks: list[int], backend: str) -> None:
        self._number, self._ranks, self._backend = number, ranks, backend
        self._is_destroyed = False

    def rank(self) -> int:
        return self._ranks.index(_world()._ranks[_own_place()])

    def size(self) -> int:
        return len(self._ranks)

    def name(self) -> str:
        return self._backend


class GroupMember:
    NON_GROUP_MEMBER = -100
    WORLD: ProcessGroup | None = None


group = GroupMember


def _world() -> ProcessGroup:
    if GroupMember.WORLD is None:
        raise ValueError(_("there is no default process group; call init_process_group() first"))
    return GroupMember.WORLD


def _own_place() -> int:
    return _ranks.get_place()[0] if _world().size() > 1 else 0


def resolve(group: Any) -> ProcessGroup | None:
    """Return the group that an argument stands for, or None if this rank is not in it."""
    world = _world()
    if group is None:
        return world
    if group == GroupMember.NON_GROUP_MEMBER:
        return None
    if not isinstance(group, ProcessGroup) or group._is_destroyed:
        raise ValueError(_("this is no process group, or one that has been destroyed"))
    return group


def resolve_for(call: str, group: Any) -> ProcessGroup | None:
    found = resolve(group)
    if found is None:
        import warnings

        message = _("%(call)s does nothing on rank %(rank)d, which is not in the group")
        warnings.warn(message % {"call": call, "rank": get_rank()}, stacklevel=3)
    return found


def find_place(
    group: ProcessGroup, rank: int | None, place: int | None, default: Any = None
) -> int:
    """Return a member's place in the group, given either that or its rank among all."""
    if rank is not None and place is not None:
        raise ValueError(_("name the other rank once: among all ranks, or within the group"))
    if rank is None and place is None and (rank := default) is None:
        raise ValueError(_("name the rank at the other end, with src or dst"))
    if place is None:
        return get_group_rank(group, rank)
    get_global_rank(group, place)
    return place


def is_available() -> bool:
    return True


def is_backend_available(backend: str) -> bool:
    return backend.lower() in _BACKENDS


is_gloo_available = is_nccl_available = is_mpi_available = is_available


def is_torchelastic_launched() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def is_initialized() -> bool:
    return GroupMember.WORLD is not None


def get_default_backend_for_device(device: Any) -> str:
    return "nccl" if str(device).startswith("cuda") else "gloo"


def _open(call: str, ranks: list[int], backend: str | None, timeout: timedelta | None) -> Any:
    name = Backend(backend or Backend.UNDEFINED)
    by_device = [part.rpartition(":")[2] for part in name.split(",")]
    if name != Backend.UNDEFINED and not all(map(is_backend_available, by_device)):
        raise ValueError(_("there is no back end called %r; use gloo, nccl or mpi") % name)
    if timeout is not None and not hasattr(timeout, "total_seconds"):
        raise TypeError(_("timeout must be a datetime.timedelta, not %s") % type(timeout).__name__)
    seconds = _DEFAULT_TIMEOUT if timeout is None else timeout.total_seconds()
    is_alone = call == "init_process_group" and len(ranks) == 1
    is_alone |= is_initialized() and _world().size() == 1
    members = 1 << _ranks.get_place()[0] if is_alone else sum(1 << rank for rank in ranks)
    prefers_nccl = "nccl" in by_device or name == Backend.UNDEFINED
    return ProcessGroup(_ranks.open_group(call, members, prefers_nccl, seconds), ranks, name)


def _find_number(given: int, variable: str, method: str) -> int:
    if given >= 0:
        return given
    for setting in method.partition("?")[2].split("&"):
        if setting.startswith(variable.lower() + "="):
            return int(setting.partition("=")[2])
    if variable not in os.environ:
        raise ValueError(
            _(
                "%s is not set, so this script was not started as a rank; use “stridescope run "
                "--ranks 2”, or choose Ranks in the window’s device menu"
            )
            % variable
        )
    return int(os.environ[variable])


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: object = None,
    group_name: str = "",
    pg_options: object = None,
    device_id: object = None,
) -> None:
    """Join the other ranks. They are known already, so no address or file is used."""
    if is_initialized():
        raise ValueError(_("the default process group has been made already"))
    method = init_method or "env://"
    if not method.startswith(_INIT_METHODS):
        raise RuntimeError(_("%r is no way to meet; use env://, file:// or tcp://") % method)
    rank = _find_number(rank, "RANK", method)
    world_size = _find_number(world_size, "WORLD_SIZE", method)
    own, started = _ranks.get_place()
    if not 0 <= rank < world_size:
        raise ValueError(_("a group of %d has no rank %d") % (world_size, rank))
    if world_size not in (1, started):
        raise RuntimeError(
            _(
                "this script asks for %(asked)d ranks, but %(started)d started with it; use "
                "“stridescope run --ranks %(asked)d” or torch.multiprocessing.spawn(), and for "
                "several machines “stridescope record -- torchrun …”"
            )
            % {"asked": world_size, "started": started}
        )
    if world_size > 1 and rank != own:
        raise ValueError(
            _("this process was started as rank %d, and cannot be rank %d") % (own, rank)
        )
    GroupMember.WORLD = _open("init_process_group", list(range(world_size)), backend, timeout)
    if device_id is not None:
        torch.cuda.set_device(device_id)


def new_group(
    ranks: Iterable[int] | None = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: object = None,
    use_local_synchronization: bool = False,
    group_desc: str | None = None,
    device_id: object = None,
) -> Any:
    world = _world()
    if use_local_synchronization:
        raise NotImplementedError(_("every rank must call new_group(), those outside it too"))
    members = world._ranks if ranks is None else sorted(ranks)
    if len(set(members)) != len(members) or not set(members) <= set(world._ranks):
        raise ValueError(
            _("%(ranks)s are not different ranks from 0 to %(last)d")
            % {"ranks": members, "last": world.size() - 1}
        )
    made = _open("new_group", members, backend or world._backend, timeout)
    return made if get_rank() in members else GroupMember.NON_GROUP_MEMBER


def destroy_process_group(group: Any = None) -> None:
    if group is None and not is_initialized():
        raise AssertionError(
            _("there is no default process group; call init_process_group() first")
        )
    found = resolve(group)
    if found is not None:
        found._is_destroyed = True
    if found is GroupMember.WORLD:
        GroupMember.WORLD = None


def get_rank(group: Any = None) -> int:
    found = resolve(group)
    return -1 if found is None else found.rank()


def get_world_size(group: Any = None) -> int:
    found = resolve(group)
    return -1 if found is None else found.size()


def _need_member(group: Any) -> ProcessGroup:
    found = resolve(group)
    if found is None:
        raise ValueError(_("this rank is not in that group"))
    return found


def get_backend(group: Any = None) -> str:
    return _need_member(group)._backend


def get_process_group_ranks(group: Any) -> list[int]:
    return list(_need_member(group)._ranks)


def get_group_rank(group: Any, global_rank: Any) -> int:
    ranks = _need_member(group)._ranks
    if global_rank not in ranks:
        raise ValueError(
            _("rank %(rank)r is not in the group of ranks %(ranks)s")
            % {"rank": global_rank, "ranks": ranks}
        )
    return ranks.index(global_rank)


def get_global_rank(group: Any, group_rank: int) -> int:
    ranks = _need_member(group)._ranks
    if not 0 <= group_rank < len(ranks):
        raise ValueError(_("a group of %d has no rank %d") % (len(ranks), group_rank))
    return ranks[group_rank]


def get_node_local_rank(fallback_rank: int | None = None) -> int:
    if "LOCAL_RANK" not in os.environ and fallback_rank is None:
        raise RuntimeError(_("LOCAL_RANK is not set, and no fallback_rank was given"))
    return int(os.environ.get("LOCAL_RANK", fallback_rank or 0))
