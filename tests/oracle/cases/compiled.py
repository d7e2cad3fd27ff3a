"""torch.compile as scripts use it. The eager back end spares PyTorch a C++ compiler."""

import copy
import functools

import torch
from probe import show
from torch import nn

torch.manual_seed(0)
x = torch.randn(2, 3)
model = nn.Sequential(nn.Linear(3, 2), nn.Dropout(0.0))
eager = functools.partial(torch.compile, backend="eager")


@torch.compile(backend="eager", fullgraph=True, dynamic=False)
def wave(t, scale=2):
    return t.sin() * scale


@torch.compiler.disable
def apart(t):
    return t + 1


def fresh():
    return eager(copy.deepcopy(model))


for code in """
wave(x, scale=3)
wave.__name__
eager(lambda t: apart(t) * 2)(x)
torch.compile(model, disable=True) is model
torch.compile(model, mode='max-autotune', options={})
torch.compile(model, mode='fastest')
eager(model)(x)
eager(model)
isinstance(eager(model), torch._dynamo.OptimizedModule)
eager(model)._orig_mod is model
list(eager(model).state_dict())
[name for name, _ in eager(nn.Linear(1, 1)).named_parameters()]
eager(model[0]).weight
eager(model).absent
m = fresh().eval(); (m.training, m._orig_mod.training, m._orig_mod[1].training)
m = fresh(); m.note = 3; m._orig_mod.note
m = fresh(); m.note = 3; del m.note; hasattr(m._orig_mod, 'note')
m = fresh(); m(x).sum().backward(); m._orig_mod[0].weight.grad
m = fresh(); m.load_state_dict(model.state_dict())
m = fresh(); m.load_state_dict(eager(model).state_dict()); m.double()(x.double())
copy.deepcopy(eager(model))(x)
m = copy.deepcopy(model); m.compile(backend='eager'); (list(m.state_dict()), m(x))
torch.compiler.is_compiling(), torch.compiler.is_dynamo_compiling(), torch.compiler.reset()
torch.compiler.disable(recursive=False)(torch.neg)(x)
torch.compiler.set_stance('default')(torch.neg)(x)
torch._dynamo.config.suppress_errors = False; torch._dynamo.config.cache_size_limit
torch._dynamo.mark_dynamic(x.clone(), 0), torch._dynamo.graph_break(), torch._dynamo.reset()
torch._dynamo.optimize('eager')(lambda t: t * t)(x)
import torch._inductor.config as settings; settings.triton.cudagraphs = False; settings.max_autotune
torch.jit.is_tracing(), torch.jit.is_scripting(), torch.jit.annotate(list[int], [])
[mark(lambda t: -t)(x) for mark in (torch.jit.ignore, torch.jit.ignore(), torch.jit.unused)]
""".strip().splitlines():
    show(code, globals())
