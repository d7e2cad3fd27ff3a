"""Runs the scripts that the builder wrote, and describes or checks the tensors they leave.

compare.py SCRIPTS           prints what each script left, as JSON
compare.py SCRIPTS RESULTS   exits with 1 unless this torch leaves the same

SCRIPTS holds the scripts, each ended by a form feed.
"""

import json
import math
import re
import sys
import warnings

import torch

UNINITIALISED = re.compile(r"empty|resize_")


def describe(value, with_values):
    if isinstance(value, (tuple, list)):
        return [describe(item, with_values) for item in value]
    if not isinstance(value, torch.Tensor):
        return value if isinstance(value, (int, float)) else None
    if value.is_quantized:
        return [str(value.dtype), describe([value.int_repr(), value.dequantize()], with_values)]
    if value.layout != torch.strided:
        return [
            str(value.layout),
            value._nnz(),
            describe(value.to_dense().contiguous(), with_values),
        ]
    layout = [list(value.shape), list(value.stride()), value.storage_offset(), str(value.dtype)]
    if not with_values or value.device.type == "meta":
        return layout
    numbers = [complex(number) for number in value.detach().reshape(-1).tolist()]
    return [layout, [[number.real, number.imag] for number in numbers]]


def run(script):
    names = {}
    torch.manual_seed(0)
    try:
        exec(script, names)
    except Exception as error:
        print(f"This script fails:\n{script}\n{type(error).__name__}: {error}\n", file=sys.stderr)
        return None
    with_values = not UNINITIALISED.search(script)
    own = sorted(name for name in names if not name.startswith("__"))
    return [[name, describe(names[name], with_values)] for name in own]


def is_same(ours, theirs):
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        both_nan = math.isnan(ours) and math.isnan(theirs)
        return both_nan or math.isclose(ours, theirs, rel_tol=1e-3, abs_tol=1e-4)
    return ours == theirs


def main(scripts_path, results_path=None):
    warnings.simplefilter("ignore")
    with open(scripts_path, encoding="utf-8") as file:
        scripts = file.read().split("\f")[:-1]
    results = [run(script) for script in scripts]
    failed = None in results
    if results_path is None:
        print("\f" + json.dumps(results))
        return failed
    with open(results_path, encoding="utf-8") as file:
        others = json.loads(file.read().split("\f")[-1])
    for script, result, other in zip(scripts, results, others, strict=True):
        if result is not None and not is_same(result, other):
            print(f"This script gives other tensors here:\n{script}\n", file=sys.stderr)
            failed = True
    return failed


sys.exit(int(main(*sys.argv[1:])))
