# %% Several GPUs
# Split the model or split the batch, and see what has to travel.
#
# Each GPU has memory of its own, so a second one helps only if the work is divided. This
# lesson uses two simulated GPUs; the comment under the imports asks for them. The
# **Devices** view shows what each one holds.
import torch
from torch import nn
from torch.cuda import comm, nccl

# stridescope: gpus=2
first, second = torch.device("cuda", 0), torch.device("cuda", 1)
batch = torch.arange(8.0, device="cpu").view(4, 2)  # sample feature

# %% Split the model
# A model too large for one GPU keeps some weights on each. The activations cross with
# `to`. Autograd remembers that copy, so their gradient crosses back by itself.
early = torch.ones(2, 3, device=first, requires_grad=True)
late = torch.ones(3, 1, device=second, requires_grad=True)
hidden = batch.to(first) @ early
crossed = hidden.to(second)
(crossed @ late).sum().backward()
print(early.grad.device, late.grad.device)

# %% Split the batch
# More often the model fits, and the aim is speed. Then each GPU gets a **shard** of the
# batch and a copy of the weights, and the results are gathered on one of them.
weight = torch.tensor([1.0, -2.0], device=first)
top, bottom = comm.scatter(batch, [0, 1])
here, there = comm.broadcast(weight, [0, 1])
joined = comm.gather([top @ here, bottom @ there], destination=0)
print(joined.tolist())

# %% DataParallel does that for you
# `nn.DataParallel` scatters, copies and gathers at every call. That is simple, but the
# weights travel again for each batch, and the first GPU does all the collecting.
model = nn.DataParallel(nn.Linear(2, 1).to(first), [0, 1])
result = model(batch)
print(result.shape, result.device)

# %% All-reduce
# A **collective** is a call in which all GPUs take part. `all_reduce` adds their tensors
# and leaves the sum on each. Step through its parts: in a ring, every GPU passes on one
# block at a time, so none of them has to receive everything.
ones = torch.tensor([1.0, 2.0, 3.0, 4.0], device=first)
tens = torch.tensor([10.0, 20.0, 30.0, 40.0], device=second)
nccl.all_reduce([ones, tens])
print(ones.tolist(), tens.tolist())

# %% Its two halves
# `reduce_scatter` leaves one shard of the sum on each GPU, and `all_gather` hands every
# shard to all. Very large models stay in between, so that no GPU stores more than a shard.
parts = [torch.empty(2, device=first), torch.empty(2, device=second)]
nccl.reduce_scatter([ones, tens], parts)
nccl.all_gather(parts, [ones, tens])
print(parts[1].tolist(), ones.tolist())

# %% Average the gradients
# With shards of equal size, the mean of their gradients is the gradient of the whole
# batch. So each GPU can keep its weights, and only gradients need to travel.
mine = weight.clone().requires_grad_()
yours = weight.to(second).requires_grad_()
(top @ mine).square().mean().backward()
(bottom @ yours).square().mean().backward()
nccl.all_reduce([mine.grad, yours.grad])
whole = weight.clone().requires_grad_()
(batch.to(first) @ whole).square().mean().backward()
print((mine.grad / 2).tolist(), whole.grad.tolist())

# %% One process for each GPU
# `DistributedDataParallel` does that averaging in every `backward`. It runs the script
# once for each GPU, and each of those processes is called a **rank**. A script joins the
# others with `dist.init_process_group()`, wraps its model, and takes its own shard.
#
# To start such a script, choose **Ranks** in the device menu and press Run, or use
# `stridescope run --ranks 2`. This is the shard that rank 1 of 2 would take:
rank, world_size = 1, 2
own = batch[rank::world_size]
print(own.tolist())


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


# %% Exercise 1: predict the shards
# How many rows does each GPU get when `rows` is scattered? Give a list of two numbers.
rows = torch.zeros(7, 2, device="cpu")
answer = ...
check(
    1,
    answer,
    lambda sizes: list(sizes) == [len(shard) for shard in comm.scatter(rows, [0, 1])],
    "No row is lost, and the first GPU gets the larger shard.",
)

# %% Exercise 2: predict a collective
# What would the second GPU hold after a `reduce_scatter` of `a` and `b`? Give a list.
a = torch.tensor([1.0, 0.0, 2.0, 5.0], device=first)
b = torch.tensor([3.0, 3.0, 4.0, 4.0], device=second)
answer = ...
check(
    2,
    answer,
    lambda values: list(values) == (a.cpu() + b.cpu()).chunk(2)[1].tolist(),
    "Add the two, then keep only the second half.",
)

# %% Exercise 3: mend the sum
# `a + bias` fails, since they are on two GPUs. Make that sum, on the second one.
bias = torch.full((4,), 10.0, device=second)
answer = ...
check(
    3,
    answer,
    lambda tensor: tensor.device == second and torch.equal(tensor.cpu(), a.cpu() + 10),
    "Copy the tensor that is on the first GPU to the second.",
)
