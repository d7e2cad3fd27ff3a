"""`Process`, for scripts that start their ranks one by one and then join them.

Ranks must know their number from the start, so they wait for the first join() and start together.
"""

from __future__ import annotations

import atexit
import multiprocessing
import sys

from torch.multiprocessing import ProcessContext, spawn
from torch.multiprocessing._task import can_wait

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_waiting: list[Process] = []


def _call_own(rank: int, calls: list[Any]) -> None:
    target, args, kwargs = calls[rank]
    target(*args, **kwargs)


def _start_waiting() -> None:
    ranks, _waiting[:] = list(_waiting), []
    context = spawn(_call_own, ([each._call for each in ranks],), len(ranks), join=False)
    for rank, process in enumerate(ranks):
        process._rank, process._context = rank, context


class Process(multiprocessing.Process):
    """Whatever cannot be a rank is left to Python's own class."""

    _call: Any = None
    _context: ProcessContext | None = None
    _rank = 0

    def _find_call(self: Any) -> Any:
        call = self._target, self._args, self._kwargs
        is_plain = self._target is not None and type(self).run is Process.run
        may_be_rank = is_plain and "torch.distributed" in sys.modules
        return call if may_be_rank and can_wait(call) else None

    def start(self) -> None:
        self._call = self._find_call()
        if self._call is None:
            return super().start()
        _waiting.append(self)
        if not self.daemon:
            atexit.register(self.join)

    def _wait(self, timeout: float | None) -> int | None:
        if self._context is None:
            _start_waiting()
        assert self._context is not None
        return self._context.wait_for_exit_code(self._rank, timeout)

    def join(self, timeout: float | None = None) -> None:
        if self._call is None:
            super().join(timeout)
        else:
            self._wait(timeout)

    @property
    def exitcode(self) -> Any:
        return super().exitcode if self._call is None else self._wait(0)

    def is_alive(self) -> Any:
        return super().is_alive() if self._call is None else self._wait(0) is None

    def terminate(self) -> None:
        """No rank can go on without the others, so this ends them all."""
        if self._call is None:
            super().terminate()
        elif self._wait(0) is None and self._context is not None:
            self._context.terminate()


class Context:
    def __init__(self, own: Any) -> None:
        self._own = own

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)

    def Process(self, *args: Any, **kwargs: Any) -> Any:
        process = Process(*args, **kwargs)
        return process if process._find_call() else self._own.Process(*args, **kwargs)


def get_context(method: str | None = None) -> Context:
    return Context(multiprocessing.get_context(method))
