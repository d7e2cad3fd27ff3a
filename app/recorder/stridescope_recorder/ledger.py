"""Follows the program's tensors and storages through weak references."""

from __future__ import annotations

import ctypes
import itertools
import weakref
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .parts import INTEGERS, name_of, split
from .records import BORROWED, HAS_VALUES, Site, Step, Storage, Tensor
from .values import KIB, MIB, Values

if TYPE_CHECKING:
    from .records import Layout

    Part = tuple[Any, "Home", Layout, Any]  # the tensor, and what describe() gives for it

DTYPES = {
    **dict.fromkeys(["bool", "uint8", "int8"], 1),
    **dict.fromkeys(["int16", "float16", "bfloat16"], 2),
    **dict.fromkeys(["int32", "float32"], 4),
    **dict.fromkeys(["int64", "float64", "complex64"], 8),
    "complex128": 16,
}
# For the dtypes that a recording has no name for. Their values are not read.
STAND_INS = {1: "uint8", 2: "int16", 4: "int32", 8: "int64"}
MAX_RANK = 64


def name_device(device: Any) -> str:
    return str(device) if device.type in ("cpu", "cuda") else "meta"


class Home(weakref.ref):  # type: ignore[type-arg]
    """What is known of a storage that is alive."""

    key: int
    record: Storage
    digest: int | None = None  # of its bytes, if they are few enough to look at before each use
    writer: Site | None = None  # of a write that no recorded step shows
    is_shared = False
    is_new = True  # no values have been read
    parameter_name: str | None = None
    last: Tensor | None = None


class Note(weakref.ref):  # type: ignore[type-arg]
    key: int
    record: Tensor
    home: Home | None


class Label(weakref.ref):  # type: ignore[type-arg]
    """The name of a tensor whose step was left out."""

    key: int
    name: str


class Ledger:
    def __init__(
        self, torch: Any, values: Values | None, on_free: Callable[[Storage], None]
    ) -> None:
        self.torch, self.values, self.on_free = torch, values, on_free
        self.now: Callable[[], int] = int
        self.homes: dict[int, Home] = {}
        self.notes: dict[int, Note] = {}
        self.labels: dict[int, Label] = {}
        self.identities = itertools.count()
        self.dtypes = {getattr(torch, name): name for name in DTYPES}
        self.devices: dict[Any, str] = {}
        self.note_node: Callable[[Any, Tensor], None] = lambda tensor, record: None
        self.plain_dispatch = torch.Tensor.__torch_dispatch__
        # Before PyTorch 2.1 a storage's Python object is not kept with it, so there the objects
        # that the weak references need are held here, until the storage is found to be gone.
        probe = torch.empty(1)
        first = probe.untyped_storage()
        self.must_poll = first is not probe.untyped_storage()
        self.polled: dict[int, Any] = {}
        self.held_type = type("Held", (torch.multiprocessing.reductions.StorageWeakRef,), {})

    def forget_home(self, home: Home) -> None:
        if self.homes.get(home.key) is home:
            del self.homes[home.key]
            self.on_free(home.record)

    def forget_note(self, note: Note) -> None:
        if self.notes.get(note.key) is note:
            del self.notes[note.key]

    def forget_label(self, label: Label) -> None:
        if self.labels.get(label.key) is label:
            del self.labels[label.key]

    def label(self, tensor: Any, name: str) -> None:
        label = self.labels[id(tensor)] = Label(tensor, self.forget_label)
        label.key, label.name = id(tensor), name

    def poll(self) -> None:
        for key in [key for key, reference in self.polled.items() if reference.expired()]:
            del self.polled[key]

    def get_storage(self, tensor: Any) -> Any:
        """None for sparse, nested and batched tensors, and subclasses that dispatch themselves."""
        if type(tensor).__torch_dispatch__ != self.plain_dispatch or tensor.is_nested:
            return None
        try:
            real = tensor.untyped_storage()
            real.data_ptr()
        except (RuntimeError, NotImplementedError, ValueError):
            return None
        return real

    def find_home(self, tensor: Any) -> Home | None:
        real = self.get_storage(tensor)
        return None if real is None else self.homes.get(real._cdata)

    def note_storage(self, tensor: Any, real: Any, dtype: str, is_borrowed: bool) -> Home:
        key, n_bytes, address = real._cdata, real.nbytes(), real.data_ptr()
        home = self.homes.get(key)
        if home is not None:
            if home.record.n_bytes == n_bytes and home.record.address == address:
                return home
            self.forget_home(home)
        device = tensor.device
        if device not in self.devices:
            self.devices[device] = name_device(device)
        name = self.devices[device]
        has_values = name != "meta" and tensor.dtype in self.dtypes and (address or not n_bytes)
        if self.must_poll:
            real = self.polled[key] = self.held_type(real)
        home = Home(real, self.forget_home)
        flags = HAS_VALUES * bool(has_values) | BORROWED * is_borrowed
        home.key, home.record = key, Storage(name, dtype, n_bytes, flags, address)
        home.is_shared, home.record.seen = is_borrowed, self.now()
        self.homes[key] = home
        return home

    def describe(self, tensor: Any, is_borrowed: bool = False) -> tuple[Home | None, Layout, Any]:
        dtype, real = self.dtypes.get(tensor.dtype), self.get_storage(tensor)
        if dtype is None and self.values is not None and name_of(tensor.dtype) in INTEGERS:
            dtype, real = INTEGERS[name_of(tensor.dtype)], None  # Its parts have the storage.
        dtype = dtype or STAND_INS.get(tensor.element_size(), "uint8")
        if real is not None and tensor.dim() <= MAX_RANK:
            shape, strides, offset = tuple(tensor.size()), tensor.stride(), tensor.storage_offset()
            home = self.note_storage(tensor, real, dtype, is_borrowed)
            last = offset + sum(map(int.__mul__, shape, strides)) - sum(strides)
            if 0 in shape or (last + 1) * DTYPES[dtype] <= home.record.n_bytes:
                return home, (dtype, tensor.requires_grad, offset, shape, strides), real
        try:
            shape = tuple(size if type(size) is int else 0 for size in tensor.size())[:MAX_RANK]
        except RuntimeError:
            shape = ()
        return None, (dtype, tensor.requires_grad, 0, shape, (0,) * len(shape)), None

    def describe_parts(self, tensor: Any) -> tuple[bytes, list[Part]]:
        """There are none unless it is sparse or quantized, and values are being read."""
        if self.values is None or type(tensor).__torch_dispatch__ != self.plain_dispatch:
            return b"", []
        with self.values.hide():
            fields, parts = split(self.torch, tensor) or (b"", [])
        found: list[Part] = []
        for part in parts:
            home, layout, real = self.describe(part)
            if home is None or part.dtype not in self.dtypes:
                return b"", []
            found.append((part, home, layout, real))
        return fields, found

    def list_parts(self, tensor: Any) -> tuple[bytes, list[tuple[Storage, Layout]]] | None:
        fields, parts = self.describe_parts(tensor)
        return (fields, [(home.record, layout) for _, home, layout, _ in parts]) if parts else None

    def find_note(self, tensor: Any) -> Note | None:
        return self.notes.get(id(tensor))

    def find(self, tensor: Any) -> Tensor | None:
        note = self.notes.get(id(tensor))
        return None if note is None else note.record

    def add(self, tensor: Any, home: Home | None, layout: Layout, name: str | None) -> Tensor:
        note = self.notes.get(id(tensor))
        if note is None:
            note = Note(tensor, self.forget_note)
            note.key, identity, earlier = id(tensor), next(self.identities), None
        else:
            identity, earlier = note.record.identity, note.record.name
        label = self.labels.pop(id(tensor), None)
        earlier = earlier if label is None else label.name
        if home is not None and home.parameter_name and not (name or earlier or tensor._is_view()):
            name = home.parameter_name
        if home is not None:
            storage = home.record
        else:
            storage = Storage(name_device(tensor.device), layout[0], DTYPES[layout[0]], 0, 0)
        record = Tensor(identity, storage, layout, name or earlier)
        if home is None:
            record.parts = self.list_parts(tensor)
        note.record, note.home = record, home
        self.notes[note.key] = note
        if home is not None:
            home.last = record
        if layout[1]:
            self.note_node(tensor, record)
        return record

    def read(self, home: Home, real: Any) -> bytes | None:
        home.is_new, home.writer = False, None
        if self.values is None or not home.record.flags & HAS_VALUES:
            return None
        home.digest = self.take_digest(home)
        return self.values.read(home.record, real)

    def take_digest(self, home: Home) -> int | None:
        storage = home.record
        if storage.gpu >= 0 or storage.n_bytes > (MIB if home.is_shared else 16 * KIB):
            return None
        return zlib.crc32(ctypes.string_at(storage.address, storage.n_bytes))

    def has_changed(self, home: Home) -> bool:
        """Call it only while the storage is held."""
        if home.writer is not None:
            return self.values is not None
        return home.digest is not None and home.digest != self.take_digest(home)

    def note_export(self, tensor: Any) -> None:
        home = self.describe(tensor)[0] if self.find_home(tensor) is not None else None
        if home is not None and not home.is_shared:
            was_changed, home.is_shared = self.has_changed(home), True
            if self.values is not None and home.record.flags & HAS_VALUES and not was_changed:
                home.digest = self.take_digest(home)

    def note_input(
        self, tensor: Any, on_change: Callable[[Any, Home], None] | None = None
    ) -> Tensor:
        home, layout, real = self.describe(tensor)
        parts = self.describe_parts(tensor)[1] if home is None else [(tensor, home, layout, real)]
        for part, its_home, _, its_real in parts:
            if its_home.is_new:
                its_home.record.initial = self.read(its_home, its_real)
            elif on_change is not None and self.has_changed(its_home):
                on_change(part, its_home)
        note = self.notes.get(id(tensor))
        if note is not None and note.home is home and note.record.layout == layout:
            if home is not None or note.record.parts == self.list_parts(tensor):
                return note.record
        return self.add(tensor, home, layout, None)

    def note_output(
        self, step: Step, tensor: Any, name: str | None, is_written: bool, is_borrowed: bool = False
    ) -> Home | None:
        home, layout, real = self.describe(tensor, is_borrowed)
        parts = self.describe_parts(tensor)[1] if home is None else [(tensor, home, layout, real)]
        for _, its_home, _, its_real in parts:
            if its_home.is_new and not is_borrowed:
                step.made.append(its_home.record)
            if its_home.is_new or is_written:
                self.note_write(step, its_home, its_real)
        step.outputs.append(self.add(tensor, home, layout, name))
        return home

    def note_write(self, step: Step, home: Home, real: Any) -> None:
        contents = self.read(home, real)
        if contents is not None:
            step.writes.append((home.record, contents))

    def get_name(self, tensor: Any) -> str | None:
        note = self.find_note(tensor)
        if note is None:
            return None
        return note.record.name or (note.home.parameter_name if note.home is not None else None)
