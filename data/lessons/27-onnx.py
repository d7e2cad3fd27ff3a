# %% Exporting to ONNX
# An ONNX file holds a model as a graph of operators, which runs without Python.
#
# `torch.onnx.export` calls the model once on an **example** and writes down what it
# did. Step on twice to see the graph: each `Linear` is a `Gemm` with its weights, and
# the dropout is gone. Given a path, it writes a file that this window opens.
import io
import warnings

import torch
from torch import nn


def export(model, example, dynamic=None):
    file = io.BytesIO()
    names = {"input_names": ["x"], "dynamic_axes": {"x": dynamic or {}}}
    torch.onnx.export(model, (example,), file, dynamo=False, **names)
    return file.getvalue()


net = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Dropout(), nn.Linear(8, 2))
saved = export(net, torch.ones(3, 4))
print(b"Gemm" in saved, b"Relu" in saved, b"Dropout" in saved)

# %% A dynamic axis
# That file takes exactly three rows, as the example had. An axis in `dynamic_axes` gets
# a **name** in place of its size, and the name passes through every shape.
saved = export(net, torch.ones(3, 4), {0: "batch"})
print(b"batch" in saved)


# %% Sizes are computed too
# `x.shape[0]` is no longer a number that is known at the export. The graph reads it
# each time it runs: the dashed nodes put the new shape together from it.
class Halves(nn.Module):
    def forward(self, x):
        return x.view(x.shape[0], 2, -1).sum(1)


saved = export(Halves(), torch.ones(3, 4), {0: "batch"})
print(b"Shape" in saved)


# %% A frozen size
# `int()` turns the size into a plain 3, and that is all the graph gets. The `batch` is
# gone from the result, and any other batch fails or is cut up wrongly. The export warns
# of this: print `caught[-1].message` to read it.
class Frozen(nn.Module):
    def forward(self, x):
        return x.view(int(x.shape[0]), 2, -1).sum(1)


with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    saved = export(Frozen(), torch.ones(3, 4), {0: "batch"})
print(b"Shape" in saved, len(caught) > 0)


# %% Only one branch is kept
# Python decides an `if` during the export, so the graph has only the branch that the
# example took. This one never negates. `torch.where` makes the choice a node.
class Branch(nn.Module):
    def forward(self, x):
        return x.relu() if x.sum() > 0 else -x


with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    saved = export(Branch(), torch.ones(3, 4))
print(b"Relu" in saved, b"Neg" in saved)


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


# %% Exercise 1: name the axes
# Texts come in batches of any size and have any length. Which axes of `words` must be
# dynamic? Answer with a dict like the one above.
words = torch.ones(2, 5, 4)  # N length features
answer = ...
check(
    1,
    answer,
    lambda axes: (
        {axis % 3 for axis in axes} == {0, 1}
        and len(set(axes.values())) == 2
        and export(net, words, axes)
    ),
    "The weights fix the features. Sizes that can differ need different names.",
)

# %% Exercise 2: thaw a size
# `x.view(3, 4)` flattens each of these `maps`, but only in a batch of three. Answer
# with a function that does it for any batch, as `lambda x: ...`.
maps = torch.ones(3, 2, 2)  # N H W
answer = ...
check(
    2,
    answer,
    lambda flatten: all(flatten(torch.ones(n, 2, 2)).shape == (n, 4) for n in (3, 5)),
    "Read the size from x.shape, or leave it to -1.",
)


# %% Exercise 3: keep both branches
# Answer with a function that does what `Branch` does, and whose graph has both branches.
class Chooser(nn.Module):
    def forward(self, x):
        return answer(x)


mixed = torch.tensor([[2.0, -1.0]])
answer = ...
check(
    3,
    answer,
    lambda choose: (
        all(choose(x).equal(Branch()(x)) for x in (mixed, -mixed))
        and b"Where" in export(Chooser(), mixed)
    ),
    "Give torch.where the condition and both results.",
)
