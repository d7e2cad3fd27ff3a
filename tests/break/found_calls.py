"""Calls that once crashed, hung, leaked or had undefined behaviour."""

import _memory
import torch
from torch import _ops as ops

x = torch.ones(2)
CALLS = [
    (lambda: ops.comm_broadcast(x, [2**47]), f"not {2**47}"),
    (lambda: ops.comm_scatter(x, [2**31 - 1, 0]), f"not {2**31 - 1}"),
]

for call, words in CALLS:
    try:
        call()
    except RuntimeError as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no error with {words}")

# The tensor was saved by a node of its own history.
held = _memory.get_held()
leaf = torch.ones(2, requires_grad=True)
(leaf.to_sparse().unsqueeze_(-1).to_dense() * 3).sum().backward(retain_graph=True)
assert leaf.grad.tolist() == [3, 3]
del leaf
assert _memory.get_held() == held
