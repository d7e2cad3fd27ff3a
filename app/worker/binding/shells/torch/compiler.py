"""torch.compile and its controls. Nothing is compiled: every op runs, and is a step, as written."""

from __future__ import annotations

import contextlib
import functools
import sys

from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

_MODES = ("default", "lite", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs")
_STANCES = (
    "default",
    "force_eager",
    "eager_on_recompile",
    "fail_on_recompile",
    "eager_then_compile",
    "aot_eager_then_compile",
)
_has_said_so = False


def _say_so() -> None:
    global _has_said_so
    if not _has_said_so and sys.stderr is not None:
        message = _(
            "torch.compile runs its function eagerly here, op by op, and fuses nothing. "
            "“stridescope record” profiles the compiled code in real PyTorch."
        )
        print("stridescope:", message, file=sys.stderr)
    _has_said_so = True


def _stand_in_for(function: Any) -> Any:
    """PyTorch gives a module a wrapper, whose name shows in the keys of its state."""
    modules = sys.modules.get("torch.nn.modules.module")
    if modules is not None and isinstance(function, modules.Module):
        from torch._dynamo.eval_frame import OptimizedModule

        return function if isinstance(function, OptimizedModule) else OptimizedModule(function)
    if not callable(function):
        message = _("torch.compile takes a function or a module, not %s")
        raise AssertionError(message % type(function).__name__)
    return function


def compile(
    model: Any = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: str | Callable[..., Any] = "inductor",
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    disable: bool = False,
) -> Any:
    if model is None:
        return functools.partial(
            compile, backend=backend, mode=mode, options=options, disable=disable
        )
    if mode is not None and options is not None:
        raise RuntimeError(_("torch.compile takes a mode or options, not both"))
    if backend == "inductor" and mode is not None and mode not in _MODES:
        message = _("torch.compile has no mode %r; it has %s")
        raise RuntimeError(message % (mode, ", ".join(_MODES)))
    if disable:
        return model
    if callable(backend):
        raise NotImplementedError(
            _(
                "a back end of your own needs the graph that real PyTorch traces; run this script "
                "there, with “stridescope record”"
            )
        )
    result = _stand_in_for(model)
    _say_so()
    return result


def _unchanged(fn: Any) -> Any:
    return fn


allow_in_graph = assume_constant_result = _unchanged


def disable(fn: Any = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    return _unchanged if fn is None else fn


def is_compiling() -> bool:
    return False


is_dynamo_compiling = is_exporting = is_compiling


def reset() -> None:
    """There are no compiled functions to forget."""


def cudagraph_mark_step_begin() -> None:
    """No CUDA graph is captured."""


def list_backends(exclude_tags: object = ("debug", "experimental")) -> list[str]:
    return ["eager"]


@contextlib.contextmanager
def _whatever_the_stance() -> Iterator[None]:
    yield


def set_stance(
    stance: str = "default", *, skip_guard_eval_unsafe: bool = False, force_backend: object = None
) -> Any:
    if stance not in _STANCES:
        raise RuntimeError(_("there is no stance %r; there are %s") % (stance, ", ".join(_STANCES)))
    return _whatever_the_stance()
