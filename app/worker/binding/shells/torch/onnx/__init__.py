"""torch.onnx.export. It runs the model once, while the engine makes a graph of the calls."""

from __future__ import annotations

import contextlib
import enum
import os
import warnings

import _stridescope_onnx as engine
import torch
from torch._text import _
from torch.nn.modules.module import Module
from torch.onnx import _signature, _sizes
from torch.onnx.errors import OnnxExporterError, OnnxExporterWarning, UnsupportedOperatorError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from typing import Any

    from torch import Tensor

__all__ = ["ONNXProgram", "OnnxExporterError", "TrainingMode", "export", "is_in_onnx_export"]

_DEFAULT_OPSET = 20
# Options of PyTorch's that change neither what the file computes nor its inputs and outputs.
_WITHOUT_EFFECT = {"dynamo", "external_data", "fallback", "optimize", "autograd_inlining"}

is_in_onnx_export = engine.is_exporting


class TrainingMode(enum.Enum):
    EVAL = 0
    PRESERVE = 1
    TRAINING = 2


class OperatorExportTypes(enum.Enum):
    ONNX = 0


class ONNXProgram:
    """An exported model, for saving later."""

    def __init__(self, contents: bytes) -> None:
        self._contents = contents

    def optimize(self) -> None:
        """The export has already folded constants and dropped unused nodes."""

    def save(self, destination: Any) -> None:
        if isinstance(destination, (str, os.PathLike)):
            with open(destination, "wb") as file:
                file.write(self._contents)
        else:
            destination.write(self._contents)


@contextlib.contextmanager
def _replacing(replacements: list[tuple[Any, str, Any]]) -> Iterator[None]:
    originals = [(owner, name, vars(owner)[name]) for owner, name, _value in replacements]
    try:
        for replacement in replacements:
            setattr(*replacement)
        yield
    finally:
        for original in originals:
            setattr(*original)


def _run(model: Module, args: Any, kwargs: Any, training: TrainingMode) -> Any:
    """Calls the model in the mode asked for, telling the engine which of its modules is running."""
    paths = {id(module): path for path, module in model.named_modules()}
    plain_call = Module.__call__

    def call(module: Module, /, *args: Any, **kwargs: Any) -> Any:
        if id(module) not in paths:
            return plain_call(module, *args, **kwargs)
        outer = engine.set_module(paths[id(module)])
        try:
            return plain_call(module, *args, **kwargs)
        finally:
            engine.set_module(outer)

    modes = [(module, module.training) for module in model.modules()]
    try:
        if training != TrainingMode.PRESERVE:
            model.train(training == TrainingMode.TRAINING)
        with _replacing([*_sizes.REPLACEMENTS, (Module, "__call__", call)]), torch.no_grad():
            return model(*args, **kwargs)
    finally:
        for module, was_training in modes:
            module.training = was_training


def _check_options(model: Any, f: Any, others: dict[str, Any]) -> None:
    if not engine.is_built_in():
        raise NotImplementedError(
            _(
                "this build cannot write ONNX files; install protobuf-c and ONNX’s development "
                "files, then build again"
            )
        )
    if not isinstance(model, Module):
        raise TypeError(_("export() needs an nn.Module, not %s") % type(model).__name__)
    if not (f is None or isinstance(f, (str, os.PathLike)) or hasattr(f, "write")):
        raise TypeError(_("export() writes to a path or a file object, not %s") % type(f).__name__)
    for name, value in others.items():
        if name not in _WITHOUT_EFFECT and value and value is not OperatorExportTypes.ONNX:
            raise NotImplementedError(
                _("export() has no option “%s” here; leave it out, or use real PyTorch") % name
            )


def _declare(role: str, tensors: list[Tensor], names: list[str], axes: Mapping[str, Any]) -> None:
    for tensor, name in zip(tensors, names, strict=True):
        engine.declare(role, tensor, name, _signature.name_axes(tensor, name, axes.get(name, ())))


def _check_names(names: list[str], axes: Mapping[str, Any]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(_("two inputs or outputs are both named “%s”") % repeated[0])
    for name in axes:
        if name not in names:
            engine.warn(
                _("dynamic_axes names “%(name)s”, but the inputs and outputs are %(names)s")
                % {"name": name, "names": ", ".join(names)}
            )


def export(
    model: Module,
    args: Any = (),
    f: Any = None,
    *,
    kwargs: dict[str, Any] | None = None,
    export_params: bool = True,
    verbose: bool | None = None,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    opset_version: int | None = None,
    dynamic_axes: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
    keep_initializers_as_inputs: bool = False,
    training: TrainingMode = TrainingMode.EVAL,
    do_constant_folding: bool = True,
    **others: Any,
) -> ONNXProgram | None:
    _check_options(model, f, others)
    args = args if isinstance(args, tuple) else (args,)
    if kwargs is None and args and isinstance(args[-1], dict) and not others.get("dynamo"):
        args, kwargs = args[:-1], args[-1]
    # A tensor that is given twice is two inputs, and the model may write to its own.
    args, keywords = _signature.map_tensors(
        lambda tensor: engine.quietly(lambda: tensor.detach().clone()), (args, kwargs or {})
    )
    inputs = _signature.list_tensors((args, keywords))
    names = _signature.complete_names(input_names, len(inputs), "input")
    axes = dict(dynamic_axes or {})
    if dynamic_shapes is not None:
        axes |= _signature.convert_shapes(model.forward, args, keywords, dynamic_shapes, names)
    opset = _DEFAULT_OPSET if opset_version is None else opset_version
    lists_weights = bool(keep_initializers_as_inputs)
    engine.begin(opset, export_params, lists_weights, do_constant_folding, _sizes.TracedInt)
    try:
        _declare("input", inputs, names, axes)
        for name, weight in (*model.named_parameters(), *model.named_buffers()):
            engine.declare("weight", weight, name)
        result = _run(model, args, keywords, TrainingMode(training))
        outputs = _signature.list_tensors(result)
        if not outputs:
            raise OnnxExporterError(
                _("the model returned no tensor, so there is nothing to export")
            )
        more_names = _signature.complete_names(output_names, len(outputs), "output")
        _check_names(names + more_names, axes)
        _declare("output", outputs, more_names, axes)
        found = engine.get_warnings()
        try:
            contents, listing = engine.finish(bool(verbose))
        except NotImplementedError as error:
            raise UnsupportedOperatorError(*error.args) from None
    finally:
        engine.end()
    for message, path, line in found:
        warnings.warn_explicit(message, OnnxExporterWarning, path, line)
    print(listing, end="")
    program = ONNXProgram(contents)
    if f is not None:
        program.save(f)
    return program if others.get("dynamo", True) or f is None else None
