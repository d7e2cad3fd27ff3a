# %% Contiguity
# When `view` works, and when numbers must move.
#
# A tensor is **contiguous** if reading it row by row walks through its storage one slot
# at a time. Its transpose jumps back and forth, so that is not.
import torch

a = torch.arange(12)
x = a.view(4, 3)
t = x.t()
print(x.is_contiguous(), t.is_contiguous())

# %% When `view` fails
# `view` may only choose new strides. Read in order, `t` visits the slots 0, 3, 6, 9, 1
# and so on, and no single stride makes those hops.
try:
    t.view(12)
except RuntimeError:
    print("No stride can flatten this tensor.")

# %% `view` does not need contiguity
# Splitting an axis always works. Two neighbouring axes can merge if the outer stride is
# the inner stride times the inner size. Neither `t` nor `odd` is contiguous, and both
# can be viewed.
split = t.view(3, 2, 2)
odd = a.view(3, 4)[:, 1::2]
merged = odd.view(6)
print(odd.is_contiguous(), odd.stride(), merged.stride())

# %% Moving the numbers
# `contiguous()` copies the numbers into a second storage, in reading order; on a
# contiguous tensor it does nothing. `reshape` is `view` where that works, and otherwise
# makes this copy for you.
packed = t.contiguous()
flat = t.reshape(12)
print(packed.stride(), x.contiguous() is x)

# %% Another order in memory
# `channels_last` keeps the shape and the indices of NCHW, but stores each pixel's
# channels side by side. The tensor has no gaps, yet by default it does not count as
# contiguous.
nchw = a.view(1, 3, 2, 2)  # N C H W
last = nchw.contiguous(memory_format=torch.channels_last)
print(last.stride(), last.is_contiguous())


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


# %% Exercise 1: predict the strides
# What are the strides of `m.t().contiguous()`?
m = torch.zeros(2, 5)
answer = ...
check(
    1,
    answer,
    lambda hops: tuple(hops) == m.t().contiguous().stride(),
    "Find the new shape first, then lay it out row by row.",
)

# %% Exercise 2: which axes merge
# `p` has strides `(1, 12, 4)`. Give a shape of two sizes for which `p.view(shape)`
# works and merges two of its axes.
p = torch.zeros(2, 3, 4).permute(2, 0, 1)
answer = ...
check(
    2,
    answer,
    lambda shape: p.view(shape).ndim == 2,
    "Look for a stride that is the next stride times the next size.",
)

# %% Exercise 3: contiguous or not
# Which of `g[1:]`, `g[:, 1:]` and `g[:1, 1:]` are contiguous? Answer with three
# booleans.
g = torch.arange(12).view(3, 4)
answer = ...
check(
    3,
    answer,
    lambda said: list(said) == [s.is_contiguous() for s in (g[1:], g[:, 1:], g[:1, 1:])],
    "Only gaps between the elements count; the offset does not.",
)
