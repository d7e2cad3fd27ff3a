"""Calls that once crashed, hung or had undefined behaviour. Each must raise with these words."""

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
