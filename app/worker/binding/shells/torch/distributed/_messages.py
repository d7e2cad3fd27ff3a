"""Tensors from one rank to one other."""

from __future__ import annotations

import _stridescope_ranks as _ranks
import torch
from torch import Tensor, _ops
from torch._text import _
from torch.distributed._collectives import Work, limited, one
from torch.distributed._groups import ProcessGroup, find_place, resolve_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from datetime import timedelta
    from typing import Any

# The largest that every MPI allows, so the least likely to be a script's own.
_EXCHANGE_TAG = 32767


class _Message(Work):
    """A send, or a receive, which fills `room` once it is known to be done."""

    def __init__(self, group: ProcessGroup, ticket: Any, room: list[Tensor]) -> None:
        super().__init__(room)
        self._group, self._ticket = group, ticket
        self._peer: int | None = None

    def wait(self, timeout: timedelta | None = None) -> bool:
        if self._peer is not None:
            return True
        if timeout:
            with limited(self._group, timeout):
                return self.wait()
        self._peer = _ranks.wait_for_message(self._ticket)
        if self._result:
            with torch.no_grad():
                _ops.dist_recv(self._result, self._ticket, self._group._number)
        return True

    def is_completed(self) -> bool:
        return self._peer is not None or (_ranks.test_message(self._ticket) and self.wait())

    def source_rank(self) -> int:
        self.wait()
        return self._peer or 0


def isend(
    tensor: Tensor,
    dst: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_dst: int | None = None,
) -> _Message | None:
    inputs = one(tensor, "tensor")
    if (found := resolve_for("send", group)) is None:
        return None
    with torch.no_grad():
        ticket = _ops.dist_send(inputs, find_place(found, dst, group_dst), tag, found._number)
    return _Message(found, ticket, [])


def irecv(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_src: int | None = None,
) -> _Message | None:
    room = one(tensor, "tensor")
    if (found := resolve_for("recv", group)) is None:
        return None
    source = -1 if src is None and group_src is None else find_place(found, src, group_src)
    return _Message(found, _ranks.start_receive(found._number, tensor, source, tag), room)


def send(
    tensor: Tensor,
    dst: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_dst: int | None = None,
) -> None:
    if message := isend(tensor, dst, group, tag, group_dst):
        message.wait()


def recv(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_src: int | None = None,
) -> int:
    message = irecv(tensor, src, group, tag, group_src)
    return -1 if message is None else message.source_rank()


def exchange(outputs: Sequence[Tensor], inputs: Sequence[Tensor], group: ProcessGroup) -> None:
    """Send each member its input and take its output, whatever their sizes."""
    own = group.rank()
    outputs[own].copy_(inputs[own].reshape_as(outputs[own]))
    started = [
        start(tensors[place], rank, group, _EXCHANGE_TAG)
        for start, tensors in ((irecv, outputs), (isend, inputs))
        for place, rank in enumerate(group._ranks)
        if place != own
    ]
    for message in filter(None, started):
        message.wait()


class P2POp:
    def __init__(
        self,
        op: Callable[..., Any],
        tensor: Tensor,
        peer: int | None = None,
        group: Any = None,
        tag: int = 0,
        group_peer: int | None = None,
    ) -> None:
        if op not in (isend, irecv):
            raise ValueError(_("the op of a P2POp must be isend or irecv"))
        self.op, self.tensor, self.peer = op, tensor, peer
        self.group, self.tag, self.group_peer = group, tag, group_peer


def batch_isend_irecv(p2p_op_list: list[P2POp]) -> list[Any]:
    started = [
        each.op(each.tensor, each.peer, each.group, each.tag, each.group_peer)
        for each in p2p_op_list
    ]
    return [message for message in started if message is not None]
