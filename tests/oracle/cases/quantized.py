"""Quantized tensors, fake quantization, observers and dynamically quantized models."""

import copy
import io
import pickle
import zlib

import torch
import torch.ao.quantization as Q
import torch.nn as nn
from probe import show

torch.manual_seed(0)
x = torch.tensor([[-1.0, 0.26, 1.5], [2, 0.1, -0.4]])
scales, points = torch.tensor([0.1, 0.02]), torch.tensor([0, 3])
q = torch.quantize_per_tensor(x, 0.1, 10, torch.quint8)
p = torch.quantize_per_channel(x, scales, points, 0, torch.qint8)
f = torch.quantize_per_tensor(x, 0.25, 4, torch.quint4x2)
# Every tie of a scale of 1/8, and numbers that lie anywhere.
many = torch.cat([torch.arange(-400, 400) / 16, (torch.rand(3200) - 0.5) * 16]).view(8, 500)
model = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2, bias=False))
small = Q.quantize_dynamic(model, {nn.Linear})
layer = nn.Sequential(nn.Linear(500, 5))
by_row = {nn.Linear: Q.per_channel_dynamic_qconfig}


def digest(tensor):
    plain = tensor.int_repr() if tensor.is_quantized else tensor
    return zlib.crc32(plain.contiguous().numpy().tobytes())


def tensorwise(scale, zero_point, dtype):
    quantized = torch.quantize_per_tensor(many, scale, zero_point, dtype)
    return digest(quantized), digest(quantized.dequantize())


def channelwise(zero_points, dtype):
    quantized = torch.quantize_per_channel(many, torch.arange(1, 9) / 40, zero_points, 0, dtype)
    return digest(quantized), digest(quantized.dequantize())


def observed(observer, *batches):
    for batch in batches:
        observer(batch)
    return [each.tolist() for each in observer.calculate_qparams()]


def reloaded(value):
    file = io.BytesIO()
    torch.save(value, file)
    return torch.load(io.BytesIO(file.getvalue()))


def slope(function):
    leaf = x.clone().requires_grad_()
    result = function(leaf)
    result.sum().backward()
    return result.detach(), leaf.grad, result.grad_fn.name()


CASES = """
q, p, f, torch.quantize_per_tensor(x, 0.001, 0, torch.qint32)
p[:, 1:], p[1:], p[1, 2], p.unsqueeze(0), p.narrow(0, 1, 1), p[None, :, ::2]
t = torch.quantize_per_channel(x, torch.arange(1, 4) / 8, torch.arange(3), 1, q.dtype); t[0]
t = q.clone(); t[0, 0] = 0.5; t[1] = torch.tensor([0.1, 0.2, 99]); t
Q.quantize_dynamic(model, dtype=torch.int8)
Q.quantize_dynamic(model, {nn.Linear}, torch.int8)
Q.quantize_dynamic(model, nn.Linear)
torch.quantize_per_tensor(x[0, 0], 1e-5, 0, torch.qint8)
torch.quantize_per_tensor(x[:0], 20, 0, torch.qint8)
torch.quantize_per_tensor(x, torch.tensor(0.1), torch.tensor(3), torch.qint8)
torch.quantize_per_channel(x, scales, points.float(), 0, torch.quint8)
torch.quantize_per_channel(x, torch.ones(3) / 8, torch.arange(3), 1, torch.quint8)
q.int_repr(), p.int_repr(), f.int_repr(), q.dequantize(), p.dequantize(), torch.dequantize(f)
torch.quantize_per_tensor(x[0], 0.25, 4, torch.quint4x2).int_repr()
[tensorwise(s, z, torch.qint8) for s in (0.125, 0.03, 0.07) for z in (0, 3, -10)]
[tensorwise(s, z, torch.quint8) for s in (0.125, 0.01) for z in (0, 127, 128)]
[tensorwise(s, z, torch.quint4x2) for s in (0.125, 0.3) for z in (0, 7, 8)]
[tensorwise(s, z, torch.qint32) for s in (0.125, 1e-5) for z in (0, 7)]
channelwise(torch.arange(8), torch.qint8), channelwise(torch.arange(8) * 31, torch.quint8)
channelwise(torch.arange(8) / 2, torch.quint8)
torch.quantize_per_tensor(torch.tensor([torch.inf, -torch.inf, 1e20]), 1, 0, torch.qint8).int_repr()
torch.quantize_per_tensor_dynamic(x, torch.quint8, False)
torch.quantize_per_tensor_dynamic(x, torch.qint8, True)
[torch.quantize_per_tensor_dynamic(x * k, torch.quint8, False).q_zero_point() for k in (0, -3, 9)]
q.shape, q.dtype, q.is_quantized, x.is_quantized, q.layout, q.is_floating_point(), q.type()
q.q_scale(), q.q_zero_point(), q.qscheme(), p.qscheme(), type(q.qscheme()), p.q_per_channel_axis()
p.q_per_channel_scales(), p.q_per_channel_zero_points().tolist()
q.element_size(), q.nbytes, q.untyped_storage().nbytes(), q.stride(), f.stride(), f.element_size()
q.t().stride(), q.t().is_contiguous(), q[1].storage_offset(), q.t().int_repr(), q.t().dequantize()
q[0].data_ptr() == q.data_ptr(), q.t().contiguous().stride(), q.clone().data_ptr() == q.data_ptr()
torch.qint8, type(torch.qint8), torch.qint32.itemsize, torch.qint8.is_floating_point
torch.iinfo(torch.qint8).min, torch.iinfo(torch.quint8).max
torch.quantize_per_tensor(x.clone().requires_grad_(), 0.1, 0, torch.qint8).requires_grad
x.dequantize(), q[0, 1].item(), float(q[1, 0]), f"{q[0, 1]:.2f}"
q[0], q[:, 1:], q.view(-1), q.t(), q.reshape(3, 2), q.unsqueeze(0), p[0], p.clone(), list(q)
q.relu(), q.max(), q.min(), q.mean(), torch.cat([q, q]), q.to("cpu") is q
q.clamp(0, 1), nn.Hardtanh()(q), q.to_dense(), torch.q_scale(q), torch.q_per_channel_axis(p)
t = nn.quantized.Quantize(0.1, 2, torch.qint8); t, t(x), nn.quantized.DeQuantize()(t(x))
Q.QuantStub()(x) is x, Q.DeQuantStub(), isinstance(small[0], nn.quantized.dynamic.Linear)
torch.testing.assert_close(q, q.clone())
t = q.clone(); t[0].relu_(); t
q == q, q > 0.2, torch.equal(q, q.clone()), torch.equal(q, p)
torch._make_per_tensor_quantized_tensor(q.int_repr(), 0.5, 1)
torch._make_per_channel_quantized_tensor(p.int_repr(), scales, points, 0)
torch._int_mm(p.int_repr(), p.int_repr().t())
slope(lambda t: torch.fake_quantize_per_tensor_affine(t, 0.1, 0, -8, 7))
slope(lambda t: torch.fake_quantize_per_channel_affine(t, scales, points.int(), 0, -8, 7))
digest(torch.fake_quantize_per_tensor_affine(many, 0.125, 3, 0, 255) + 0)
observed(Q.MinMaxObserver(), x, x * 2), observed(Q.MinMaxObserver(reduce_range=True), x.abs())
observed(Q.MinMaxObserver(torch.qint8, torch.per_tensor_symmetric), x)
observed(Q.PerChannelMinMaxObserver(), x), observed(Q.PerChannelMinMaxObserver(1), x, -x)
small, small.training, list(small.parameters()), small is model, type(model[0])
small[0].weight(), small[2].bias(), small[0].bias().tolist(), small[0].scale
small(x), small(x.expand(2, 2, 3)), small(x * 0)
Q.quantize_dynamic(layer)(many)
Q.quantize_dynamic(layer, by_row)(many), Q.quantize_dynamic(layer, by_row)
Q.quantize_dynamic(model, {"2"}), torch.quantization.quantize_dynamic(model[0])
Q.quantize_dynamic(model, dtype=torch.float16)
Q.quantize_dynamic(model, {nn.Linear}, torch.float16)(x).detach()
t = copy.deepcopy(model); Q.quantize_dynamic(t, inplace=True) is t, t
repr(dict(small.state_dict())), dict(small.state_dict()._metadata)
t = Q.quantize_dynamic(nn.Sequential(nn.Linear(500, 5))); t.load_state_dict(
    reloaded(Q.quantize_dynamic(layer).state_dict())), t(many)
copy.deepcopy(small)(x)
reloaded([q, p, f, q.t(), q[1]]), reloaded(torch.qint8)
copy.deepcopy(q), copy.deepcopy(p), pickle.loads(pickle.dumps([q, p]))
torch.quantize_per_tensor(x.double(), 0.1, 0, torch.qint8)
torch.quantize_per_tensor(x, 0.1, 300, torch.qint8)
torch.quantize_per_tensor(x, 0.1, 0, torch.int8)
torch.quantize_per_channel(x, scales[:1], points[:1], 0, torch.quint8)
torch.quantize_per_channel(x, scales, points, -2, torch.quint8)
torch.quantize_per_channel(x, scales, -points, 0, torch.quint8)
torch.fake_quantize_per_tensor_affine(x, 0.1, 9, -8, 7)
p.q_scale()
q.q_per_channel_scales()
x.q_scale()
x.int_repr()
x.qscheme()
p.t()
q + q
q @ q.t()
q.sum()
q.float()
q.numpy()
q.tolist()
q.requires_grad_()
x.to(torch.qint8)
small(x.double())
small(x[0])
small(torch.ones(2, 4))
"""
names = dict(globals())
for line in CASES.strip().replace("\n    ", "").splitlines():
    show(line, names)
