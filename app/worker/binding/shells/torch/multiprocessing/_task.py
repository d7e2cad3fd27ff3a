"""What spawn() has each rank call, on its way from the parent."""

from __future__ import annotations

import io
import mmap
import os
import pickle
import sys

from torch import Tensor
from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class _Packer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.tensors: list[Tensor] = []
        self.channels: list[object] = []

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Tensor):
            self.tensors.append(value)
        return NotImplemented

    def persistent_id(self, value: object) -> int | None:
        """A pipe would be pickled as the number of its descriptor, without complaint."""
        if not any(kind.__module__.startswith("multiprocessing.") for kind in type(value).__mro__):
            return None
        self.channels.append(value)
        return len(self.channels) - 1


class _Unpacker(pickle.Unpickler):
    channels: list[object]

    def persistent_load(self, place: int) -> object:
        return self.channels[place]


def can_wait(call: object) -> bool:
    """Whether a Process can start late. With a channel, the parent may wait there first."""
    packer = _Packer(io.BytesIO())
    try:
        packer.dump(call)
    except (pickle.PicklingError, AttributeError, RuntimeError, TypeError):
        return False
    return not packer.channels


def pack(function: Callable[..., object], args: tuple[Any, ...], n_ranks: int) -> bytes:
    file = io.BytesIO()
    packer = _Packer(file)
    packer.dump((function, args))
    packer.dump(list(packer.tensors))  # The same objects again, through the pickler's memo.
    channels = None
    if packer.channels:
        from torch.multiprocessing import _channels

        channels = _channels.pack(packer.channels, n_ranks)
    return pickle.dumps((sys.path, channels)) + file.getvalue()


def perform(descriptor: int, rank: int) -> None:
    with mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ) as task:
        file = io.BytesIO(task[:])
    os.close(descriptor)
    sys.path[:], channels = pickle.load(file)
    unpacker = _Unpacker(file)
    if channels is not None:
        from torch.multiprocessing import _channels

        unpacker.channels = _channels.unpack(channels, rank)
    function, args = unpacker.load()
    watched = [(tensor, tensor.data_ptr(), tensor._version) for tensor in unpacker.load()]
    function(rank, *args)
    if any(t.data_ptr() == address and t._version != version for t, address, version in watched):
        import warnings

        message = _(
            "rank %d wrote to a tensor among the args of spawn(); PyTorch shares those between "
            "the processes, but here each has a copy, so no other sees the change"
        )
        warnings.warn(message % rank, stacklevel=1)
