#!/usr/bin/env python3
"""Times the engine beside PyTorch with the benchmark kit, and beside a plain copy of memory.

Usage: tests/cpu/bench-engine.py PROGRAM
STS_TORCH_PYTHON names a Python with PyTorch, and STS_BENCH_KIT the kit's folder. BENCH_SCALE
stretches the sizes. Exits 1 where a target is missed.
"""

import ctypes
import os
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

KIT = Path(os.environ.get("STS_BENCH_KIT", Path(__file__).resolve().parents[3] / "shared/bench"))
PEER = os.environ.get("STS_TORCH_PYTHON")
SCALE = float(os.environ.get("BENCH_SCALE", "1"))
SKIPPED = 77
ROW = re.compile(r"(\w+) +(.+?) +([\d.]+) us +([\d.]+) us +[\d.]+x")
SUMMARY = re.compile(r"(\w+) ([\d.]+)x/")
GROUPS = {
    "small": "Small ops",
    "layout": "Layout copies",
    "elementwise": "Elementwise",
    "reduction": "Reductions",
    "matmul": "Matrix products",
    "model": "Model pieces",
    "overall": "All workloads",
    "slowest": "The slowest workload",
}


def count_traffic():
    """Return the bytes that each memory-bound workload of the kit has to read and write."""

    def n(size):
        return max(1, round(size * SCALE))

    matrix, heads = 4 * n(2048) * 1024, 4 * n(16) * 128 * 12 * 64
    return {
        ("layout", "transpose copy"): 2 * 4 * n(2048) ** 2,
        ("layout", "NCHW to NHWC, 3 channels"): 2 * 4 * n(16) * 3 * 224 * 224,
        ("layout", "NCHW to NHWC, 64 channels"): 2 * 4 * n(16) * 64 * 56 * 56,
        ("layout", "split heads"): 2 * heads,
        ("layout", "cat"): 4 * heads,
        ("elementwise", "add"): 3 * matrix,
        ("elementwise", "broadcast multiply"): 2 * matrix,
        ("elementwise", "add transposed"): 3 * 4 * n(1400) ** 2,
        ("elementwise", "where"): 4 * matrix + matrix // 2,
        ("elementwise", "to float16"): matrix + matrix // 2,
        ("reduction", "sum"): matrix,
        ("reduction", "sum over rows"): matrix,
        ("reduction", "max"): matrix,
        ("model", "layer norm"): 2 * heads,
    }


def measure_copy(traffic):
    """Return the bytes a second that memmove reads and writes on all cores, in as much memory."""
    n_threads = len(os.sched_getaffinity(0))
    size, repeats = traffic // 2 // n_threads, max(3, (400 << 20) // traffic)
    pairs = [[ctypes.create_string_buffer(size) for _ in range(2)] for _ in range(n_threads)]

    def copy(to, source):
        for _ in range(repeats):
            ctypes.memmove(to, source, size)

    def time_once():
        threads = [threading.Thread(target=copy, args=pair) for pair in pairs]
        start = time.perf_counter()
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        return time.perf_counter() - start

    for pair in pairs:
        ctypes.memset(pair[1], 1, size)
    return 2 * size * n_threads * repeats / min(time_once() for _ in range(5))


def main(program):
    if not (KIT / "compare").exists() or not PEER:
        print("skipped:", "the benchmark kit is absent" if PEER else "STS_TORCH_PYTHON is not set")
        return SKIPPED
    command = [sys.executable, KIT / "compare", "--peer", PEER, "--", program, "run"]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
    print(f"{'':40}{'Stridescope':>14}{'PyTorch':>14}{'Ratio':>8}\n{done.stdout}")
    for key, ratio in SUMMARY.findall(done.stdout.rstrip().rpartition("\n")[2]):
        print(f"{GROUPS[key]}: {ratio}")
    traffic = count_traffic()
    for group, name, microseconds, _ in ROW.findall(done.stdout):
        if n_bytes := traffic.get((group, name)):
            ours, copy = n_bytes / float(microseconds) * 1e6, measure_copy(n_bytes)
            print(f"Bandwidth of {name}: {ours / copy:.0%}, {ours / 1e9:.0f} GB/s")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
