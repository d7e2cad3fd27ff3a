"""Sparse tensors: making, printing, arithmetic, products, gradients and files."""

import copy
import io
import pickle

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
from probe import show

d = torch.tensor([[0.0, 2, 0, 0], [3, 0, 0, 4], [0, 0, 0, 0]])
s, c, cc, h = d.to_sparse(), d.to_sparse_csr(), d.to_sparse_csc(), d.to_sparse(1)
u = torch.sparse_coo_tensor([[1, 0, 1], [2, 1, 2]], [1.0, -2, 3], (3, 4))
m = torch.arange(8.0).view(4, 2)
switch = torch.sparse.check_sparse_tensor_invariants


def reloaded(value):
    file = io.BytesIO()
    torch.save(value, file)
    return torch.load(io.BytesIO(file.getvalue()))


def slope(function, *inputs):
    """The gradients of a sum that weighs each cell of the result differently."""
    leaves = [each.detach().clone().requires_grad_() for each in inputs]
    result = function(*leaves).to_dense()
    (result * torch.arange(1.0, result.numel() + 1).view(result.shape)).sum().backward()
    return [leaf.grad for leaf in leaves]


def through(function):
    """The same, for the values that a tensor with two entries in one cell is made of."""
    return slope(lambda v: function(torch.sparse_coo_tensor(u._indices(), v, (3, 4))), u._values())


def dense(tensors):
    return [each.to_dense().contiguous() for each in tensors]


def descend(matrix):
    torch.sparse.mm(matrix, m).sum().backward()
    torch.optim.SGD([matrix], 0.1).step()
    return matrix.detach().coalesce()


def train(optimizer, **settings):
    table = nn.Embedding.from_pretrained(m.clone(), freeze=False, sparse=True)
    steps = optimizer(table.parameters(), lr=0.1, **settings)
    for _ in range(2):
        steps.zero_grad()
        table(torch.tensor([1, 3, 1])).square().sum().backward()
        steps.step()
    return table.weight.detach()


CASES = """
s, c, cc, u, h
descend(nn.Parameter(s.clone()))
t = s.clone(); t[0, 0] = 1
s.double(), s.long(), c.int(), s.bool(), u.half()
torch.sparse_coo_tensor(size=(2, 3)), torch.zeros(2, 3).to_sparse_csr()
torch.zeros(2, 3, dtype=torch.int64).to_sparse(), torch.tensor(2.0).to_sparse()
torch.arange(2000.0).to_sparse()
torch.eye(2, dtype=torch.complex64).to_sparse()
nn.Parameter(s)
s.clone().requires_grad_() * 2
s.layout, c.layout, cc.layout, type(s.layout), s.is_sparse, c.is_sparse, c.is_sparse_csr
s.shape, s.dtype, s.numel(), s._nnz(), c._nnz(), len(s), s.element_size(), s.type()
s.stride(), s.storage_offset(), s.is_contiguous(), isinstance(s, torch.FloatTensor)
[(t.sparse_dim(), t.dense_dim()) for t in (d, s, c, h)]
d.to_dense() is d, s.to_sparse() is s, s.coalesce() is s, s.float() is s, c.to_sparse_csr() is c
s.indices().tolist(), s.values().tolist(), u._indices().tolist(), u._values().tolist()
c.crow_indices().tolist(), c.col_indices().tolist(), c.values().tolist()
cc.ccol_indices().tolist(), cc.row_indices().tolist(), cc.values().tolist()
dense([s, c, cc, u, h])
u.coalesce(), u.to_sparse_csr(), u.to_sparse_csc(), c.to_sparse_coo(), cc.to_sparse()
c.to_sparse_csc(), cc.to_sparse_csr(), d.to_sparse(layout=torch.sparse_csr)
d.to_sparse(dense_dim=1), d.to_sparse_coo(), d.t().to_sparse()
torch.arange(8).view(2, 2, 2).to_sparse(2)
torch.tensor([2.0]).to_sparse().item(), float(torch.tensor(0.0).to_sparse())
torch.sparse_coo_tensor([[1]], [1.0], (2,)), torch.sparse_coo_tensor([[0, 2]], [[1, 2], [3, 4]])
torch.sparse_coo_tensor(np.array([[0, 1]]), np.array([0.1, 2]), dtype=torch.float32)
torch.sparse_coo_tensor([[0, 1]], [0.1, 2], dtype=torch.float64).to_dense().tolist()
torch.sparse_coo_tensor(torch.tensor([[0.0, 1]]), [1.0, 2], size=(2,), is_coalesced=True)
torch.sparse_coo_tensor(torch.empty(2, 0), [], (2, 2)).to_dense()
torch.sparse_coo_tensor([[0], [5]], [1.0], (10**6, 10**6)) * 2
torch.sparse_csr_tensor([0, 1, 2], [0, 1], [1, 2]), torch.sparse_csc_tensor([0, 2], [0, 3], [1, 2])
torch.sparse_csr_tensor(c.crow_indices().int(), c.col_indices().int(), c.values(), (3, 4)) @ m
torch.sparse_csr_tensor([0, 2], [2, 0], [1.0, 2]).to_dense()
torch.sparse_csr_tensor([0, 1, 2], [0, 1], [1.0, 2], (2, 3), requires_grad=True)
v = torch.ones(2); t = torch.sparse_coo_tensor([[0, 2]], v); v[0] = 5; t
t = s.clone(); t.values().mul_(2); t, s
v = torch.ones(2); t = torch.sparse_coo_tensor([[0, 2]], v); t.mul_(2); v.tolist()
s + s, u + u, s + u, u + s, s - s, s.add(s, alpha=2), c + c, h + h, s + s.long()
torch.sparse_coo_tensor([[1, 1]], [5, 6], (2,)) + torch.sparse_coo_tensor([[0, 0]], [7, 8], (2,))
dense([d + s, d + u, c + d, d + c, d - s, torch.add(d, h, alpha=3)])
t = d.clone(); t += u; t.tolist()
t = s.clone(); t += u; t.div_(2); t.neg_()
t = s.clone(); t.zero_()
t = s.clone(); t.t_()
s * 2, 2 * u, u / 2, s * s, s * d, d * s, u * d, c * c, c * d, c * 2, s * torch.tensor(3.0)
dense([u * u, s * u, s * torch.arange(4.0), h * h])
s**2, u**2, -u, u.abs(), u.relu(), F.relu(s), s.sqrt(), c.sin(), u.sign(), u.isnan(), s // 2
s.t(), s.T, u.transpose(0, 1), c.t(), cc.transpose(0, 1), s.permute(0, 1).to_dense().tolist()
s.sum(), c.sum(), u.sum(0), s.sum(1, True).coalesce(), c.sum(0, True), s.int().sum()
torch.sparse.sum(u), torch.sparse.sum(u, 1), torch.sparse.sum(u, (0, 1)), torch.sparse.sum(h, 1)
torch.sparse.sum(h, 0), torch.sparse.sum(u, dtype=torch.float64), torch.sparse.sum(u, dim=-2)
dense([s @ m, u @ m, c @ m, cc @ m, torch.mm(s, m), torch.sparse.mm(c, m), torch.spmm(s, m)])
dense([s @ m[:, 1], torch.mv(c, m[:, 1]), torch.ones(3) @ s, d @ s.t(), d @ c.t()])
dense([s.long() @ m.long(), torch.sparse_coo_tensor(size=(3, 4)) @ m])
s @ s.t(), torch.sparse.mm(u, s.t()), c @ c.t()
dense([torch.addmm(d[:, :2], s, m, beta=2), torch.sparse.addmm(d[:, :2], u, m, alpha=3)])
dense([F.linear(m.t(), s), F.linear(s, m.t(), torch.ones(2))])
s[1], s[1, 0], u[1, 2], s[2, 2], s[:, 3], s[-2], c[1], c[1, 0], h[1], s[None], list(s)
s.index_select(0, torch.tensor([1, 1])), s.unsqueeze(1), torch.cat([s, u]), torch.stack([s, s])
torch.zeros_like(s), torch.zeros_like(c), d.sparse_mask(u), d.sparse_mask(c), s.detach()
torch.sparse.softmax(s, 1), torch.sparse.log_softmax(u, 0), torch.sparse.softmax(h, 1)
slope(lambda a, b: a @ b, u, m)
a, b = slope(torch.sparse.mm, u, m); a.coalesce(), b
slope(lambda a, b: a @ b, c, m)
slope(torch.sparse.mm, c, m)
dense(slope(lambda a, b: b.t() @ a.t(), s, m))
slope(lambda a: a, u), slope(lambda a: a, c), slope(lambda a: a.to_sparse(), d)
dense(slope(lambda a: a.to_sparse_csr(), d) + slope(lambda a: a.values(), s))
dense(slope(lambda a, b: a + b, d, s) + slope(lambda a, b: a * b, s, s))
through(lambda t: t) + through(lambda t: t @ m) + through(lambda t: torch.sparse.mm(t, m))
through(lambda t: t.coalesce().values()) + through(lambda t: t.t()) + through(lambda t: t * 3)
through(lambda t: t + t) + through(torch.sparse.sum) + through(lambda t: torch.sparse.sum(t, 0))
through(lambda t: torch.sparse.softmax(t, 0)) + through(lambda t: t.double())
slope(lambda v: torch.sparse_csr_tensor([0, 1, 3], [0, 1, 3], v, (2, 4)), torch.ones(3))
t = torch.sparse_coo_tensor([[0], [1]], torch.ones(1, requires_grad=True), (3, 4)); t
t = s.clone().requires_grad_(); [x.grad_fn.name() for x in (t @ m, t.t(), t + t, t.to_dense())]
t = s.clone().requires_grad_(); [x.grad_fn.name() for x in (torch.sparse.mm(t, m), t.values())]
t = s.clone().requires_grad_(); [torch.sparse.sum(t).backward() for _ in "ab"]; dense([t.grad])
e = nn.Embedding(5, 2, sparse=True); e(torch.tensor([1, 3, 1])).sum().backward(); e.weight.grad
e = nn.Embedding(5, 2, 3, sparse=True); e(torch.tensor([1, 3])).sum().backward(); e.weight.grad
train(torch.optim.SGD), train(torch.optim.SGD, momentum=0.9), train(torch.optim.Adagrad)
train(torch.optim.Adam)
train(torch.optim.SparseAdam), train(torch.optim.SparseAdam, betas=(0.5, 0.6), maximize=True)
p = nn.Parameter(m.clone()); p.sum().backward(); torch.optim.SparseAdam([p]).step()
torch.bmm(torch.stack([s, u]), torch.stack([m, -m])), u.norm(), torch.norm(s, 1), s.any()
dense([torch.vstack([s, u]), torch.hstack([s, u]), s.narrow_copy(1, 1, 2)])
torch.sparse.FloatTensor(u._indices(), u._values(), torch.Size([3, 4]))
torch.sparse.LongTensor(2, 3), torch.sparse.FloatTensor(torch.Size([2]))
torch.sparse_compressed_tensor([0, 1], [1], [2.0], (2, 1), layout=torch.sparse_csc)
torch.testing.assert_close(u, u.clone())
torch.as_tensor(s) is s, torch.as_tensor(c, dtype=torch.int32)
torch.testing.assert_close(s, s * 2)
reloaded([s, c, cc, u, h]), reloaded(torch.sparse_csr), reloaded(nn.Parameter(s))
copy.deepcopy(u), copy.copy(c), pickle.loads(pickle.dumps([s, c]))
t = copy.deepcopy(s); t.values().zero_(); s
a = nn.Module(); a.register_buffer("x", u.clone()); a.load_state_dict({"x": s}); a.double().x
s.to("meta").device, s.to("meta").shape, c.to("meta").layout
c.stride()
c.is_contiguous()
s.data_ptr()
s.untyped_storage()
s.nbytes
s.numpy()
np.asarray(s)
s.tolist()
u.indices()
u.values()
c.indices()
s.crow_indices()
d.indices()
d.values()
d._nnz()
d.coalesce()
c.coalesce()
c.is_coalesced()
s + d
s + c
s + 1
s + s.t()
s / s
s**0
u.exp()
c.exp()
s.mean()
s == s
torch.equal(s, s)
torch.ones_like(s)
s.view(-1)
s.reshape(-1)
s.contiguous()
s[0:2]
s[5]
s @ torch.ones(2, 4, 2)
s @ torch.ones(3, 2)
s @ m.double()
s.transpose(0, 2)
h.t()
d.clone().copy_(s)
torch.ones(3).to_sparse_csr()
d.to_sparse(3)
d.to_sparse(0)
s.to_sparse(1)
torch.sparse_coo_tensor([[5], [0]], [1.0], (2, 2), check_invariants=True)
torch.sparse_coo_tensor([[-1], [0]], [1.0])
torch.sparse_coo_tensor([[0, 1], [0, 1]], [1.0], (2, 2))
torch.sparse_coo_tensor([0, 1], [1.0, 2], (2, 2))
torch.sparse_coo_tensor([[0, 1]], [1.0, 2], (2, 2))
torch.sparse_csr_tensor([0, 2, 1], [0, 1], [1.0, 2], (2, 2), check_invariants=True)
torch.sparse_csr_tensor([0, 2], [1, 0], [1.0, 2], (1, 2), check_invariants=True)
torch.sparse_csr_tensor([0, 1], [7], [1.0], (1, 2), check_invariants=True)
(switch()(switch.is_enabled)(), switch.is_enabled())
switch.enable(); was = switch.is_enabled(); switch.disable(); (was, switch.is_enabled())
switch()(torch.sparse_csr_tensor)([0, 1], [5], [1.0], (1, 2))
"""
names = dict(globals())
for line in CASES.strip().splitlines():
    show(line, names)
