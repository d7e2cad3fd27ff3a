#!/usr/bin/env python3
"""What it costs to learn, by shapes alone, the peak memory of a 7-billion-parameter model's step.

Usage: tests/models/bench-large-model.py PROGRAM
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPT = Path(__file__).with_name("large_model.py")
LAYERS = round(33 * float(os.environ.get("BENCH_SCALE", "1")))


def measure(title, *command):
    child = subprocess.Popen([*command, "--device", "meta", SCRIPT, str(LAYERS)])
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{title} failed")
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    print(f"{title}: {seconds * 1000:.0f} ms, {megabytes:.0f} MB", flush=True)


def main(program):
    measure("A large model's step, by shapes alone", program, "run")
    with tempfile.TemporaryDirectory() as folder:
        measure("That step, recorded", program, "run", "-o", Path(folder, "step.stscope"))


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
