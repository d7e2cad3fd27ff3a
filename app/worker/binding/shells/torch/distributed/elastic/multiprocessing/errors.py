"""How the launcher learns of a rank's exception."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def record(fn: Any, error_handler: object = None) -> Any:
    """Every rank's exception reaches the launcher already."""
    return fn
