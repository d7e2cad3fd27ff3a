"""Writes fixtures/ with real PyTorch, onnx and onnxruntime. The newer exporter needs onnxscript.

expected.json holds, for a file that opens, the shape that onnxruntime gives each of its values and
the sum of each weight; for one that does not, words of the cause.
"""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import torch
from export_models import MODELS
from onnx import TensorProto, helper, numpy_helper
from run_in_runtime import open_session

SIZES = {"batch": 5, "height": 11, "length": 8}
expected = {}


def sum_weights(model):
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    return {name: float(array.astype(np.complex128).real.sum()) for name, array in arrays.items()}


def measure(model, inputs):
    returned = {output.name for output in model.graph.output}
    for node in model.graph.node:
        made = set(node.output) - returned if node.op_type != "Constant" else ()
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in sorted(made))
    session = open_session(model.SerializeToString(), optimizes=False)
    results = zip(session.get_outputs(), session.run(None, inputs), strict=True)
    return {output.name: f"{array.dtype} {list(array.shape)}" for output, array in results}


def expect(name, inputs=None):
    model = onnx.load(name)
    expected[name] = {
        "sums": sum_weights(model),
        "shapes": measure(model, inputs) if inputs else {},
    }


def forget_origins(name):
    """The newer exporter writes stack traces, with the paths of this machine, into each node."""
    model = onnx.load(name, load_external_data=False)
    for node in model.graph.node:
        node.ClearField("metadata_props")
    Path(name).write_bytes(model.SerializeToString())


def export_with_pytorch():
    for name, opset in {"cnn": 9, "block": 13, "encoder": 17}.items():
        make, draw, axes = MODELS[name]
        options = {"input_names": ["x"], "output_names": ["y"], "opset_version": opset}
        # Its fused form for inference cannot be exported.
        torch.backends.mha.set_fastpath_enabled(False)
        axes = {"x": axes} if name != "encoder" else {}
        torch.onnx.export(
            make().eval(), (draw(3),), f"{name}.onnx", dynamo=False, dynamic_axes=axes, **options
        )
        expect(f"{name}.onnx", {"x": draw(5 if axes else 3).numpy()})
    make, draw, axes = MODELS["block"]
    options = {"input_names": ["x"], "dynamic_shapes": (axes,), "external_data": True}
    torch.onnx.export(make().eval(), (draw(3),), "dynamo.onnx", dynamo=True, **options)
    forget_origins("dynamo.onnx")
    expect("dynamo.onnx", {"x": draw(5).numpy()})


def info(name, shape=("batch", 2), kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, shape)


def save(name, nodes, weights=(), cause=None):
    graph = helper.make_graph(nodes, "g", [info("x")], [info("y", None)], weights)
    opsets = [helper.make_opsetid("", 21)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    Path(name).write_bytes(model.SerializeToString())
    if cause is not None:
        expected[name] = {"error": cause}


def node(op, inputs, output, **attributes):
    return helper.make_node(op, inputs.split(), output.split(), **attributes)


def write_by_helper():
    x = {"x": np.ones((5, 2), np.float32)}
    kinds = "FLOAT DOUBLE FLOAT16 BFLOAT16 INT8 INT16 INT32 INT64 INT4 FLOAT8E4M3FN".split()
    weights = [helper.make_tensor(k, getattr(TensorProto, k), [3], [1, -2, 5]) for k in kinds]
    kinds = "UINT8 UINT16 UINT32 UINT64 UINT4 BOOL".split()
    weights += [helper.make_tensor(k, getattr(TensorProto, k), [3], [1, 0, 1]) for k in kinds]
    weights += [helper.make_tensor('<b>&"complex', TensorProto.COMPLEX64, [2], [1 + 2j, 3])]
    weights += [helper.make_tensor("empty", TensorProto.FLOAT, [0, 3], [])]
    save("typed.onnx", [node("Relu", "x", "y")], weights)
    expect("typed.onnx")
    then = helper.make_graph([node("Neg", "b", "t")], "then", [], [info("t")])
    otherwise = helper.make_graph([node("Abs", "x", "e")], "else", [], [info("e")])
    unsorted = [node("If", "c", "y", then_branch=then, else_branch=otherwise)]
    unsorted += [node("Relu", "a", "b"), node("Exp", "x", "a")]
    save("unsorted.onnx", unsorted, [numpy_helper.from_array(np.array(True), "c")])
    expect("unsorted.onnx", x)
    save("cycle.onnx", [node("Add", "x y", "a"), node("Relu", "a", "y")], cause="has a cycle")
    save("undefined.onnx", [node("Add", "x z", "y")], cause="uses “z”")
    save("twice.onnx", [node("Relu", "x", "y")] * 2, cause="two values called “y”")
    short = numpy_helper.from_array(np.ones(3, np.float32), "w")
    short.dims[0] = 4
    save("short-weight.onnx", [node("Relu", "x", "y")], [short], cause="“w” has 12 bytes")


if __name__ == "__main__":
    os.chdir(Path(__file__).with_name("fixtures"))
    torch.manual_seed(0)
    export_with_pytorch()
    write_by_helper()
    rows = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in expected.items())
    Path("expected.json").write_text(
        '{{"sizes": {},\n{}}}\n'.format(json.dumps(SIZES), ",\n".join(rows))
    )
