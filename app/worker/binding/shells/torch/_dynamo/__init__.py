"""The controls of PyTorch's tracer that scripts use. Nothing is traced, so they change nothing."""

from __future__ import annotations

from torch import _lazy
from torch._dynamo import config as config
from torch.compiler import allow_in_graph as allow_in_graph
from torch.compiler import assume_constant_result as assume_constant_result
from torch.compiler import compile as _compile
from torch.compiler import disable as disable
from torch.compiler import is_compiling as is_compiling
from torch.compiler import list_backends as list_backends
from torch.compiler import reset as reset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_lazy.offer(__name__, {"eval_frame": "OptimizedModule"})


def optimize(
    backend: Any = "inductor",
    *,
    nopython: bool = False,
    dynamic: bool | None = None,
    disable: bool = False,
) -> Any:
    return _compile(backend=backend, disable=disable)


def graph_break(msg: str = "") -> None:
    """Every op stands alone already."""


def mark_dynamic(t: object, index: object, **bounds: object) -> None:
    """Any size may change from call to call."""


maybe_mark_dynamic = mark_dynamic


def mark_static(t: object, index: object = None) -> None:
    """No code is specialised for a size."""
