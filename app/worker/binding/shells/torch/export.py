"""Of torch.export, only the names of dynamic axes, for torch.onnx.export's dynamic_shapes."""

from __future__ import annotations


class Dim:
    """An ONNX file has no place for bounds, so they change nothing."""

    AUTO: Dim
    DYNAMIC: Dim
    STATIC = None

    def __init__(self, name: str, *, min: int | None = None, max: int | None = None) -> None:
        self.__name__, self.min, self.max = name, min, max


Dim.AUTO = Dim.DYNAMIC = Dim("")


def dims(*names: str, min: int | None = None, max: int | None = None) -> tuple[Dim, ...]:
    return tuple(Dim(name, min=min, max=max) for name in names)
