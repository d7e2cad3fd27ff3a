"""Pickles an object as PyTorch expects to read it, with its storages kept apart."""

from __future__ import annotations

import collections
import io
import pickle

import torch
from torch import Tensor, _compounds
from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STORAGE_NAMES = {
    torch.bool: "Bool",
    torch.uint8: "Byte",
    torch.int8: "Char",
    torch.int16: "Short",
    torch.int32: "Int",
    torch.int64: "Long",
    torch.float16: "Half",
    torch.bfloat16: "BFloat16",
    torch.float32: "Float",
    torch.float64: "Double",
    torch.complex64: "ComplexFloat",
    torch.complex128: "ComplexDouble",
    torch.qint8: "QInt8",
    torch.quint8: "QUInt8",
    torch.qint32: "QInt32",
    torch.quint4x2: "QUInt4x2",
}


class Name(str):
    """A function or class of PyTorch's, which need not exist here."""

    def __call__(self) -> None:
        raise TypeError(self)


class StorageId(tuple["Any", ...]):
    pass


def reduce_plain(tensor: Tensor, storage: StorageId | None) -> tuple[Any, ...]:
    layout = (tuple(tensor.shape), tensor.stride(), tensor.requires_grad)
    if storage is None:
        return Name("torch._utils._rebuild_meta_tensor_no_storage"), (tensor.dtype, *layout)
    arguments: Any = (storage, tensor.storage_offset(), *layout, collections.OrderedDict())
    if tensor.is_quantized:
        quantizer = _compounds.describe_quantizer(tensor)
        return Name("torch._utils._rebuild_qtensor"), (*arguments[:4], quantizer, *arguments[4:])
    return Name("torch._utils._rebuild_tensor_v2"), arguments


def get_integers(quantized: Tensor) -> Tensor:
    stored: Tensor = quantized._parts()[0]
    if quantized.dtype is not torch.quint4x2 or quantized.ndim < 2 or len(stored) == 0:
        return stored
    # PyTorch packs without gaps too, but expects room for a whole number of bytes in each row.
    length = quantized.shape[-1]
    room = quantized.numel() // length * ((length + 1) // 2)
    padded: Tensor = torch.cat([stored, stored.new_zeros(room - len(stored))])
    return padded


# Only the pickler that is written in Python can name what it cannot import.
class Pickler(pickle._Pickler):
    def __init__(self, file: Any, protocol: int) -> None:
        super().__init__(file, protocol)
        self.keys: dict[int, tuple[Any, str]] = {}
        self.storages: dict[str, Tensor] = {}

    def persistent_id(self, obj: Any) -> Any:
        return tuple(obj) if type(obj) is StorageId else None

    def save(self: Any, obj: Any, save_persistent_id: bool = True) -> None:
        if type(obj) in (torch.dtype, torch.qscheme):
            obj = Name(obj)
        if type(obj) is Name:
            self.write(b"c%s\n%s\n" % tuple(obj.encode().rsplit(b".", 1)))
        else:
            base: Any = pickle._Pickler
            base.save(self, obj, save_persistent_id)

    def identify(self, tensor: Tensor) -> StorageId | None:
        if tensor.is_meta:
            return None
        kind = Name(f"torch.{STORAGE_NAMES[tensor.dtype]}Storage")
        if tensor.is_quantized:
            tensor = torch._quietly(lambda: get_integers(tensor))
        storage = tensor.untyped_storage()
        key = self.keys.setdefault(id(storage), (storage, str(len(self.keys))))[1]
        if self.storages.setdefault(key, tensor).dtype != tensor.dtype:
            raise RuntimeError(
                _("tensors of %s and %s share one storage, which cannot be saved; clone one")
                % (self.storages[key].dtype, tensor.dtype)
            )
        count = storage.nbytes() // tensor.element_size()
        return StorageId(("storage", kind, key, str(tensor.device), count))

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is torch.device:
            return Name("torch.device"), (str(obj),)
        if type(obj) is torch.Size:
            return Name("torch.Size"), (tuple(obj),)
        if type(obj) is torch.layout:
            return Name("torch.serialization._get_layout"), (str(obj),)
        if not isinstance(obj, Tensor):
            return NotImplemented
        state = vars(obj)
        if type(obj) is torch.nn.Parameter:
            arguments: Any = (
                torch._quietly(obj.detach),
                obj.requires_grad,
                collections.OrderedDict(),
            )
            if state:
                return Name("torch._utils._rebuild_parameter_with_state"), (*arguments, state)
            return Name("torch._utils._rebuild_parameter"), arguments
        if obj.layout is torch.strided:
            function, plain = reduce_plain(obj, self.identify(obj))
        else:
            function = Name("torch._utils._rebuild_sparse_tensor")
            plain = (obj.layout, _compounds.describe_sparse(obj))
        if type(obj) is Tensor and not state:
            return function, plain
        return Name("torch._tensor._rebuild_from_type_v2"), (function, type(obj), plain, state)


def take_apart(obj: Any, protocol: int) -> tuple[bytes, dict[str, Tensor]]:
    """The pickle, and a tensor on each storage that it names."""
    file = io.BytesIO()
    pickler = Pickler(file, protocol)
    pickler.dump(obj)
    return file.getvalue(), pickler.storages
