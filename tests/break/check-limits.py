#!/usr/bin/python3
"""Gives the program input past each row of docs/limits.md, under caps on memory and CPU time."""

import os
import pickle
import re
import resource
import struct
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ["STS_TEST_PROGRAM"]
IS_SANITIZED = "--sanitized" in sys.argv
MIB = 1 << 20
MEMORY_CAP = 512 * MIB
CPU_SECONDS = 10

# Each is evaluated in one script, and must raise with these words.
CALLS = {
    "dims of a tensor": ("torch.empty([1] * 65)", "64"),
    "elements or bytes of a tensor": ("torch.empty(2**31, 2**31, device='meta')", "64 bits"),
    "nesting of the lists given to `torch.tensor`": ("torch.tensor(nest(10**5))", "64"),
    "dims in an einsum's result": ("torch.einsum('...,a', [torch.ones([1] * 64), x])", "64"),
    "pieces from one `split`, `chunk` or `unbind`": ("x.expand(2**23 + 1).unbind()", "8388608"),
    "elements printed in full": ("repr(x.expand([2] * 27))", "too large to print"),
}
CALLER = """import torch
x = torch.ones(1)
def nest(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value
for call in {!r}:
    try:
        print(type(eval(call)))
    except (RuntimeError, ValueError) as error:
        print(error)
y = leaf = torch.ones(1, requires_grad=True)
for _ in range(30000):
    y = -y
y.backward()
del y
print(leaf.grad.item())
"""


def padded(start, size):
    def write(path):
        path.write_bytes(start)
        os.truncate(path, size)

    return write


def npy(header):
    return b"\x93NUMPY\x02\0" + struct.pack("<I", len(header)) + header + bytes(4)


def safetensors(header):
    return struct.pack("<Q", len(header)) + header + bytes(4)


def archive(name, contents, patch=lambda data: None):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
            file.writestr(name, contents)
        data = bytearray(path.read_bytes())
        patch(data)
        path.write_bytes(data)

    return write


def claim_size(size):
    return lambda data: struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, size)


def checkpoint(value):
    return archive("a/data.pkl", value if isinstance(value, bytes) else pickle.dumps(value, 2))


def many_members(path):
    count, size = 1_000_001, 46 * 1_000_001
    with path.open("wb") as file:
        file.write(b"PK\3\4")
        file.seek(size)
        file.write(b"PK\6\6" + struct.pack("<QHHIIQQQQ", 44, 45, 45, 0, 0, count, count, size, 0))
        file.write(b"PK\6\7" + struct.pack("<IQI", 0, size, 1))
        file.write(b"PK\5\6" + bytes(4) + b"\xff" * 12 + bytes(2))


def png(width, height):
    chunks = b"IHDR" + struct.pack(">II5B", width, height, 8, 0, 0, 0, 0), b"IDAT", b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def i32(*numbers):
    return struct.pack(f"<{len(numbers)}i", *numbers)


def text(string):
    return i32(len(string)) + string.encode()


def recording(*records):
    records = (b"SRCE", text("a.py") + text("")), *records
    return b"\x89STSCOPE" + i32(1, 0) + b"".join(tag + i32(len(x)) + x for tag, x in records)


def tensor_record(rank):
    storage = text("cpu") + text("uint8") + i32(1, 0, 0)
    tensor = i32(0, 0) + text("x") + text("uint8") + i32(0, 0, 0, rank) + i32(1, 0) * 2 * rank
    return recording((b"STOR", storage), (b"TENS", tensor))


def step_record(depth):
    start = text("f") + text("new") + bytes(4 + 16 + 40 + 4 + 4) + i32(1) + text("x")
    return recording((b"STEP", start + (b"[" + i32(1)) * depth + b"N" + i32(0, 0)))


def scope_records(depth):
    return recording(*[(b"OPEN", text("update") + i32(-1) + bytes(4 + 8 + 20 + 4))] * depth)


def trace(value):
    event = b'{"ph": "X", "ts": 1, "dur": 1'
    return b"[" + event + b"}, " + event + b', "args": ' + value + b"}]"


def protobuf(tag, data):
    """A field whose length takes five bytes, which readers allow."""
    length = [len(data) >> shift & 127 | 128 for shift in (0, 7, 14, 21)]
    return bytes([tag << 3 | 2, *length, 0]) + data


def nested_graph(depth):
    graph = b""
    for _ in range(depth):
        graph = protobuf(1, protobuf(5, protobuf(6, graph)))
    return graph


def list_files():
    """Gives a row's label, a file's name and contents, and the status and words that it brings."""
    ones = b"1," * 64 + b"1"
    cells = b'{"nbformat": 4, "cells": [{"cell_type": "code", "source": "%s"}]}' % (b"x" * 4 * MIB)
    yield "text of a notebook's cells", "a.ipynb", cells, 2, "more text"
    yield "nesting of a script's brackets", "a.py", b"x = " + b"(" * MIB, 1, "nested"
    yield "size of a notebook", "a.ipynb", padded(b"{", 256 * MIB + 1), 2, "256"
    yield "nesting of a notebook's JSON", "a.ipynb", b"[" * MIB + b"]" * MIB, 2, "too deeply"
    label = "dims of a saved tensor"
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }\n" % ones
    yield label, "a.npy", npy(header), 2, "64 dims"
    header = b'{"x": {"dtype": "F32", "shape": [%s], "data_offsets": [0, 4]}}' % ones
    yield label, "a.safetensors", safetensors(header), 2, "64 dims"
    meta = b"\x80\x02ctorch._utils\n_rebuild_meta_tensor_no_storage\n(ctorch\nfloat32\n"
    yield (
        label,
        "a.pt",
        checkpoint(meta + (b"(" + b"K\1" * 65 + b"t") * 2 + b"\x89tR."),
        2,
        "64 dims",
    )
    header = b",".join(b'"%d":""' % key for key in range(500_001))
    contents = safetensors(b'{"__metadata__": {%s}}' % header)
    yield "entries in a file", "a.safetensors", contents, 2, "500000 entries"
    yield "length of an entry's name", "a.pt", checkpoint({"n" * 4097: 1}), 2, "4096"
    write = archive("a/data.pkl", os.urandom(MIB // 2), claim_size(256 * MIB + 1))
    yield "size of a checkpoint's pickle", "a.pt", write, 2, "256 MiB"
    deep = b"\x80\x02N" + b"\x85" * 100_000 + b"."
    yield "nesting of a checkpoint's containers", "a.pt", checkpoint(deep), 2, "200 deep"
    yield "size of an `.npy` header", "a.npy", npy(b"{" + b" " * MIB), 2, "1 MiB"
    write = padded(struct.pack("<Q", 100_000_001) + b'{"', 200 * MIB)
    yield "size of a safetensors header", "a.safetensors", write, 2, "100000000"
    yield "members of a ZIP archive", "a.npz", many_members, 2, "1000000 members"
    write = archive("x.npy", b"x", claim_size(1 << 31))
    yield "unpacked size of a ZIP member", "a.npz", write, 2, "claims more bytes"
    yield "size of a table", "a.csv", padded(b"1,2\n" * 2000, 64 * MIB + 1), 2, "64 MiB"
    yield "pixels of an image", "a.png", png(10_001, 10_000), 2, "100000000 pixels"
    contents = (ROOT / "tests/fuzz/found/image/pixels-beyond-the-end.bmp").read_bytes()
    yield "pixels of an image", "a.bmp", contents, 2, "cut short"
    contents = b"\x08\x02" + protobuf(7, b"\x0a\0" * 100_001)
    yield "nodes, inputs and outputs of an ONNX graph", "a.onnx", contents, 2, "100000 nodes"
    contents = b"\x08\x02" + protobuf(7, nested_graph(34))
    yield "nesting of an ONNX file's messages", "a.onnx", contents, 2, "too deeply"
    contents = recording() + b"DATA" + i32((1 << 30) + 1)
    yield "size of a record", "a.stscope", contents, 2, "damaged"
    for label, make, limit in [
        ("dims of a recorded tensor", tensor_record, 64),
        ("nesting of a step's arguments", step_record, 8),
        ("nesting of layers and passes", scope_records, 256),
    ]:
        yield label, "a.stscope", make(limit), 0, ""
        yield label, "a.stscope", make(limit + 1), 2, "damaged"
    yield "nesting of a trace's event", "a.json", trace(b"[" * 201 + b"]" * 201), 0, "passed over"
    yield (
        "size of a trace's event",
        "a.json",
        trace(b'"' + b"x" * 33 * MIB + b'"'),
        0,
        "passed over",
    )


def set_caps():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if not IS_SANITIZED:  # ASan reserves terabytes, and has a cap of its own
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def run(*arguments):
    options = f"hard_rss_limit_mb={MEMORY_CAP // MIB}:quarantine_size_mb=16"
    environment = dict(os.environ, ASAN_OPTIONS=options, OPENBLAS_NUM_THREADS="1")
    done = subprocess.run(
        [PROGRAM, *arguments], capture_output=True, text=True, preexec_fn=set_caps, env=environment
    )
    return done.returncode, done.stdout + done.stderr


def check(folder):
    script = folder / "calls.py"
    script.write_text(CALLER.format([call for call, _ in CALLS.values()]))
    status, said = run("run", script)
    lines = said.splitlines()
    for (label, (_, words)), line in zip(CALLS.items(), lines, strict=False):
        yield label, words in line, line
    yield None, status == 0 and lines[len(CALLS) :] == ["1.0"], said
    for option in "gpus", "ranks":
        status, said = run("run", f"--{option}=17", script)
        yield "simulated GPUs, or ranks", status == 2 and "16" in said, said
    for label, name, contents, wanted, words in list_files():
        path = folder / name
        path.write_bytes(contents) if isinstance(contents, bytes) else contents(path)
        status, said = run("check" if path.suffix in (".py", ".ipynb") else "info", path)
        path.unlink()
        yield label, status == wanted and words in said, f"status {status}: {said}"


with tempfile.TemporaryDirectory() as folder:
    results = list(check(Path(folder)))
page = (ROOT / "docs/limits.md").read_text()
rows = set(re.findall(r"^\| ([^|]+) \| (?!Limit|---)[^|]+ \|$", page, re.MULTILINE))
unmatched = rows ^ {label for label, _, _ in results if label is not None}
results.append(("every row has a case", not unmatched, str(unmatched)))
print(f"1..{len(results)}")
for number, (label, has_passed, said) in enumerate(results, 1):
    print("ok" if has_passed else "not ok", number, label or "a deep graph")
    print("#", " ".join(said.split())[:300])
