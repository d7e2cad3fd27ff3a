"""Whole pieces of work, with allocation 1, 2, 3 and so on failing. test-hostile.c runs them."""

import copy
import gc
import io
import itertools

import _memory
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, TensorDataset


def train(model, x, make_optimizer):
    optimizer = make_optimizer(model.parameters())
    for _ in range(2):
        optimizer.zero_grad()
        output = model(x)
        loss = F.cross_entropy(output, torch.zeros(len(x), dtype=torch.int64, device=x.device))
        loss.backward()
        optimizer.step()
    return loss.item()


def convolution():
    model = nn.Sequential(nn.Conv2d(1, 2, 2, bias=False), nn.BatchNorm2d(2), nn.Flatten())
    return train(model, torch.rand(2, 1, 3, 3), lambda p: torch.optim.SGD(p, 0.1, momentum=0.9))


def optimizers():
    kinds = torch.optim.AdamW, torch.optim.RMSprop, torch.optim.Adagrad
    return [train(nn.Linear(2, 2, bias=False), torch.rand(1, 2), kind) for kind in kinds]


def simulated_gpu():
    return train(nn.Linear(2, 2).cuda(), torch.rand(1, 2).cuda(), torch.optim.Adam)


def attention():
    layer = nn.TransformerEncoderLayer(2, 1, 2)
    layer(torch.rand(2, 1, 2)).square().sum().backward()
    return nn.utils.clip_grad_norm_(layer.linear1.parameters(), 1).item()


class Twice(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 2, x + 1

    @staticmethod
    def backward(ctx, first, second):
        return first * 2 + second


def graph():
    x = torch.rand(2, 2, requires_grad=True)
    y = checkpoint(torch.sin, Twice.apply(x)[0], use_reentrant=False)
    y.register_hook(lambda grad: grad * 3)
    z = y.clone()
    z[0].mul_(x[1])
    (slope,) = torch.autograd.grad(z.sum(), x, create_graph=True)
    with torch.autocast("cpu"):
        (slope @ x).sum().backward()
    return x.grad.tolist()


def data():
    x = torch.tensor([[1, 2.5], [3, torch.tensor(4)]]).T
    file = io.BytesIO()
    torch.save({"x": x, "row": x[0]}, file)
    loaded = copy.deepcopy(torch.load(io.BytesIO(file.getvalue())))
    batches = list(DataLoader(TensorDataset(loaded["x"]), batch_size=2, shuffle=True))
    return repr(batches), x[x > 2].resize_(9)[:2].tolist(), f"{x[0, 0]:.1f}"


def run(work, nth, for_good):
    """Returns what @work gave, or None if memory ran out; and whether an allocation failed."""
    torch.manual_seed(0)
    _memory.arm(nth, for_good)
    try:
        return work(), _memory.disarm()
    except RuntimeError as error:
        assert _memory.disarm() and "out of memory" in str(error), (nth, error)
        return None, True


def check(name):
    work = globals()[name]
    expected, _ = run(work, 0, False)
    gc.collect()
    gc.freeze()
    held = _memory.get_held()
    for for_good in False, True:
        for nth in itertools.count(1):
            result, has_failed = run(work, nth, for_good)
            gc.collect()
            assert result in (None, expected), (nth, result, expected)
            assert _memory.get_held() == held, f"a leak after allocation {nth} failed"
            assert torch.is_grad_enabled() and not torch.is_autocast_enabled("cpu")
            if not has_failed:
                break
        assert nth > 5
    gc.unfreeze()
