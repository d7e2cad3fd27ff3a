#!/usr/bin/env python3
"""Lists a sparse 10 GiB checkpoint of 1280 tensors, as .pt and as .safetensors."""

import json
import os
import struct
import subprocess
import sys
import tempfile
import time
import zipfile

COUNT, ROWS, COLUMNS = round(1280 * float(os.environ.get("BENCH_SCALE", "1"))), 1024, 2048
SIZE = ROWS * COLUMNS * 4


def text(string):
    return b"X" + struct.pack("<I", len(string)) + string.encode()


def ints(*numbers):
    return b"".join(b"J" + struct.pack("<i", number) for number in numbers)


def write_torch(file):
    pickled = b"\x80\x02}("
    for i in range(COUNT):
        pickled += text(f"layers.{i}.weight") + b"ctorch._utils\n_rebuild_tensor_v2\n(("
        pickled += text("storage") + b"ctorch\nFloatStorage\n" + text(str(i)) + text("cpu")
        pickled += ints(ROWS * COLUMNS) + b"tQ" + ints(0, ROWS, COLUMNS) + b"\x86"
        pickled += ints(COLUMNS, 1) + b"\x86\x89}tR"
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("archive/data.pkl", pickled + b"u.")
        for i in range(COUNT):
            member = zipfile.ZipInfo(f"archive/data/{i}")
            member.file_size = member.compress_size = SIZE
            member.CRC, member.header_offset = 0, file.tell()
            file.write(member.FileHeader())
            archive.start_dir = file.seek(SIZE, os.SEEK_CUR)
            archive.filelist.append(member)


def write_safetensors(file):
    facts = {"dtype": "F32", "shape": [ROWS, COLUMNS]}
    tensors = {f"w{i}": {**facts, "data_offsets": [i * SIZE, (i + 1) * SIZE]} for i in range(COUNT)}
    header = json.dumps(tensors).encode()
    file.write(struct.pack("<Q", len(header)) + header)
    file.truncate(8 + len(header) + COUNT * SIZE)


for suffix, write in [(".pt", write_torch), (".safetensors", write_safetensors)]:
    with tempfile.NamedTemporaryFile(suffix=suffix) as file:
        write(file)
        file.flush()
        start = time.perf_counter()
        child = subprocess.Popen([sys.argv[1], "info", "--json", file.name], stdout=subprocess.PIPE)
        listed = len(json.load(child.stdout)["tensors"])
        usage = os.wait4(child.pid, 0)[2]
        assert listed == COUNT
        milliseconds = (time.perf_counter() - start) * 1000
        print(f"Listing it as `{suffix}`: {milliseconds:.0f} ms, {usage.ru_maxrss / 1024:.0f} MiB")
