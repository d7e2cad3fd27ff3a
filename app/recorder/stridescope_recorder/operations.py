"""What PyTorch's callables are called in Stridescope's op table, and its signatures for them."""

from __future__ import annotations

import inspect
from typing import Any

# These tell of a tensor, and make or change none.
QUIET = frozenset(
    """dim ndimension size stride numel nelement element_size storage_offset data_ptr get_device
    item tolist is_contiguous is_floating_point is_complex is_pinned is_nonzero untyped_storage
    storage _typed_storage register_hook retain_grad requires_grad_ share_memory_ record_stream
    _set_grad_enabled _has_compatible_shallow_copy_type _record_function_enter_new
    _record_function_exit _parse_to device __set__ __delete__ __len__ __bool__ __int__ __float__
    __index__ __complex__ __repr__ __format__ __hash__ __dir__ __reduce_ex__ __setstate__
    __contains__ __dlpack_device__""".split()
)
PROPERTIES = frozenset(["T", "mT", "H", "mH", "data", "real", "imag"])
EXPORTS = frozenset(["numpy", "__array__", "__dlpack__"])
BACKWARD = frozenset(["backward", "grad"])
NAMES = {
    "truediv": "div",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "invert": "bitwise_not",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
    "pos": "positive",
    "deepcopy": "clone",
    "reversed": "flip",
    "log_sigmoid": "logsigmoid",
    "_threshold": "threshold",
    **{f"_sparse_{name}": f"sparse_{name}" for name in "mm addmm sum softmax log_softmax".split()},
}
BINARY = frozenset(
    "add sub mul div truediv floordiv mod pow matmul and or xor lshift rshift".split()
)
KEYWORDS = {"axis": "dim", "keepdims": "keepdim", "self": "input"}


class Parameter:
    def __init__(self, declaration: str) -> None:
        self.name, _, kind = declaration.partition(":")
        self.type = kind[0]
        self.is_list, self.takes_single, self.is_variadic = "[" in kind, "1" in kind, "." in kind
        self.is_optional, self.is_written = "?" in kind, "!" in kind
        self.is_keyword_only, self.has_default = "*" in kind, "=" in kind


class Signature:
    def __init__(self, declaration: str) -> None:
        traits, *parameters = declaration.split()
        self.copies, self.returns_number = "c" in traits, "n" in traits
        self.parameters = [Parameter(each) for each in parameters]
        self.names = {parameter.name for parameter in self.parameters}


def name_callable(function: Any) -> tuple[str, bool]:
    """Returns: its name in the table, and whether its operands come in reverse."""
    name = str(getattr(function, "__name__", type(function).__name__)).partition(".")[0]
    if name == "__get__":
        owner = function.__self__
        name = getattr(getattr(owner, "fget", owner), "__name__", "")
        return name if name in PROPERTIES else "__set__", False
    if name in QUIET or name in EXPORTS or not name.endswith("__"):
        return NAMES.get(name, name), False
    name = name.strip("_")
    if name[:1] in "ri" and name[1:] in BINARY:
        return NAMES.get(name[1:], name[1:]) + "_" * (name[0] == "i"), name[0] == "r"
    return NAMES.get(name, name), False


class Operation:
    def __init__(self, function: Any, table: dict[str, str]) -> None:
        name, self.is_reversed = name_callable(function)
        for family in "linalg_", "special_":
            if name not in table and name.removeprefix(family) in table:
                name = name.removeprefix(family)
        self.name = name
        self.is_quiet = name in QUIET
        self.exports, self.runs_backward = name in EXPORTS, name in BACKWARD
        self.is_in_place = (name.endswith("_") and not self.exports) or name == "setitem"
        self.is_deep_copy = getattr(function, "__name__", "") == "__deepcopy__"
        self.signatures = [Signature(each) for each in table.get(name, "").split("|") if each]
        # A function that is written in Python passes on every argument, given or not, by name.
        self.names: list[str] = []
        self.defaults: dict[str, Any] = {}
        if inspect.isfunction(function) and not self.is_quiet:
            self.read_parameters(function)

    def read_parameters(self, function: Any) -> None:
        # Pooling functions stand for two others, which have the parameters.
        inner = inspect.getclosurevars(function).nonlocals.get("if_false", function)
        try:
            parameters = list(inspect.signature(inner).parameters.values())
        except (TypeError, ValueError):
            return
        self.names = [x.name for x in parameters if x.kind == x.POSITIONAL_OR_KEYWORD]
        self.defaults = {x.name: x.default for x in parameters if x.default is not x.empty}

    def is_default(self, name: str, value: Any) -> bool:
        default = self.defaults.get(name, self)
        return default is value or (type(default) is type(value) and bool(default == value))
