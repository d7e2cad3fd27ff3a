"""What a recording is made of. These have no numbers until the encoder needs them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .syntax import Span, Target

    # Dtype, whether it requires a gradient, offset, shape and strides.
    Layout = tuple[str, bool, int, tuple[int, ...], tuple[int, ...]]

FAILED, WITHOUT_GRAD, IN_LIBRARY = 1, 2, 4
BORROWED, HAS_VALUES = 1, 2
TRAINING, KEEPS_GRAPH = 2, 4
RELEASED, DESTROYED = 0, 1
NOWHERE = (0, 0, 0, 0)


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text


class Site:
    """An instruction in the user's code."""

    def __init__(self, source: Source | None = None, function: str = "") -> None:
        self.source, self.function = source, function
        self.span: Span = NOWHERE
        self.statement: Span = NOWHERE
        self.target: Target | None = None
        self.n_late_steps = 0


UNKNOWN_SITE = Site()


class Storage:
    def __init__(self, device: str, dtype: str, n_bytes: int, flags: int, address: int) -> None:
        self.device, self.dtype, self.n_bytes, self.flags = device, dtype, n_bytes, flags
        self.address = address  # 0 if it stands for no memory
        self.seen = 0  # when it was first met
        self.gpu = int(device[5:]) if device.startswith("cuda:") else -1
        # What it held before the first step that is kept, if that is known.
        self.initial: bytes | None = None


class Tensor:
    __slots__ = ("identity", "layout", "name", "node", "parts", "slot", "storage")

    def __init__(self, identity: int, storage: Storage, layout: Layout, name: str | None) -> None:
        self.identity, self.storage, self.layout, self.name = identity, storage, layout, name
        self.node: Node | None = None
        self.slot = 0
        # Of a sparse or quantized tensor: the fields of its PART up to the list, and that list.
        self.parts: tuple[bytes, list[tuple[Storage, Layout]]] | None = None

    def list_storages(self) -> list[Storage]:
        """Those that hold it, the one with its values first."""
        return [storage for storage, _ in self.parts[1]] if self.parts else [self.storage]


class Node:
    __slots__ = ("edges", "end", "leaf", "name", "saved")

    def __init__(self, name: str) -> None:
        self.name = name
        self.leaf: Tensor | None = None
        self.edges: list[tuple[Node | None, int]] = []
        self.saved: list[tuple[Tensor | None, Storage | None, int]] = []
        self.end: int | None = None  # how it ended before the first step that is kept


class Parameter:
    def __init__(self, name: str, identity: int, flags: int, dtype: str) -> None:
        self.name, self.identity, self.flags, self.dtype = name, identity, flags, dtype
        self.shape: tuple[int, ...] = ()
        self.tensor: Tensor | None = None


class Module:
    def __init__(self, parent: Module | None, name: str, class_name: str) -> None:
        self.parent, self.name, self.class_name = parent, name, class_name
        self.settings = ""
        self.is_builtin = False
        self.parameters: list[Parameter] = []
        self.children: list[Module] = []


class Scope:
    def __init__(self, kind: str, parent: Scope | None, site: Site, flags: int, start: int) -> None:
        self.kind, self.parent, self.site, self.flags, self.start = kind, parent, site, flags, start
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.module: Module | None = None
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []
        self.failed = False
        self.end = start


class Step:
    def __init__(self, op: str, sites: list[Site], flags: int) -> None:
        self.op, self.flags = op, flags
        self.sites = sites  # innermost first
        self.site = sites[0] if sites else UNKNOWN_SITE
        self.effect = "new"
        self.start = self.end = self.thread = 0
        self.covers_statement = False
        self.scope: Scope | None = None
        self.node: Node | None = None
        self.n_arguments = 0
        self.arguments: list[bytes | Tensor] = []  # encoded, but for the tensors' numbers
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []
        self.made: list[Storage] = []
        self.writes: list[tuple[Storage, bytes]] = []  # the flags and contents of a DATA
        self.arrays: list[tuple[Storage, bytes]] = []
        self.range = 0  # its number in the profiler's trace, if it is there


class Failure:
    def __init__(self, type_name: str, message: str, traceback: str, site: Site) -> None:
        self.type_name, self.message, self.traceback, self.site = (
            type_name,
            message,
            traceback,
            site,
        )
        self.step: Step | None = None
        self.tensor: Tensor | None = None
