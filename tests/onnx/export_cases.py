"""Runs in Stridescope: what an export warns of, refuses and leaves as it was."""

import contextlib
import io
import json
import sys
import traceback
import warnings
from pathlib import Path

import torch
from torch import nn

BATCH = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}


class Model(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def export(function, **options):
    """Returns the file and the warnings."""
    stream = io.BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.onnx.export(Model(function), torch.ones(3, 4), stream, **BATCH | options)
    return stream.getvalue(), caught


def assert_warns(function, words, **options):
    (warning,) = export(function, **options)[1]
    assert words in str(warning.message), warning.message
    return warning


def assert_refused(kind, words, function=torch.relu, **options):
    try:
        export(function, **options)
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no error with “{words}”")


def test_frozen_size_warns_at_its_line():
    for function, words in [
        (lambda x: x.view(3, 2, 2), "freezes the dynamic size “batch” at 3"),
        (lambda x: x.reshape(3, -1), "freezes the dynamic size “batch” at 3"),
        (lambda x: x.reshape(6, 2), "freezes the dynamic size “4*batch” at 12"),
        (lambda x: x + torch.ones(3, 1), "freezes the dynamic size “batch” at 3"),
        (lambda x: torch.cat([x, torch.ones(3, 1)], 1), "freezes the dynamic size “batch” at 3"),
        (lambda x: torch.stack(x.unbind()), "freezes the dynamic size “batch” at 3"),
        (lambda x: torch.stack(list(x)), "at 3"),
        (lambda x: x.sum(1, keepdim=True).squeeze(), "drops the dynamic axis 0"),
        (lambda x: x * int(x.shape[0]), "is frozen at 3"),
        (lambda x: sum(x[i] for i in range(len(x))), "is frozen at 3"),
        (lambda x: x if x.shape[0] > 1 else -x, "always takes the branch"),
        (lambda x: x if x.sum() > 0 else -x, "Python reads a tensor’s values"),
        (lambda x: x * x.max().item(), "Python reads a tensor’s values"),
    ]:
        warning = assert_warns(function, words)
        assert (warning.filename, warning.lineno) == (__file__, function.__code__.co_firstlineno)


def test_fixed_axis_does_not_warn():
    assert export(lambda x: x.view(3, 2, 2) * int(x.shape[0]), dynamic_axes=None)[1] == []
    assert export(lambda x: x.view(-1, int(x.shape[1]) // 2, 2))[1] == []


def test_misnamed_axes_warn():
    assert_warns(torch.relu, "dynamic_axes names “input”", dynamic_axes={"input": [0]})
    assert_warns(torch.relu, "is always 4", output_names=["y"], dynamic_axes={"y": [1]})


def test_op_without_form_is_named_with_its_line():
    def invert(x):
        return torch.linalg.inv(x.T @ x + torch.eye(4)) + 1

    line = invert.__code__.co_firstlineno + 1
    assert_refused(torch.onnx.OnnxExporterError, f"{__file__}, line {line}: linalg_inv()", invert)
    assert_refused(RuntimeError, "in opset 17", lambda x: x.long() & 1, opset_version=17)
    assert_refused(RuntimeError, "to_sparse() of sparse", lambda x: x.to_sparse().to_dense())
    assert_refused(RuntimeError, "of complex numbers", lambda x: (x * 1j).abs())
    assert b"BitwiseAnd" in export(lambda x: x.long() & 1, opset_version=18)[0]


def test_op_without_form_may_be_unused_or_constant():
    assert b"Relu" in export(lambda x: [x.cumprod(0), x.relu()][1])[0]
    assert b"MatMul" in export(lambda x: x @ torch.linalg.inv(torch.eye(4)))[0]


def test_wrong_calls():
    assert_refused(ValueError, "from 13 to", opset_version=12)
    assert_refused(ValueError, "axis 2 cannot be dynamic", dynamic_axes={"x": [2]})
    assert_refused(ValueError, "both named “x”", output_names=["x"])
    assert_refused(RuntimeError, "has more names (2)", input_names=["x", "z"])
    assert_refused(RuntimeError, "returned no tensor", lambda x: None)
    assert_refused(NotImplementedError, "custom_opsets", custom_opsets={"mine": 1})


def test_path_and_file_object_get_the_same():
    torch.onnx.export(Model(torch.relu), (torch.ones(3, 4),), Path("same.onnx"), **BATCH)
    assert Path("same.onnx").read_bytes() == export(torch.relu)[0]


def test_failure_leaves_all_as_it_was():
    model, x = nn.Sequential(Model(lambda x: x.zero_().cumprod(0)), nn.Dropout()), torch.ones(3)
    Path("kept.onnx").write_text("old")
    with contextlib.suppress(RuntimeError):
        torch.onnx.export(model, x, "kept.onnx", **BATCH)
    assert Path("kept.onnx").read_text() == "old"
    assert model[1].training and x.sum() == 3 and type(x.shape) is torch.Size
    assert not torch.onnx.is_in_onnx_export()


def test_model_knows_of_the_export():
    assert b"Neg" in export(lambda x: -x if torch.onnx.is_in_onnx_export() else x)[0]


def find_fault(test):
    try:
        return test()
    except Exception:
        return traceback.format_exc()


tests = {name: test for name, test in globals().items() if name.startswith("test_")}
json.dump(
    {name[5:].replace("_", " "): find_fault(test) for name, test in tests.items()}, sys.stdout
)
