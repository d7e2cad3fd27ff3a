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

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Tensor):
            self.tensors.append(value)
        # A pipe would be pickled as the number of its descriptor, without complaint.
        if type(value).__module__.startswith("multiprocessing."):
            raise RuntimeError(
                _(
                    "a %s of multiprocessing cannot be handed to a rank here; pass results with "
                    "gather_object() or in files"
                )
                % type(value).__name__
            )
        return NotImplemented


def can_travel(value: object) -> bool:
    try:
        _Packer(io.BytesIO()).dump(value)
    except (pickle.PicklingError, AttributeError, RuntimeError, TypeError):
        return False
    return True


def pack(function: Callable[..., object], args: tuple[Any, ...]) -> bytes:
    file = io.BytesIO()
    packer = _Packer(file)
    packer.dump(sys.path)
    packer.dump((function, args))
    packer.dump(list(packer.tensors))  # The same objects again, through the pickler's memo.
    return file.getvalue()


def perform(descriptor: int, rank: int) -> None:
    with mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ) as task:
        unpacker = pickle.Unpickler(io.BytesIO(task[:]))
    os.close(descriptor)
    sys.path[:] = unpacker.load()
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
