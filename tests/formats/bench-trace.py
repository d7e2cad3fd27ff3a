#!/usr/bin/env python3
"""Compares opening a generated trace with json.load: bench-trace.py PROGRAM MEGABYTES...

The trace has the layout of PyTorch's profiler with shapes, stacks and memory on: all ops first,
then Python functions, then launches and kernels. Times are CPU time.
BENCH_SCALE multiplies the sizes.
"""

import json
import os
import subprocess
import sys
import tempfile

KERNELS = [
    f"void at::native::vectorized_elementwise_kernel<4, at::native::Functor{i}<float>, "
    f"std::array<char*, 3ul> >(int, at::native::Functor{i}<float>, std::array<char*, 3ul>)"
    for i in range(200)
]


def span(category, name, pid, tid, ns, duration, args):
    return (
        f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {pid}, "tid": {tid},\n'
        f'    "ts": {ns // 1000}.{ns % 1000:03}, "dur": {duration / 1000:.3f},\n'
        f'    "args": {{\n      {args}\n    }}\n  }},\n'
    )


def flow(phase, i, pid, tid, ns):
    return (
        f'  {{\n    "ph": "{phase}", "id": {i}, "pid": {pid}, "tid": {tid}, '
        f'"ts": {ns // 1000}.{ns % 1000:03},\n    "cat": "ac2g", "name": "ac2g"\n  }},\n'
    )


def ops(i, ns):
    rows = 8 + i % 500
    args = (
        '"Record function id": 0, "Concrete Inputs": ["", "", "1"], '
        f'"Input type": ["float", "float", "Scalar"], "Input Strides": [[512, 1], [1], []], '
        f'"Input Dims": [[{rows}, 512], [512], []], "Ev Idx": {i}'
    )
    outer = span("cpu_op", "aten::linear", 77, 77, ns + 300, 9000, f'"External id": {2 * i},{args}')
    return outer + span(
        "cpu_op", "aten::add", 77, 77, ns + 900, 7000, f'"External id": {2 * i + 1},{args}'
    )


def memory(i, ns):
    size = 2048 * (8 + i // 2 % 500)
    return (
        '  {\n    "ph": "i", "cat": "cpu_instant_event", "s": "t", "name": "[memory]",\n'
        f'    "pid": 77, "tid": 77,\n    "ts": {ns // 1000 + 1}.000,\n    "args": {{\n'
        f'      "Total Reserved": 121634816, "Total Allocated": {0 if i % 2 else size}, '
        f'"Bytes": {-size if i % 2 else size}, "Addr": {128184607182336 + i // 2 % 64 * 2**20}, '
        f'"Device Id": 0, "Device Type": 1, "Ev Idx": {i}\n    }}\n  }},\n'
    )


def functions(i, ns):
    args = f'"Python parent id": {i}, "Python id": {i + 1}, "Ev Idx": {i}'
    names = [f"model.py({i % 300}): forward", "<built-in function linear>"]
    return "".join(
        span("python_function", name, 77, 77, ns + depth * 100, 9900 - depth * 200, args)
        for depth, name in enumerate(names)
    )


def launches(i, ns):
    ids = f'"External id": {2 * i + 1}, "correlation": {i + 1}'
    stream = 7 + i % 3
    args = (
        f'{ids}, "queued": 0, "device": 0, "context": 1, "stream": {stream}, '
        '"registers per thread": 32, "shared memory": 0, "blocks per SM": 4.272727, '
        f'"warps per SM": 17.09091, "grid": [{8 + i % 500}, 1, 1], "block": [128, 1, 1], '
        '"est. achieved occupancy %": 27'
    )
    return (
        span("kernel", KERNELS[i % 200], 0, stream, ns + 9000, 12000, args)
        + flow("f", i + 1, 0, stream, ns + 9000)
        + span("cuda_runtime", "cudaLaunchKernel", 77, 77, ns + 2000, 4000, f'{ids}, "cbid": 211')
        + flow("s", i + 1, 77, 77, ns + 2000)
    )


def write_trace(path, n_bytes):
    """Returns the number of kernels."""
    parts = [ops, memory, functions, launches]
    start = 1419247332972313
    count = n_bytes // sum(len(part(200001, start)) for part in parts)
    with open(path, "w") as out:
        out.write('{\n  "schemaVersion": 1,\n  "traceEvents": [\n')
        for part in parts:
            out.writelines(part(i, start + i * 10007) for i in range(count))
        out.write('  {"name": "Record Window End", "ph": "i", "pid": "", "tid": "", "ts": 0}\n]}')
    return count


def measure(command):
    """Returns the output, the CPU seconds and the peak memory in MB."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0, command
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def compare(program, megabytes):
    # Python leaves without freeing what it read, which would take seconds more.
    load = "import json, os, sys; trace = json.load(open(sys.argv[1])); os._exit(0)"
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "trace.json")
        n_kernels = write_trace(path, megabytes * 10**6)
        size = os.path.getsize(path) / 1e6
        output, our_seconds, our_memory = measure([program, "info", "--json", path])
        _, seconds, memory_used = measure([sys.executable, "-c", load, path])
    info = json.loads(output)
    assert info["kernel_count"] == n_kernels and not info["notes"], info
    print(f"The trace: {size:,.0f} MB, {info['event_count']:,} events")
    print(f"Time of `stridescope info`: {our_seconds:.2f} s")
    print(f"Memory of `stridescope info`: {our_memory:,.0f} MB")
    print(f"Time of `json.load`: {seconds:.1f} s")
    print(f"Memory of `json.load`: {memory_used:,.0f} MB")


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        compare(sys.argv[1], round(int(argument) * float(os.environ.get("BENCH_SCALE", "1"))))
