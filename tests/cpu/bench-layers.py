#!/usr/bin/env python3
"""Times layers that the benchmark kit lacks, as PyTorch's time over ours.

Usage: tests/cpu/bench-layers.py PROGRAM
STS_TORCH_PYTHON names a Python with PyTorch. BENCH_SCALE stretches the batch.
"""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).with_name("layer_workloads.py")
ROUNDS = 2
SKIPPED = 77


def main(program):
    peer = os.environ.get("STS_TORCH_PYTHON")
    if not peer:
        print("skipped: STS_TORCH_PYTHON is not set")
        return SKIPPED
    commands = [program, "run", SCRIPT], [peer, SCRIPT]
    rounds = [[json.loads(subprocess.check_output(c)) for c in commands] for _ in range(ROUNDS)]
    for name in rounds[0][1]:
        if not math.isclose(*(side[name]["checksum"] for side in rounds[0]), rel_tol=1e-4):
            sys.exit(f"the results differ for {name!r}")
        ours, theirs = (min(pair[side][name]["seconds"] for pair in rounds) for side in (0, 1))
        print(f"{name}: {theirs / ours:.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
