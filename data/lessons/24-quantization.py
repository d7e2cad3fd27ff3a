# %% Quantization
# Keep small integers and one scale in place of floats.
#
# A quantized tensor stores `round(x / scale) + zero_point` in 8 bits, a quarter of `float32`.
# The **scale** is the step from one integer to the next, and the **zero point** is the integer
# that stands for 0. Press F8 to reach `q`, and point at a cell to find it on the number line.
import torch
from torch import nn

x = torch.tensor([[-1.0, 0.26, 1.5], [2.0, 0.13, -0.44]])
q = torch.quantize_per_tensor(x, 0.1, 10, torch.quint8)
print(q.int_repr().tolist())

# %% The way back
# `dequantize` computes `(integer - zero_point) * scale`. What rounding took away does not
# return, but it is never more than half a step.
back = q.dequantize()
print(back)

# %% A small scale clamps
# A smaller scale rounds less, but 256 integers then cover a shorter range. Values outside it
# are **clamped** to its ends, with an error that has no bound. The best scale just fits the
# values: their range divided by 255.
fine = torch.quantize_per_tensor(x, 0.005, 128, torch.quint8)
fitted = torch.quantize_per_tensor(x, 3 / 255, 85, torch.quint8)
print(fine.int_repr().tolist(), fitted.int_repr().tolist())

# %% A scale for each channel
# One large row forces a coarse scale on all, and the small row is rounded to 0. With a scale
# for each row, or **channel**, each uses all its integers. Weights are usually kept so.
weight = torch.tensor([[0.02, -0.013, 0.007, 0.011], [9.0, -12.7, 4.4, 0.63]])  # out in
shared = torch.quantize_per_tensor(weight, 0.1, 0, torch.qint8)
scales = weight.abs().amax(1) / 127
zero_points = torch.zeros(2, dtype=torch.int64)
by_row = torch.quantize_per_channel(weight, scales, zero_points, 0, torch.qint8)
print(shared.int_repr()[0].tolist(), by_row.int_repr()[0].tolist())

# %% Four bits
# With 16 integers, two cells share a byte: the first takes its low four bits and the second its
# high ones. That is an eighth of `float32`, and the steps are coarse enough to see.
packed = torch.quantize_per_tensor(x, 0.2, 5, torch.quint4x2)
print(packed.int_repr().tolist())

# %% A quantized model
# `quantize_dynamic` gives each `Linear` layer `int8` weights. The layer picks a scale for each
# input as it comes, multiplies integers by integers, and scales the sums back to floats. It
# needs no retraining, and the result is close.
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(3, 4))
small = torch.ao.quantization.quantize_dynamic(model, {nn.Linear})
exact = model(x)
rough = small(x)
print(small[0].weight().dtype, torch.allclose(exact, rough, atol=0.05))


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


# %% Exercise 1: predict the integer
# Which integer does `quint8` store for `value`, with a scale of 0.5 and a zero point of 20?
value = torch.tensor(-3.2)
answer = ...
check(
    1,
    answer,
    lambda n: n == torch.quantize_per_tensor(value, 0.5, 20, torch.quint8).int_repr().item(),
    "Divide by the scale, round, and then add the zero point.",
)

# %% Exercise 2: predict the clamping
# What does `peak` become in `qint8`, with a scale of 0.25 and a zero point of 0, once it is
# dequantized?
peak = torch.tensor(50.0)
answer = ...
check(
    2,
    answer,
    lambda number: number == torch.quantize_per_tensor(peak, 0.25, 0, torch.qint8).item(),
    "The largest int8 is 127, and it stands for 127 steps.",
)

# %% Exercise 3: choose a scale
# Find a scale at which `qint8`, with a zero point of 0, keeps each of `readings` within 0.03.
readings = torch.tensor([-6.2, 0.449, 1.07, 3.333, 5.9])
answer = ...
check(
    3,
    answer,
    lambda scale: torch.allclose(
        torch.quantize_per_tensor(readings, scale, 0, torch.qint8).dequantize(), readings, 0, 0.03
    ),
    "127 steps must reach the largest magnitude, and half a step must stay below 0.03.",
)
