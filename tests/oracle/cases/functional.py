"""torch.nn.functional: results, gradients and the class of each refusal."""

# A case is one line, however long.
# ruff: noqa: E501

import torch
import torch.nn.functional as F
from probe import show

leaves = []


def fixed(*shape):
    """Distinct values between -1 and 1, and other ones for each argument of a call."""
    count = torch.Size(shape).numel()
    return (torch.arange(count, dtype=torch.float64) * 1.7 + count + len(leaves)).sin().view(shape)


def x(*shape):
    leaves.append(fixed(*shape).requires_grad_())
    return leaves[-1]


def chances(*shape):
    return x(*shape).sigmoid()


def ids(limit, *shape):
    return (torch.arange(torch.Size(shape).numel()) * 7 % limit).view(shape)


def last(*shape):
    return x(*shape).contiguous(memory_format=torch.channels_last)


def weights(gates, *inputs, hidden=3):
    rows = gates * 3
    return [t for n in inputs for t in (x(rows, n), x(rows, hidden), x(rows), x(rows))]


def normalise_non_finite():
    data, mean, variance = torch.ones(70, 8), torch.zeros(8), torch.ones(8)
    data[3, 0], data[69, 1] = float("inf"), float("nan")
    return F.batch_norm(data, mean, variance, training=True)[0], mean, variance


def gradient_far_from_0(dtype):
    """Of a batch norm, computed as dtype, of the same float32 data around 1000."""
    places = torch.arange(1650.0).view(150, 11)
    data = (places.double().mul(1.7).sin() + 1000).float().requires_grad_()
    result = F.batch_norm(data.to(dtype), None, None, training=True)
    return torch.autograd.grad(result, data, places.mul(0.9).cos().to(dtype))[0]


def digest(tensor):
    """One number that any misplaced element changes."""
    return (tensor * torch.arange(tensor.numel()).double().cos().view(tensor.shape)).sum()


def check(code, order):
    """Shapes and strides, then digests of the results and of their gradients up to an order."""
    leaves.clear()
    torch.manual_seed(0)
    value = eval(f"({code})")
    results = [t for t in (value if isinstance(value, tuple) else [value]) if t is not None]
    layouts = [(list(t.shape), [s for s, n in zip(t.stride(), t.shape) if n > 1]) for t in results]
    digests = [digest(t) for t in results]
    for _ in range(order):
        total = sum(digest(t * t) for t in results if t.requires_grad)
        found = torch.autograd.grad(total, leaves, create_graph=order > 1, allow_unused=True)
        results = [t for t in found if t is not None]
        digests += [digest(t) for t in results]
    print(f"{code!r} gives {layouts}", [f"{float(d.detach()) + 1e-9:.6e}" for d in digests])


TWICE = """
F.linear(x(2, 3, 4), x(5, 4), x(5)), F.linear(x(4), x(5, 4)), F.linear(x(2, 4), x(4))
F.bilinear(x(2, 3), x(2, 4), x(5, 3, 4), x(5))
F.conv1d(x(4, 9), x(6, 2, 3), x(6), stride=2, padding=2, dilation=2, groups=2)
F.conv2d(last(2, 3, 5, 6), x(2, 3, 2, 4), padding='same')
F.conv3d(x(1, 2, 4, 5, 3), x(3, 2, 2, 3, 1), x(3), (1, 2, 2), (0, 1, 0))
F.conv_transpose2d(x(2, 4, 3, 3), x(4, 3, 3, 2), x(6), 2, 1, (1, 0), 2, (1, 2))
F.max_pool2d(last(2, 2, 6, 7), 3, 2, 1, ceil_mode=True, return_indices=True)
F.max_pool1d(x(2, 9).relu(), 2, 1, dilation=2, return_indices=True)
F.max_unpool2d(*F.max_pool2d(x(1, 2, 5, 4), 2, return_indices=True), 2, output_size=(5, 4))
*F.adaptive_max_pool2d(x(2, 5, 7), (3, None), True), F.adaptive_avg_pool2d(x(1, 2, 5, 7), (3, 9))
F.avg_pool2d(x(2, 2, 5, 6), 3, 2, 1, True, False), F.avg_pool3d(x(2, 4, 4, 5), 2, ceil_mode=True)
F.lp_pool1d(x(2, 2, 6), 2, 3)
F.interpolate(x(1, 2, 3, 4), scale_factor=(1.7, 2.0)), F.interpolate(x(1, 2, 7), 3, mode='area')
F.interpolate(x(1, 2, 5), 3, mode='nearest-exact'), F.interpolate(x(1, 2, 5), 8, mode='linear')
F.interpolate(x(1, 2, 4, 5), (7, 3), mode='bicubic', align_corners=True)
F.interpolate(x(1, 2, 9, 5), (4, 7), mode='bilinear', antialias=True)
F.interpolate(x(1, 1, 2, 3, 4), scale_factor=1.5, mode='trilinear')
F.unfold(x(2, 2, 5, 6), (2, 3), 2, 1, 2), F.fold(x(8, 12), (4, 5), 2)
F.batch_norm(last(3, 2, 2, 2), m := fixed(2), v := fixed(2).exp(), x(2), x(2), True), m, v
F.batch_norm(x(3, 2), fixed(2), fixed(2).exp(), x(2))
F.instance_norm(x(3, 2, 4), m := fixed(2), v := fixed(2).exp(), x(2)), m, v
F.layer_norm(x(2, 3, 4), (3, 4), x(3, 4), x(3, 4)), F.group_norm(x(2, 4, 3), 2, x(4), x(4))
F.rms_norm(x(2, 3), (3,), x(3))
F.embedding(ids(5, 2, 4), x(5, 3), -1)
F.dropout(x(3, 4).t(), 0.3), F.dropout1d(x(6, 2)), F.dropout2d(x(2, 3, 2, 2))
F.alpha_dropout(x(3, 4), 0.3, True), F.gumbel_softmax(x(2, 4), hard=True)
F.prelu(x(2, 3, 2), x(3)), F.glu(x(4, 3), 0), F.softmin(x(2, 3), 1)
F.scaled_dot_product_attention(x(2, 3, 4), x(2, 5, 4), x(2, 5, 2), x(3, 5), 0.3)
torch.gru(x(2, 3, 4), x(4, 2, 3), weights(3, 4, 4, 6, 6), True, 2, 0.3, True, True, True)
torch.lstm(x(3, 2, 4), (x(1, 2, 3), x(1, 2, 3)), weights(4, 4), True, 1, 0, False, False, False)
torch.rnn_relu_cell(x(2, 4), x(2, 3), *weights(1, 4))
F.cross_entropy(x(2, 3, 4), ids(3, 2, 4), fixed(3).exp(), ignore_index=1, label_smoothing=0.2)
F.cross_entropy(x(2, 3), chances(2, 3)), F.nll_loss(x(4, 3), ids(3, 4), reduction='none')
F.mse_loss(x(2, 3), x(2, 3)), F.l1_loss(x(3), x(3)), F.smooth_l1_loss(x(5), x(5), beta=0.5)
F.huber_loss(x(5), x(5), 'sum', 0.5), F.kl_div(x(2, 3), chances(2, 3), reduction='batchmean')
"""

ONCE = """
F.conv2d(x(1, 8, 60, 60), x(2, 8, 5, 5), padding=2), F.conv2d(x(19, 8, 6, 6), x(2, 8, 5, 5), padding=2)
F.conv2d(last(2, 3, 5, 6).float(), last(4, 3, 3, 3).float(), x(4).float(), padding=1), F.conv_transpose2d(last(2, 4, 4, 5).float(), x(4, 3, 3, 2).float())
F.conv2d(last(2, 3, 9, 8).float(), x(6, 1, 3, 3).float(), x(6).float(), 2, 1, groups=3)
x(5, 70).float().norm(dim=1), x(40, 1100).float().norm(), x(3, 1100).float()[:, :1050].norm(), x(2, 20000).float().norm(dim=1), x(70, 60).float().t().norm(dim=0)
F.conv2d(last(2, 4, 9, 8).float(), last(6, 2, 3, 2).float(), x(6).float(), (1, 2), 2, 2, 2), F.conv_transpose2d(last(2, 4, 4, 5).float(), last(4, 3, 2, 3).float(), x(3).float(), 2)
F.batch_norm(last(3, 9, 5, 7).float(), m := fixed(9).float(), v := fixed(9).exp().float(), x(9).float(), x(9).float(), True) * last(3, 9, 5, 7).float(), m, v
F.batch_norm(last(3, 9, 5, 7).float(), fixed(9).float(), fixed(9).exp().float(), x(9).float()) * last(3, 9, 5, 7).float()
F.batch_norm(x(150, 11).float(), m := fixed(11).float(), v := fixed(11).exp().float(), None, x(11).float(), True), m, v
F.max_pool2d(x(2, 30, 70, 70), 2), F.avg_pool2d(x(2, 30, 70, 70), 2)
F.layer_norm(x(500, 300), (300,), x(300)), F.batch_norm(x(5, 30, 30, 30), None, None, x(30), None, True)
F.scaled_dot_product_attention(x(1, 4, 200, 2), x(1, 2, 400, 2), x(1, 2, 400, 2), is_causal=True, enable_gqa=True)
F.scaled_dot_product_attention(x(2, 3, 2, 4).transpose(1, 2), x(2, 2, 3, 4), x(2, 2, 3, 4), ids(9, 3, 3) % 3 > 0)
F.scaled_dot_product_attention(x(1, 1, 2, 4), x(1, 1, 2, 4), x(1, 1, 2, 4), torch.tensor([[True], [False]]))
F.multi_head_attention_forward(x(3, 2, 4), x(5, 2, 4), x(5, 2, 4), 4, 2, x(12, 4), x(12), x(1, 1, 4), x(1, 1, 4), True, 0.3, x(4, 4), x(4), True, ids(5, 2, 5) > 3, True, ids(4, 3, 5) > 2)
torch.rnn_tanh(*torch._pack_padded_sequence(x(4, 3, 4), torch.tensor([3, 3, 1]), False), x(2, 3, 3), weights(1, 4, 4), True, 1, 0, False, True)
torch._pad_packed_sequence(x(5, 2), torch.tensor([2, 2, 1]), True, 9, 4)
F.embedding(ids(5, 3), table := x(5, 3), max_norm=1), table
F.embedding(ids(3, 4), x(5, 3), scale_grad_by_freq=True)
F.embedding_bag(ids(5, 6), x(5, 3), torch.tensor([0, 2, 2]), padding_idx=2)
F.binary_cross_entropy(chances(2, 3), chances(2, 3), fixed(3))
F.binary_cross_entropy_with_logits(x(2, 3), chances(2, 3), pos_weight=fixed(3).exp())
F.margin_ranking_loss(x(3), x(3), ids(2, 3) * 2 - 1, 0.5), F.triplet_margin_loss(x(2, 3), x(2, 3), x(2, 3))
F.cosine_embedding_loss(x(3, 2), x(3, 2), ids(2, 3) * 2 - 1), F.multi_margin_loss(x(2, 3), ids(3, 2))
F.poisson_nll_loss(x(3), fixed(3).exp(), full=True), F.gaussian_nll_loss(x(3), x(3), chances(3))
"""

OTHERS = """
torch.manual_seed(1); torch.multinomial(fixed(2, 9).exp(), 4), torch.multinomial(fixed(5).exp(), 7, True)
normalise_non_finite()
torch.allclose(gradient_far_from_0(torch.float32), gradient_far_from_0(torch.float64), rtol=0, atol=1e-5)
F.conv2d(fixed(1, 1, 3, 3).bfloat16(), fixed(1, 1, 2, 2).bfloat16())
F.layer_norm(fixed(2, 3).half(), (3,), fixed(3).float())
F.max_pool2d(torch.tensor([[[1, float('nan')], [2, 3]]]), 2, return_indices=True)
F.linear(x(2, 3), x(4, 3)).grad_fn.name(), F.conv1d(x(1, 1, 3), x(1, 1, 2)).grad_fn.name()
F.cross_entropy(x(2, 3), ids(3, 2)).grad_fn.name(), F.interpolate(x(1, 1, 2, 2), 3).grad_fn.name()
F.linear(x(2, 3), x(4, 5))
F.conv2d(x(1, 3, 5, 5), x(2, 4, 1, 1))
F.conv2d(x(1, 3, 2, 2), x(2, 3, 3, 3))
F.max_pool2d(x(1, 4, 4), 2, padding=2)
F.batch_norm(x(1, 3), None, None, training=True)
F.layer_norm(x(2, 3), (2,))
F.embedding(ids(9, 3), x(3, 2))
F.embedding(x(3), x(3, 2))
F.dropout(x(3), 1.5)
F.interpolate(x(1, 2, 3), 4, mode='bilinear')
F.cross_entropy(x(2, 3), ids(3, 3))
F.cross_entropy(x(2, 3), ids(3, 2, 1))
F.cross_entropy(x(2, 3), ids(9, 2))
F.cross_entropy(x(2, 3), fixed(2))
F.binary_cross_entropy(chances(2, 1), chances(2))
F.binary_cross_entropy(x(4), chances(4))
F.mse_loss(x(2).float(), fixed(2)).backward()
F.mse_loss(x(2), x(2), reduction='all')
import warnings; warnings.simplefilter('error'); F.mse_loss(x(2, 1), x(2))
"""

for order, lines in (2, TWICE), (1, ONCE):
    for line in lines.strip().splitlines():
        check(line, order)
for line in OTHERS.strip().splitlines():
    show(line, globals())
