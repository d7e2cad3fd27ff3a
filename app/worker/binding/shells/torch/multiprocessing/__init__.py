"""`spawn()` and `Process`, which start ranks. Other names are Python's own."""

from __future__ import annotations

import os
import sys

import _stridescope_ranks as _ranks
from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_POLL_SECONDS = 0.01
_SIGNAL_STATUS_BASE = 128


class ProcessException(Exception):
    def __init__(self, message: str, error_index: int, exit_code: int) -> None:
        super().__init__(message)
        self.msg, self.error_index, self.exit_code = message, error_index, exit_code


class ProcessRaisedException(ProcessException):
    pass


class ProcessExitedException(ProcessException):
    pass


class ProcessContext:
    def __init__(self, supervisor: int, board: int) -> None:
        self._supervisor, self._board = supervisor, board
        self._status: int | None = None
        self._args: tuple[Any, ...] = ()

    def _wait(self, timeout: float | None) -> int | None:
        import time

        deadline = time.monotonic() + (timeout or 0)
        while True:
            pid, status = os.waitpid(self._supervisor, 0 if timeout is None else os.WNOHANG)
            if pid != 0:
                return os.waitstatus_to_exitcode(status)
            if time.monotonic() >= deadline:
                return None
            time.sleep(_POLL_SECONDS)

    def wait_for_exit_code(self, rank: int, timeout: float | None) -> int | None:
        """Wait for all ranks. As in multiprocessing, a signal gives a negative code."""
        if self._status is None:
            self._status = self._wait(timeout)
            if self._status is None:
                return None
            self._outcome = _ranks.take_outcome(self._board)
        status = self._outcome[3][rank] if self._outcome[3][rank] >= 0 else self._status
        return _SIGNAL_STATUS_BASE - status if status > _SIGNAL_STATUS_BASE else status

    def terminate(self) -> None:
        import signal

        if self._status is None:
            os.kill(self._supervisor, signal.SIGTERM)

    def join(self, timeout: float | None = None, grace_period: float | None = None) -> bool:
        if self.wait_for_exit_code(0, timeout) is None:
            return False
        if self._status == 0:
            return True
        rank, failure, has_raised, _statuses = self._outcome
        kind = ProcessRaisedException if has_raised else ProcessExitedException
        message = _("process %(rank)d failed (%(failure)s)")
        code = self.wait_for_exit_code(rank, 0) or 1
        raise kind(message % {"rank": rank, "failure": failure or self._status}, rank, code)


SpawnContext = ProcessContext


def spawn(
    fn: Callable[..., object],
    args: tuple[Any, ...] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    """Call `fn(rank, *args)` in new processes, each of which first reads the script again."""
    from torch.multiprocessing._task import pack

    if start_method != "spawn":
        raise NotImplementedError(_("ranks can be started only with start_method='spawn'"))
    task = pack(fn, args, nprocs)
    sys.stdout.flush()
    context = ProcessContext(*_ranks.spawn(nprocs, task))
    context._args = args  # A lock is gone for the ranks too once its maker drops it.
    if not join:
        return context
    context.join()
    return None


start_processes = spawn
_find_otherwise = globals()["__getattr__"]


def __getattr__(name: str) -> Any:
    import multiprocessing

    if name in ("Process", "get_context"):
        from torch.multiprocessing import _process

        return getattr(_process, name)
    is_theirs = name in multiprocessing.__all__
    return getattr(multiprocessing, name) if is_theirs else _find_otherwise(name)
