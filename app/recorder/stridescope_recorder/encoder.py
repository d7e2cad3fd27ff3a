"""Writes records in the order that the format asks for, each after those that it refers to."""

from __future__ import annotations

import struct

from .records import BORROWED, Failure, Module, Node, Scope, Site, Source, Step, Storage, Tensor
from .wire import MAGIC, WORDS, counted, i32, i32s, i64, i64s, record, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .records import Layout
    from .syntax import Span

MAX_GRAPH_DEPTH = 64
pack_span = struct.Struct("<5i").pack
pack_pair = struct.Struct("<2i").pack
pack_layout = struct.Struct("<iqi").pack
pack_event = struct.Struct("<5i2q").pack
pack_memory = struct.Struct("<7i7q").pack


class Encoder:
    def __init__(self, write: Callable[[bytes], Any], name: str, level: int, base_ns: int) -> None:
        self.write, self.name = write, name
        self.sources: dict[Source, int] = {}
        self.storages: dict[Storage, int] = {}
        self.tensors: dict[Tensor, int] = {}
        self.nodes: dict[Node, int] = {}
        self.modules: dict[Module, int] = {}
        self.labels: dict[str, int] = {}
        self.tracks: dict[int, int] = {}
        self.firsts: dict[int, int] = {}
        self.frames: dict[Site, bytes] = {}
        self.allocated: set[Storage] = set()
        self.unplaced: list[Storage] = []  # in memory, which needs their step to be written
        self.scopes: list[Scope] = []
        self.failed_steps: dict[Step, int] = {}
        self.n_steps = self.n_shown_tensors = self.n_bytes = 0
        self.notes_memory = True
        self.forgets_values = False
        write(MAGIC + i32s(1, level))
        self.put(b"CLCK", i64(base_ns), i32(level))

    def put(self, tag: bytes, *fields: bytes) -> None:
        payload = b"".join(fields)
        self.n_bytes += len(payload)
        self.write(tag + i32(len(payload)) + payload)

    def raw(self, data: bytes) -> None:
        self.n_bytes += len(data)
        self.write(data)

    def number(self, numbers: dict[Any, int], key: Any, tag: bytes, *fields: bytes) -> int:
        """Python raises KeyboardInterrupt only around calls, so none parts count from record."""
        payload, index = b"".join(fields), len(numbers)
        data = tag + i32(len(payload)) + payload
        self.n_bytes += len(data)
        numbers[key] = index
        self.write(data)
        return index

    def source(self, source: Source | None) -> int:
        if source is None:
            return 0 if self.sources else self.source(Source(self.name, ""))
        if source in self.sources:
            return self.sources[source]
        return self.number(self.sources, source, b"SRCE", text(source.path), text(source.text))

    def span(self, site: Site, span: Span) -> bytes:
        return pack_span(self.source(site.source), *span)

    def frame(self, site: Site) -> bytes:
        if site not in self.frames:
            self.frames[site] = self.span(site, site.span) + text(site.function)
        return self.frames[site]

    def contents(self, storage: int, step: int, data: bytes) -> None:
        self.put(b"DATA", i32s(storage, step), i64(0), data)

    def storage(self, storage: Storage) -> int:
        index = self.storages.get(storage)
        if index is None:
            sizes = i64(storage.n_bytes) + i32(storage.flags)
            if storage.flags & BORROWED:
                sizes += i64(storage.address)
            kind = WORDS[storage.device] + WORDS[storage.dtype]
            index = self.number(self.storages, storage, b"STOR", kind, sizes)
            if storage.initial is not None:
                self.contents(index, self.n_steps - 1, storage.initial)
            is_own = storage.address and not storage.flags & BORROWED
            if self.notes_memory and storage.device == "cpu" and is_own:
                self.unplaced.append(storage)
            if self.forgets_values:
                storage.initial = None
        return index

    def part(self, storage: Storage, layout: Layout) -> bytes:
        dtype, _, offset, shape, strides = layout
        place = i64(offset) + i32(len(shape)) + i64s(*shape, *strides)
        return i32(self.storage(storage)) + WORDS[dtype] + place

    def tensor(self, tensor: Tensor, depth: int = 0) -> int:
        index = self.tensors.get(tensor)
        if index is not None:
            return index
        storage = self.storage(tensor.storage)
        parts = [self.part(*part) for part in tensor.parts[1]] if tensor.parts else ()
        node = self.node(tensor.node, depth)
        if tensor in self.tensors:
            return self.tensors[tensor]
        dtype, requires_grad, offset, shape, strides = tensor.layout
        index = self.number(
            self.tensors,
            tensor,
            b"TENS",
            pack_pair(self.firsts.get(tensor.identity, len(self.tensors)), storage),
            WORDS[tensor.name],
            WORDS[dtype],
            pack_layout(requires_grad, offset, len(shape)),
            i64s(*shape, *strides),
            pack_pair(node, tensor.slot) if node >= 0 else b"",
        )
        if tensor.parts:
            self.put(b"PART", i32(index), tensor.parts[0], *parts)
        self.firsts.setdefault(tensor.identity, index)
        return index

    def node(self, node: Node | None, depth: int = 0) -> int:
        if node is None:
            return -1
        if node in self.nodes or depth > MAX_GRAPH_DEPTH:
            return self.nodes.get(node, -1)
        edges = [pack_pair(self.node(edge, depth + 1), slot) for edge, slot in node.edges]
        leaf = -1 if node.leaf is None else self.tensor(node.leaf, depth + 1)
        saved = [
            i32(-1 if tensor is None else self.tensor(tensor, depth + 1))
            + i32(-1 if storage is None else self.storage(storage))
            + i64(n_bytes)
            for tensor, storage, n_bytes in node.saved
        ]
        if node not in self.nodes:
            head = WORDS[node.name] + pack_pair(leaf, len(edges))
            self.number(self.nodes, node, b"NODE", head, *edges, i32(len(saved)), *saved)
            if node.end is not None:
                self.node_end((node, node.end))
        return self.nodes[node]

    def node_end(self, end: tuple[Node, int]) -> None:
        if end[0] in self.nodes:
            self.put(b"GONE", pack_pair(self.nodes[end[0]], end[1]))

    def shown(self, tensor: Tensor | None) -> int:
        index = -1 if tensor is None else self.tensors.get(tensor, -1)
        return index if index < self.n_shown_tensors else -1

    def shown_list(self, tensors: list[Tensor]) -> bytes:
        return counted([index for index in map(self.shown, tensors) if index >= 0])

    def name_tensor(self, tensor: Tensor) -> None:
        if self.shown(tensor) >= 0:
            self.put(b"NAME", i32(self.tensors[tensor]), WORDS[tensor.name])

    def module_tree(self, module: Module) -> None:
        if module not in self.modules:
            parameters = [
                text(each.name)
                + i32s(each.identity, self.shown(each.tensor), each.flags)
                + text(each.dtype)
                + i32(len(each.shape))
                + i64s(*each.shape)
                for each in module.parameters
            ]
            parent = i32(-1 if module.parent is None else self.modules[module.parent])
            words = text(module.name) + text(module.class_name) + text(module.settings)
            counts = i32s(module.is_builtin, len(parameters))
            self.number(self.modules, module, b"MODL", parent, words, counts, *parameters)
        for child in module.children:
            self.module_tree(child)

    def module(self, module: Module | None) -> int:
        if module is None:
            return -1
        if module not in self.modules:
            root = module
            while root.parent is not None:
                root = root.parent
            self.module_tree(root)
        return self.modules[module]

    def open_scope(self, scope: Scope | None) -> None:
        """Makes @scope the innermost. A step of another thread, which has none, just joins it."""
        if scope is None or self.scopes[scope.depth : scope.depth + 1] == [scope]:
            return
        self.open_scope(scope.parent)
        if len(self.scopes) > scope.depth:
            self.shut_scope(self.scopes[scope.depth])
        where = self.span(scope.site, scope.site.span)
        head = WORDS[scope.kind] + i32s(self.module(scope.module), scope.flags) + i64(scope.start)
        self.put(b"OPEN", head, where, self.shown_list(scope.inputs))
        self.scopes.append(scope)

    def shut_scope(self, scope: Scope) -> None:
        while self.scopes[scope.depth : scope.depth + 1] == [scope]:
            last = self.scopes.pop()
            self.put(b"SHUT", i32(last.failed), i64(scope.end), self.shown_list(last.outputs))

    def step(self, step: Step) -> None:
        frames = [self.frame(site) for site in reversed(step.sites)]
        self.open_scope(step.scope)
        inputs = [self.tensor(tensor) for tensor in step.inputs]
        node = self.node(step.node)
        for storage, data in step.writes:
            self.contents(self.storage(storage), self.n_steps, data)
        outputs = [self.tensor(tensor) for tensor in step.outputs]
        for storage, array in step.arrays:
            self.put(b"ARRY", i32(self.storage(storage)), array)
        site = step.site
        data = record(
            b"STEP",
            WORDS[step.op],
            WORDS[step.effect],
            struct.pack("<iqq", step.flags, step.start, step.end - step.start),
            self.span(site, site.statement if step.covers_statement else site.span),
            self.span(site, site.statement),
            i32s(0, len(frames)),
            *frames,
            i32(step.n_arguments),
            *[
                each if isinstance(each, bytes) else i32(self.tensors[each])
                for each in step.arguments
            ],
            counted(inputs),
            counted(outputs),
            i32(node) if node >= 0 else b"",
        )
        index, n_tensors = self.n_steps, len(self.tensors)
        self.n_bytes += len(data)
        self.n_steps, self.n_shown_tensors = index + 1, n_tensors
        self.write(data)
        if not outputs:
            self.failed_steps[step] = index
        self.time_step(step, index)

    def time_step(self, step: Step, index: int) -> None:
        if step.op not in self.labels:
            fields = text("step"), WORDS[step.op], bytes(48)
            self.number(self.labels, step.op, b"LABL", *fields)
        if step.thread not in self.tracks:
            self.number(
                self.tracks, step.thread, b"TRAK", text("script"), i32(-1), i64(step.thread)
            )
        label, track = self.labels[step.op], self.tracks[step.thread]
        self.put(b"EVNT", pack_event(1, label, track, index, 0, step.start, step.end))
        if step.range:
            made = [i64s(self.storage(storage), storage.address) for storage in step.made]
            self.put(b"RANG", i32s(step.range, index), *made)
        for storage in self.unplaced:
            self.allocated.add(storage)
            if storage in step.made:
                self.memory("a", storage, index, step.end)
            else:
                self.memory("a", storage, -1, storage.seen)
        self.unplaced.clear()

    def memory(self, action: str, storage: Storage, step: int, time: int) -> None:
        numbers = 1, ord(action), -1, step, self.storage(storage), -1, -1
        size = storage.n_bytes
        self.put(b"MEMO", pack_memory(*numbers, time, storage.address, size, size, 0, -1, -1))

    def free(self, freed: tuple[Storage, int]) -> None:
        storage, time = freed
        if storage in self.storages:
            self.put(b"FREE", i32(self.storages[storage]))
        if storage in self.allocated:
            self.allocated.remove(storage)
            self.memory("f", storage, -1, time)

    def role(self, mark: tuple[str, Storage, int]) -> None:
        role, storage, time = mark
        where = i32s(self.storages.get(storage, -1), storage.gpu)
        self.put(b"ROLE", WORDS[role], where, i64s(storage.address, time))

    def dropped(self, count: int) -> None:
        self.put(b"DROP", i64(count))

    def failure(self, failure: Failure) -> None:
        step = -1 if failure.step is None else self.failed_steps.get(failure.step, -1)
        node = failure.step.node if failure.step is not None and step >= 0 else None
        self.put(
            b"FAIL",
            text(failure.type_name),
            text(failure.message),
            text(failure.traceback),
            self.span(failure.site, failure.site.span),
            i32(step),
            text("import" if failure.type_name in ("ImportError", "ModuleNotFoundError") else None),
            i32(0) + i64s(0, 0),
            i32s(self.node(node), self.shown(failure.tensor)),
        )

    def ending(self, name: str) -> None:
        self.source(None)
        self.put(b"DONE", text(name), i64(0), text(None))
