"""Prints the median time and a checksum of each workload, under whichever `torch` runs this.

With BENCH_CLOCK=cpu it takes the CPU time of one thread, which a busy machine disturbs less.
"""

import json
import os
import time

import torch
import torch.nn.functional as F

BATCH = max(round(10 * float(os.environ.get("BENCH_SCALE", "1"))), 1)
CALLS = 21
clock = time.perf_counter
if os.environ.get("BENCH_CLOCK") == "cpu":
    clock = time.thread_time
    torch.set_num_threads(1)


def varied(*shape):
    return torch.arange(torch.Size(shape).numel()).remainder(251).div(125).sub(1).view(shape)


def measure(work):
    values = work().double().abs().flatten()
    checksum = (values * torch.linspace(1, 2, len(values))).sum().item()
    times = []
    for _ in range(CALLS):
        start = clock()
        work()
        times.append(clock() - start)
    return {"checksum": checksum, "seconds": sorted(times)[CALLS // 2]}


maps, rows = varied(BATCH, 64, 56, 56), varied(200 * BATCH, 1024)
last = maps.contiguous(memory_format=torch.channels_last)
thin, full = varied(64, 1, 3, 3), varied(64, 64, 3, 3)
workloads = {
    "Depthwise convolution": lambda: F.conv2d(maps, thin, padding=1, groups=64),
    "Depthwise convolution, stride 2": lambda: F.conv2d(maps, thin, None, 2, 1, groups=64),
    "Channels-last convolution": lambda: F.conv2d(last, full, padding=1),
    "Channels-last batch norm": lambda: F.batch_norm(last, None, None, training=True),
    "Norm of a whole tensor": lambda: rows.norm(),
    "Norm of each row": lambda: rows.norm(dim=1),
}
print(json.dumps({name: measure(work) for name, work in workloads.items()}))
