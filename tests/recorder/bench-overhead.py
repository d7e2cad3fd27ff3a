#!/usr/bin/env python3
"""What recording adds to a ResNet-18 forward pass on one image and one thread of real PyTorch."""

import os
import subprocess
import sys
import tempfile

ROUNDS = 2
PASSES = max(round(20 * float(os.environ.get("BENCH_SCALE", "1"))), 1)
SKIPPED = 77
PROGRAM = f"""
import time, torch, torchvision
torch.set_num_threads(1)
model, image = torchvision.models.resnet18().eval(), torch.randn(1, 3, 224, 224)
for passes in 3, {PASSES}:
    start = time.process_time()
    for _ in range(passes):
        model(image)
print((time.process_time() - start) / passes * 1000)
"""

python = os.environ.get("STS_TORCH_PYTHON")
if not python:
    print("STS_TORCH_PYTHON names no Python with PyTorch and torchvision")
    sys.exit(SKIPPED)
with tempfile.TemporaryDirectory() as folder:
    record = [sys.argv[1], "record", "-o", f"{folder}/a.stscope"]
    ways = {"unrecorded": [], "shapes only": [*record, "--shapes-only"], "with values": record}
    times = {name: [] for name in ways}
    for _ in range(ROUNDS):
        for name, prefix in ways.items():
            done = subprocess.run([*prefix, python, "-c", PROGRAM], capture_output=True, check=True)
            times[name].append(float(done.stdout))
plain = min(times.pop("unrecorded"))
print(f"A forward pass of ResNet-18: {plain:.0f} ms")
for name, each in times.items():
    print(f"That pass recorded, {name}: {min(each) / plain:.2f} times as long")
