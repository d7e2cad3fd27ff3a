import copy
import os

import torch
import torch.distributed as dist
from report import DEVICE, ON_GPU, RANK, show, show_failure, start
from torch import nn
from torch.nn import functional as F
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

SIZE = start()
torch.manual_seed(0)
X, Y = torch.randn(8, 3).to(DEVICE), torch.randn(8, 2).to(DEVICE)
x, y = X.chunk(SIZE)[RANK], Y.chunk(SIZE)[RANK]


def wrap(make, **options):
    """Each rank starts from other weights, and must get those of rank 0."""
    torch.manual_seed(RANK + 1)
    return DistributedDataParallel(make().to(DEVICE), [RANK] if ON_GPU else None, **options)


def mlp():
    return nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2))


def gradients(model):
    return [each.grad for each in model.parameters()]


def agree(a, b):
    return all(torch.allclose(p, q, atol=1e-6) for p, q in zip(a, b, strict=True))


for name, options in {"one bucket": {}, "many buckets": {"bucket_cap_mb": 1e-5}}.items():
    model = wrap(mlp, **options)
    alone = copy.deepcopy(model.module)
    F.mse_loss(model(x), y).backward()
    F.mse_loss(alone(X), Y).backward()
    show(f"halves, {name}", gradients(model))
    show(f"whole batch, {name}", gradients(alone), agree(gradients(model), gradients(alone)))
show("keys", list(model.state_dict()))

model = wrap(mlp)
with model.no_sync():
    F.mse_loss(model(x[:2]), y[:2]).backward()
show("inside no_sync", gradients(model))
F.mse_loss(model(x[2:]), y[2:]).backward()
show("after no_sync", gradients(model))

model = wrap(lambda: nn.Sequential(nn.Linear(3, 2, bias=False), nn.BatchNorm1d(2)))
optimizer = torch.optim.Adam(model.parameters(), 0.01)
data = TensorDataset(X[:7], Y[:7])
sampler = DistributedSampler(data, seed=5)
for epoch in range(2):
    sampler.set_epoch(epoch)
    show(f"order {epoch}", list(sampler))
    for inputs, targets in DataLoader(data, 4, sampler=sampler):
        optimizer.zero_grad()
        F.mse_loss(model(inputs), targets).backward()
        optimizer.step()
show("trained", dict(model.state_dict()))
show("buffers of rank 0", model.eval()(X[:1]), model.module[1].running_mean)
for count, size, drop in ((7, 3, True), (2, 5, False), (0, 2, False)):
    sampler = DistributedSampler(range(count), size, RANK, shuffle=False, drop_last=drop)
    show(f"sampler {count} {size}", len(sampler), list(sampler))


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.ways = nn.ModuleList(nn.Linear(3, 2) for _ in range(3))

    def forward(self, inputs, way):
        return self.ways[way](inputs)


model = wrap(Branches, find_unused_parameters=True)
model(x, RANK).sum().backward()
show("unused", gradients(model))
model = wrap(Branches)
model(x, 0).sum().backward()
show_failure("unused, and not said", lambda: model(x, 0))
show_failure("frozen", lambda: wrap(lambda: mlp().requires_grad_(False)))


def train_unevenly(model, inputs, **options):
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    with model.join(**options):
        for _ in range(1 + 2 * RANK):
            optimizer.zero_grad()
            model(*inputs).square().mean().backward()
            optimizer.step()
    return dict(model.state_dict())


show("join", train_unevenly(wrap(lambda: nn.Sequential(mlp(), nn.BatchNorm1d(2))), [x]))
show("join, divided", train_unevenly(wrap(mlp), [x], divide_by_initial_world_size=False))
show("join, unused", train_unevenly(wrap(Branches, find_unused_parameters=True), [x, RANK]))
show_failure(
    "join, thrown", lambda: train_unevenly(wrap(mlp), [x], throw_on_early_termination=True)
)

# Sparse tensors go by MPI. A run without it must reach the same gradient with a dense one.
model = wrap(lambda: nn.Embedding(5, 2, sparse=os.environ.get("STS_MPI_MODULE") != ""))
model(torch.tensor([RANK, 3, 3], device=DEVICE)).square().sum().backward()
show("sparse gradient", model.module.weight.grad.to_dense())

# PyTorch has SyncBatchNorm only on GPUs, so there the answer comes from the whole batch.
torch.manual_seed(3)
net = nn.Sequential(nn.Linear(3, 2, bias=False), nn.BatchNorm1d(2)).to(DEVICE)
if hasattr(torch, "_quietly"):
    model = DistributedDataParallel(nn.SyncBatchNorm.convert_sync_batchnorm(net))
    F.mse_loss(model(x), y).backward()
else:
    F.mse_loss(net(X), Y).backward()
show("SyncBatchNorm", gradients(net), list(net.buffers()))
dist.destroy_process_group()
