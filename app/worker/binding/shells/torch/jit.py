"""The marks and questions of TorchScript that eager models carry. Nothing is scripted here."""

from __future__ import annotations

from typing import Any
from typing import Final as Final


def is_scripting() -> bool:
    return False


is_tracing = is_scripting


def export(fn: Any) -> Any:
    return fn


unused = script_if_tracing = export


def ignore(drop: Any = False, **kwargs: object) -> Any:
    return drop if callable(drop) else export


def annotate(the_type: object, the_value: Any) -> Any:
    return the_value
