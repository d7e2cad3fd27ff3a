"""Two GPUs in one process. PyTorch gives the answers on the CPU, where nothing is split."""

import torch
from report import ON_GPU, show
from torch import nn
from torch.cuda import comm, nccl

A, B = ("cuda:0", "cuda:1") if ON_GPU else ("cpu", "cpu")
torch.manual_seed(0)
X = torch.randn(5, 3)


def gradients(*models):
    found = [each for model in models for each in model.parameters()]
    assert all(each.grad.device == each.device for each in found)
    return [each.grad for each in found]


first, second = nn.Linear(3, 4).to(A), nn.Linear(4, 2).to(B)
x = X.clone().to(A).requires_grad_()
hidden = first(x).relu()
loss = second(hidden.to(B)).square().sum().to(A) + hidden.sum()
loss.backward()
show("split model", loss, x.grad, gradients(first, second))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b, self.rnn = nn.Linear(3, 3), nn.Linear(3, 3), nn.GRU(3, 2, batch_first=True)
        self.b.weight = self.a.weight
        self.register_buffer("shift", torch.arange(3.0))

    def forward(self, inputs, extra, scale=1.0):
        assert inputs.device == self.a.weight.device == self.shift.device == extra["y"].device
        seen.append(len(inputs))
        hidden = self.b(self.a(inputs).tanh()) * scale + self.shift + extra["y"]
        return {"hidden": hidden, "rest": (self.rnn(hidden[:, None])[0], None)}


model = nn.DataParallel(Net().to(A))
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for count, shards in ((5, [3, 2]), (1, [1]), (4, [2, 2])):
    seen = []
    optimizer.zero_grad()
    x = X[:count].clone().requires_grad_()
    result = model(x, {"y": x * 2}, scale=0.5)
    assert not ON_GPU or (seen == shards and str(result["hidden"].device) == A)
    (result["hidden"].square().sum() + result["rest"][0].sum()).backward()
    show(f"DataParallel of {count}", result, x.grad, gradients(model))
    optimizer.step()
show("keys", list(model.state_dict()))
with torch.no_grad():
    show("along dim 1", nn.DataParallel(first, dim=1)(X[None]))
parallel = nn.parallel
if ON_GPU:
    outputs = parallel.parallel_apply(
        parallel.replicate(first, [0, 1]), parallel.scatter(X, [0, 1])
    )
show("by hand", parallel.gather(outputs, 1) if ON_GPU else first(X))

parts = [torch.arange(4.0), torch.tensor([5.0, -1, 2, 7])]
stacked = torch.stack(parts)


def spread():
    return [parts[0].to(A, copy=True), parts[1].to(B, copy=True)]


def check(name, expected, act):
    """Show what `act` gives on GPUs, and `expected` where there are none."""
    show(name, act(spread()) if ON_GPU else expected)


def in_place(call, **options):
    return lambda tensors: call(tensors, **options) or tensors


def into(call, size):
    outputs = [torch.empty(size, device=device) for device in (A, B)]
    return lambda tensors: call(tensors, outputs) or outputs


check("scatter", parts[0].split([1, 3]), lambda t: comm.scatter(t[0], [0, 1], [1, 3]))
check("gather", torch.cat(parts), lambda t: comm.gather(t, destination="cpu"))
check("broadcast", [parts[1]] * 2, lambda t: comm.broadcast(t[1], [0, 1]))
check("reduce_add", stacked.sum(0), lambda t: comm.reduce_add(t, 1))
for op, whole in enumerate([stacked.sum(0), stacked.prod(0), stacked.amax(0), stacked.amin(0)]):
    check(f"nccl all_reduce {op}", [whole] * 2, in_place(nccl.all_reduce, op=op))
check("nccl reduce", [parts[0], stacked.sum(0)], in_place(nccl.reduce, root=1))
check("nccl broadcast", [parts[1]] * 2, in_place(nccl.broadcast, root=1))
check("nccl all_gather", [torch.cat(parts)] * 2, into(nccl.all_gather, 8))
check("nccl reduce_scatter", stacked.sum(0).chunk(2), into(nccl.reduce_scatter, 2))
