#!/usr/bin/env python3
"""What the profile level adds to a step, and what the allocator costs with many live blocks.

Usage: tests/worker/bench-recording.py PROGRAM
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SCALE = float(os.environ.get("BENCH_SCALE", "1"))
STEPS = round(9000 * SCALE)
SCRIPT = f"""
import sys, time, torch
x = torch.ones(4, 4)
held = [x + x for _ in range(2 * int(sys.argv[1]))]
del held[::2]
start = time.process_time()
for _ in range({STEPS}):
    y = torch.ones(4, 256) if held else x + x
print((time.process_time() - start) / {STEPS} * 1e6)
"""


def measure(program, script, *options, live_blocks=0):
    """Return the median of seven runs, in microseconds of CPU time a step."""
    command = [program, "run", *options, script, str(live_blocks)]
    return sorted(float(subprocess.check_output(command)) for _ in range(7))[3]


def main(program):
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "loop.py")
        script.write_text(SCRIPT)
        profile = ["--level", "profile", "-o", Path(folder, "loop.stscope")]
        for device, name in ("cpu", "the CPU"), ("sim", "the simulated GPU"):
            plain = measure(program, script, "--device", device)
            recorded = measure(program, script, "--device", device, *profile)
            print(f"A step on {name}: {plain:.2f} µs")
            print(f"Added by the profile level on {name}: {recorded - plain:.2f} µs")
        cost = measure(program, script, "--device", "sim", live_blocks=round(100_000 * SCALE))
        print(f"A new tensor on the simulated GPU, among many live blocks: {cost:.2f} µs")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
