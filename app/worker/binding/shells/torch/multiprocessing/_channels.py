"""Queues, pipes, locks and managers' proxies on their way to a rank.

Python pickles them only for a process that it is starting, so this poses as one. Their descriptors
are fetched from the parent, once each, which is why every rank has a pickle of its own.
"""

from __future__ import annotations

import pickle
from multiprocessing import context, current_process, reduction, resource_sharer, synchronize

from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Starter:
    DupFd = resource_sharer.DupFd

    def duplicate_for_child(self, descriptor: int) -> int:
        return descriptor


class _Pickler(reduction.ForkingPickler):
    def reducer_override(self, value: Any) -> Any:
        # Early releases of Python 3.11 would pass on its address, and the rank would crash.
        if isinstance(value, synchronize.SemLock) and vars(value)["_semlock"].name is None:
            raise RuntimeError(
                _("this queue or lock works only across a fork; make it with get_context('spawn')")
            )
        return NotImplemented


def pack(channels: list[object], n_ranks: int) -> tuple[bytes, list[bytes]]:
    starter: Any = _Starter()
    context.set_spawning_popen(starter)
    try:
        pickles = [bytes(_Pickler.dumps(channels)) for _rank in range(n_ranks)]
    finally:
        context.set_spawning_popen(None)
    return bytes(current_process().authkey), pickles


def unpack(packed: tuple[bytes, list[bytes]], rank: int) -> list[object]:
    current_process().authkey, pickles = packed
    return list(pickle.loads(pickles[rank]))
