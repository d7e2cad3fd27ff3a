"""Comparing results in tests."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import torch
from torch._text import _

# (rtol, atol) by the size of a real part in bytes; bfloat16 is coarser than its size says.
_TOLERANCES = {2: (1e-3, 1e-5), 4: (1.3e-6, 1e-5), 8: (1e-7, 1e-7)}
_BFLOAT16_TOLERANCES = (1.6e-2, 1e-5)
_NUMBERS = (bool, int, float, complex)


def _usual_tolerances(dtype: torch.dtype) -> tuple[float, float]:
    if dtype == torch.bfloat16:
        return _BFLOAT16_TOLERANCES
    if not (dtype.is_floating_point or dtype.is_complex):
        return 0.0, 0.0
    return _TOLERANCES[dtype.itemsize // (2 if dtype.is_complex else 1)]


def _as_tensor(value: object) -> torch.Tensor:
    wide = {float: torch.float64, complex: torch.complex128}.get(type(value))
    tensor: torch.Tensor = torch.as_tensor(value, dtype=wide).detach()
    return tensor


def _describe_values(
    a: torch.Tensor, b: torch.Tensor, tolerances: tuple[float, float], equal_nan: bool
) -> str | None:
    dtype = torch.promote_types(a.dtype, b.dtype)
    a, b = a.to("cpu", dtype), b.to("cpu", dtype)
    rtol, atol = tolerances
    is_exact = rtol == atol == 0 and not (dtype.is_floating_point or dtype.is_complex)
    wrong = a != b if is_exact else ~torch.isclose(a, b, rtol, atol, equal_nan)
    count = int(wrong.sum())
    if count == 0:
        return None
    wide = torch.promote_types(dtype, torch.float64)
    gaps = (a.to(wide) - b.to(wide)).abs().where(wrong, 0)
    index = tuple(int(i) for i in torch.unravel_index(gaps.argmax(), gaps.shape))
    return _(
        "%d of %d elements are not close, with rtol=%g and atol=%g; the widest gap is at %s, "
        "where %s was expected and %s was found"
    ) % (count, a.numel(), rtol, atol, index, b[index].item(), a[index].item())


class _Comparison:
    def __init__(
        self, tolerances: tuple[float, float] | None, equal_nan: bool, checks: list[str]
    ) -> None:
        self.tolerances, self.equal_nan, self.checks = tolerances, equal_nan, checks

    def describe(self, actual: object, expected: object) -> str | None:
        """Returns how the two differ, or None if they are close."""
        if isinstance(actual, Mapping) and isinstance(expected, Mapping):
            if actual.keys() != expected.keys():
                return self._mismatch("keys", list(actual), list(expected))
            return self._describe_items([(key, actual[key], expected[key]) for key in actual])
        if isinstance(actual, str) or isinstance(expected, str):
            raise TypeError(_("assert_close() compares numbers and tensors, not strings"))
        if isinstance(actual, Sequence) and isinstance(expected, Sequence):
            if len(actual) != len(expected):
                return self._mismatch("len", len(actual), len(expected))
            return self._describe_items([(i, actual[i], expected[i]) for i in range(len(actual))])
        if actual is None or expected is None:
            return None if actual is expected else self._mismatch("value", actual, expected)
        return self._describe_tensors(actual, expected)

    @staticmethod
    def _mismatch(what: str, actual: object, expected: object) -> str:
        return _("%s differs: %s was expected and %s was found") % (what, expected, actual)

    def _describe_items(self, items: list[tuple[object, object, object]]) -> str | None:
        for key, actual, expected in items:
            if (difference := self.describe(actual, expected)) is not None:
                return f"[{key!r}]: {difference}"
        return None

    def _describe_tensors(self, actual: object, expected: object) -> str | None:
        are_numbers = isinstance(actual, _NUMBERS) and isinstance(expected, _NUMBERS)
        if not (
            are_numbers or isinstance(actual, type(expected)) or isinstance(expected, type(actual))
        ):
            raise TypeError(
                _("assert_close() cannot compare %s with %s; convert one of them")
                % (type(actual).__name__, type(expected).__name__)
            )
        a, b = _as_tensor(actual), _as_tensor(expected)
        for what in ["shape", *self.checks]:
            found, wanted = (t.stride() if what == "stride" else getattr(t, what) for t in (a, b))
            if found != wanted:
                return self._mismatch(what, found, wanted)
        if a.is_meta or b.is_meta:
            return None
        a, b = (t.dequantize() if t.is_quantized else t.to_dense() for t in (a, b))
        usual = max(_usual_tolerances(a.dtype), _usual_tolerances(b.dtype))
        return _describe_values(a, b, self.tolerances or usual, self.equal_nan)


def assert_close(
    actual: object,
    expected: object,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raises AssertionError unless two tensors, numbers or containers of them nearly agree."""
    if (rtol is None) != (atol is None):
        raise ValueError(_("assert_close() takes both rtol and atol, or neither"))
    asked = {
        "device": check_device,
        "dtype": check_dtype,
        "layout": check_layout,
        "stride": check_stride,
    }
    tolerances = None if rtol is None or atol is None else (rtol, atol)
    comparison = _Comparison(tolerances, equal_nan, [what for what in asked if asked[what]])
    difference = comparison.describe(actual, expected)
    if difference is not None:
        raise AssertionError(msg(difference) if callable(msg) else msg or difference)
