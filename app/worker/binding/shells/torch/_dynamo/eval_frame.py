"""What torch.compile makes of a module."""

from __future__ import annotations

from torch.nn.modules.module import Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class OptimizedModule(Module):
    """Holds the module as `_orig_mod`, and passes calls and attributes on to it."""

    def __init__(self, mod: Module) -> None:
        super().__init__()
        self._orig_mod = mod
        vars(self)["training"] = mod.training

    def _get_original(self) -> Any:
        """None until it is set, as while this one is being made or copied."""
        return vars(self).get("_modules", {}).get("_orig_mod")

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._orig_mod(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        original = self._get_original()
        if original is None:
            return super().__getattr__(name)
        return original if name == "_orig_mod" else getattr(original, name)

    def __setattr__(self, name: str, value: Any) -> None:
        original = self._get_original()
        if original is None or name in ("_orig_mod", "training") or hasattr(type(self), name):
            super().__setattr__(name, value)
        else:
            setattr(original, name, value)

    def __delattr__(self, name: str) -> None:
        if name in vars(self) or name == "_orig_mod":
            super().__delattr__(name)
        else:
            delattr(self._orig_mod, name)
