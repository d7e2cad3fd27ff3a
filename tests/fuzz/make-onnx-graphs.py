#!/usr/bin/python3
"""Writes well-formed ONNX files with senseless graphs: make-onnx-graphs.py FOLDER COUNT

Changes to bytes seldom turn one operator into another, so these lead libFuzzer to each rule of
shape inference. The operators and their attributes are read from the rules' source.
"""

import random
import re
import struct
import sys
from pathlib import Path

RULES = Path(__file__).resolve().parents[2] / "engine/formats/onnx"
SOURCE = "".join(path.read_text() for path in sorted(RULES.glob("sts-onnx-infer*.c")))
FAMILIES = [ops.replace('"', "").split() for ops in re.findall(r'{("[\w\s"]+"),\s+infer_', SOURCE)]
INTS = sorted(set(re.findall(r'(?:get_int|get_type)\([\w>-]+, "(\w+)"', SOURCE)))
LISTS = sorted(set(re.findall(r'(?:_list|read_sizes|get_setting)\(self, "(\w+)"', SOURCE)))
TEXTS = {"equation": ["...a,a...->a", "ab,...", "aa->aa..."], "auto_pad": ["SAME_UPPER", "VALID"]}
EXTREMES = [-65, 64, 65, 2**30, 2**31, -(2**31), 2**62, 2**63 - 1, -(2**63), -(2**63) + 1]
FLOAT, INT64 = 1, 7


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(tag, *values):
    """One field for each of @values: numbers, texts or encoded messages."""
    encoded = b""
    for value in values:
        if isinstance(value, int):
            encoded += varint(tag << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(tag << 3 | 2) + varint(len(data)) + data
    return encoded


def number():
    return random.choice(EXTREMES if random.random() < 0.15 else [0, 0, 1, 1, 1, 2, 3, -1, -2])


def numbers():
    return [number() for _ in range(random.choice([0, 1, 1, 1, 2, 2, 3, 4, 4, 8, 64]))]


def graph_input(name):
    dims = [field(2, random.choice("NM")) if size < 0 else field(1, size) for size in numbers()]
    return field(1, name) + field(2, field(1, field(1, FLOAT) + field(2, field(1, *dims))))


def weight(name):
    items = numbers()
    dims = random.choice([[len(items)], [len(items)], [1, len(items)], [len(items), 1]])
    kind, code = random.choice([(INT64, "q")] * 4 + [(FLOAT, "f")])
    data = struct.pack(f"<{len(items)}{code}", *items)
    return field(1, *dims) + field(2, kind) + field(8, name) + field(9, data)


def node(known, weights):
    inputs = [random.choice(known)]
    inputs += [random.choice(random.choice([known, weights])) for _ in range(random.randrange(5))]
    outputs = [f"v{len(known) + i}" for i in range(random.choice([1, 1, 1, 3]))]
    attributes = [field(1, name) + field(3, number()) for name in random.sample(INTS, 4)]
    attributes += [field(1, name) + field(8, *numbers()) for name in random.sample(LISTS, 3)]
    attributes += [field(1, name) + field(4, random.choice(TEXTS[name])) for name in TEXTS]
    op = random.choice(random.choice(FAMILIES))
    known += outputs[:1] * len(outputs)
    return field(1, *inputs) + field(2, *outputs) + field(4, op) + field(5, *attributes)


def model():
    inputs, weights = ["x", "y", "z"], ["a", "b", "c", "d"]
    known = inputs * 2 + weights
    nodes = [node(known, weights) for _ in range(8)]
    graph = field(1, *nodes) + field(5, *map(weight, weights))
    graph += field(11, *map(graph_input, inputs)) + field(12, field(1, known[-1]))
    return field(1, 8) + field(7, graph) + field(8, field(2, 20))


for seed in range(int(sys.argv[2])):
    random.seed(seed)
    Path(sys.argv[1], f"graph-{seed}.onnx").write_bytes(model())
