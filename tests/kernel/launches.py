"""Launches kernels of its own beside built-in ops. It runs in PyTorch on a GPU too.

It prints the lines of the two additions, whose kernels a profile must show.
"""

import json
import os

import torch

COUNT = int(os.environ.get("CHECK_ELEMENTS", 1 << 24)) + 3

ADD = """
extern "C" __global__ void own_add(const float* a, const float* b, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = a[i] + b[i];
}
"""
SCALE = """
namespace ops {
template <class T>
__global__ void scale(const T* in, T* out, double factor, int rows, int cols, int down, int along) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < rows && col < cols)
        out[row * cols + col] = in[row * down + col * along] * factor + SHIFT;
}
}
"""
TOTAL = """
__global__ void total(const int* in, int* out, int first) {
    extern __shared__ int room[];
    int* part = room + first;
    part[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            part[threadIdx.x] += part[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = part[0];
}
"""

add = torch.cuda._compile_kernel(ADD, "own_add")
a, b = torch.rand(2, COUNT, device="cuda")
out = torch.empty_like(a)
work = {
    "own": lambda: add(((COUNT + 255) // 256, 1, 1), (256, 1, 1), [a, b, out, COUNT]),
    "built-in": lambda: a + b,
}
for _ in range(3):
    work["own"]()
    want = work["built-in"]()
assert torch.equal(out, want), "a sum, of which one operand has an offset"

side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
add(block=(32, 1, 1), args=[a, a, out, 5], stream=side)
side.synchronize()
assert torch.equal(out[:5], 2 * a[:5]) and torch.equal(out[5:], want[5:]), "on another stream"

scale = torch.cuda._compile_kernel(SCALE, "ops::scale<double>", nvcc_options=["-DSHIFT=-1"])
table = torch.arange(60, dtype=torch.float64, device="cuda").view(6, 10).t()[1:]
scaled = table.new_empty(table.shape)
scale((2, 3, 1), (4, 4, 1), [table, scaled, 0.5, *table.shape, *table.stride()])
assert torch.equal(scaled, table * 0.5 - 1), "a template, a double, strides and two ways"

total = torch.cuda._compile_kernel(TOTAL, "total")
numbers = torch.arange(3 * 64, dtype=torch.int32, device="cuda")
sums = numbers.new_empty(3)
total.set_shared_memory_config(60_000)
total((3, 1, 1), (64, 1, 1), [numbers, sums, 15_000 - 64], shared_mem=60_000)
assert sums.tolist() == numbers.view(3, 64).sum(1).tolist(), "shared memory beyond 48 KiB"

for name, function in work.items():
    print(json.dumps({"name": name, "line": function.__code__.co_firstlineno}))
