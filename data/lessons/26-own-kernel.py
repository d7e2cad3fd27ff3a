# %% Your own kernel
# A GPU runs one small function in thousands of threads, an element for each.
#
# That **kernel** is in CUDA C, and NVRTC compiles it even without a GPU: take away a `;`
# and the error lands on its line. Without NVRTC it is not checked, and the rest works.
import torch

source = """
__global__ void add(const float* a, const float* b, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = a[i] + b[i];
}
"""
add = torch.cuda._compile_kernel(source, "add")
a = torch.arange(100.0, device="cuda")
b = torch.ones(100, device="cuda")
out = torch.empty_like(a)

# %% A grid of blocks
# Threads come in **blocks**. 100 elements need two blocks of 64, and the kernel's `if`
# stops the 28 spare threads. Point at a cell to see how its thread finds it.
#
# Only a real GPU runs the kernel. Without one the launch is checked and drawn, and `out`
# has a shape but no values. Try `blocks = n // 64`.
n = a.numel()
blocks = (n + 63) // 64
add(grid=(blocks, 1, 1), block=(64, 1, 1), args=[a, b, out, n])
print(blocks, blocks * 64 - n)

# %% Beside the built-in op
# `a + b` launches a kernel of the same kind. On a GPU, press Run and compare `out` with
# `built_in`; the Profile page then lists the times of both kernels.
built_in = a + b
print(built_in[:3].tolist())

# %% A kernel that knows strides
# A kernel gets only an address, so this one is told the strides too. It does what
# `contiguous` does. `m` and `t` have the same shape, and different strides.
source = """
__global__ void copy(const float* m, float* out, int n,
                     int cols, int row_stride, int col_stride) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = m[i / cols * row_stride + i % cols * col_stride];
}
"""
copy = torch.cuda._compile_kernel(source, "copy")
m = torch.zeros(8, 32, device="cuda")  # row col
t = torch.zeros(32, 8, device="cuda").t()
flat = torch.empty(8, 32, device="cuda")

# %% Warps and sectors
# A block runs in **warps** of 32 threads, which read memory together. Memory is moved in
# **sectors** of 32 bytes, so 32 neighbouring `float32` numbers cost 4 sectors.
#
# Click the button `m`: along its rows, a warp touches no more than that.
copy(grid=(4, 1, 1), block=(64, 1, 1), args=[m, flat, 256, 32, *m.stride()])

# %% The same kernel on a transpose
# Click the button `t`. Neighbouring threads are now 8 slots apart, so each has a
# sector to itself, and a warp moves eight times the bytes that it uses.
#
# **Down Columns** makes the reads cheap and the writes dearer. The Threads view is there
# for any tensor, with no kernel at all.
copy(grid=(4, 1, 1), block=(64, 1, 1), args=[t, flat, 256, 32, *t.stride()])
print(m.stride(), t.stride())


# %% Exercises
# In each exercise, put your answer in place of the `...`. This function checks it, and
# prints a hint if it is wrong.
def check(number, answer, test, hint):  # stridescope: hide
    if answer is ...:
        return print("[..]", number, "Not answered yet.")
    try:
        right = bool(test(answer))
    except Exception:
        right = False
    print("[ok]" if right else "[no]", number, "Right." if right else hint)


# %% Exercise 1: size the grid
# How many blocks of 256 threads give each element of `image` a thread?
image = torch.zeros(3, 20, 30, device="cuda")  # C H W
answer = ...
check(
    1,
    answer,
    lambda count: count == len(range(0, image.numel(), 256)),
    "Divide the elements by the threads of a block, and round up.",
)

# %% Exercise 2: find the element
# With blocks of 64, which `(row, col)` of `table` does thread 6 of block 2 take?
table = torch.zeros(10, 20, device="cuda")  # row col
answer = ...
check(
    2,
    answer,
    lambda index: tuple(index) == divmod(2 * 64 + 6, table.size(1)),
    "Count the threads before it, then count that far along the rows.",
)

# %% Exercise 3: count the sectors
# How many sectors does the first warp touch in `even`? Check in the Threads view.
even = torch.zeros(256, device="cuda")[::2]
answer = ...
check(
    3,
    answer,
    lambda count: count == len({i * even.stride(0) * even.element_size() // 32 for i in range(32)}),
    "A sector holds 8 slots, and every other slot is passed over.",
)

# %% Exercise 4: make the reads cheap
# Give the numbers of `column` in a tensor on which a warp touches only 4 sectors.
column = torch.arange(512.0, device="cuda").view(64, 8)[:, 0]
answer = ...
check(
    4,
    answer,
    lambda tensor: tensor.stride() == (1,) and torch.equal(tensor, column),
    "Neighbouring elements must lie in neighbouring slots, which takes a copy.",
)
