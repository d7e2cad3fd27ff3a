"""Checks and runs what export_models.py left in a folder. Prints each title's fault, or null."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def to_array(tensor):
    return np.array(tensor["values"], tensor["dtype"]).reshape(tensor["shape"])


def open_session(model, optimizes=True):
    options = onnxruntime.SessionOptions()
    if not optimizes:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def check(path, runs):
    onnx.checker.check_model(path, full_check=True)
    session = open_session(path)
    for run in runs:
        outputs = session.run(
            None, {name: to_array(given) for name, given in run["inputs"].items()}
        )
        for i, (got, wanted) in enumerate(zip(outputs, map(to_array, run["outputs"]), strict=True)):
            assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), (i, got.dtype, got.shape)
            np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, err_msg=f"output {i}")


def main(folder):
    faults = {}
    for path in sorted(folder.glob("*.json")):
        case = json.loads(path.read_text())
        faults[case["title"]] = None
        try:
            check(path.with_suffix(".onnx"), case["runs"])
        except Exception as error:
            faults[case["title"]] = f"{type(error).__name__}: {error}"
    print(json.dumps(faults))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
