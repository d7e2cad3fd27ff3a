/* Errors of values, dtypes, devices and autograd. Lines and exceptions are those of PyTorch 2.10,
 * but for the devices, which follow its documented rules. */
#include "tests/diagnose/diagnosis.h"

static const DiagnosisCase cases[] = {
    {"labels-from-one",
     "y = torch.tensor([1, 3, 2])\n"
     "F.cross_entropy(torch.ones(3, 3), y) #!",
     "index-range", "count from 1", "y - 1", "IndexError"},
    {"too-few-classes",
     "scores = nn.Linear(2, 4)(torch.ones(2, 2))\n"
     "nn.CrossEntropyLoss()(scores, torch.tensor([0, 5])) #!",
     "index-range", "from 0 to 5", "Linear(2, 6)", "IndexError"},
    {"positions", "nn.Embedding(8, 2)(torch.arange(10)) #!", "index-range",
     "typed as nn.Embedding(8, 2)", "Embedding(10, 2)", "IndexError"},
    {"loop-too-far",
     "x = torch.ones(3, 2)\n"
     "for i in range(len(x) + 1):\n"
     "  x[i] #!",
     "index-range", "3 is outside 0 to 2", "range(len(x))", "IndexError"},
    {"gather", "torch.ones(2, 4).gather(1, torch.tensor([[0], [4]])) #!", "index-range",
     "4 is outside", "ones(2, 5)", "RuntimeError"},
    {"mask-over-rows",
     "x, keep = torch.ones(3, 4), torch.ones(4).bool()\n"
     "x[keep] #!",
     "index-range", "A mask of 4", "x[:, keep]", "IndexError"},
    {"double-images",
     "x = torch.ones(1, 1, 4, 4, dtype=torch.float64) / 2\n"
     "nn.Conv2d(1, 1, 3)(x) #!",
     "dtype-mismatch", "float64", "dtype=torch.float32", "RuntimeError"},
    {"integer-factor",
     "a = torch.arange(4).view(2, 2)\n"
     "a @ torch.ones(2, 2) #!",
     "dtype-mismatch", "int64", ".view(2, 2).float()", "RuntimeError"},
    {"mean-of-bools",
     "a = torch.ones(3)\n"
     "(a > 0).mean() #!",
     "dtype-mismatch", "bool", "(a > 0).float().mean()", "RuntimeError"},
    {"float-ids", "nn.Embedding(4, 2)(torch.zeros(3)) #!", "dtype-mismatch", "int64", ".long()",
     "RuntimeError"},
    {"float-mask", "torch.ones(3).masked_fill(torch.ones(3), 0) #!", "dtype-mismatch", "bool",
     ".bool()", "RuntimeError"},
    {"float-index", "torch.ones(3)[torch.zeros(2)] #!", "dtype-mismatch", "int64", ".long()",
     "IndexError"},
    {"softmax-of-integers", "torch.arange(3).softmax(0) #!", "dtype-mismatch", "int64", ".float()",
     "NotImplementedError"},
    {"input-left-behind",
     "device = 'cuda'\n"
     "net = nn.Linear(2, 2).to(device)\n"
     "net(torch.ones(2)) #!",
     "device-mismatch", "is on cpu", "ones(2, device=device)", "RuntimeError"},
    {"model-moved-later",
     "gpu = torch.device('cuda')\n"
     "net = nn.Sequential(nn.Linear(2, 2))\n"
     "net.to(gpu)\n"
     "net(torch.ones(2)) #!",
     "device-mismatch", "6: net.to(gpu) gives", "ones(2, device=gpu)", "RuntimeError"},
    {"size-read-from-a-tensor",
     "x = torch.ones(5, 3)\n"
     "y = torch.ones(7, 2)\n"
     "torch.zeros(x.size(0)) + torch.zeros(y.shape[-2]) #!",
     "broadcast-mismatch", "4: typed as torch.ones(5, 3)|5: typed as torch.ones(7, 2)"},
    {"size-unpacked-or-counted",
     "x = torch.ones(5, 3)\n"
     "y = torch.ones(7, 2)\n"
     "rows, columns = x.shape\n"
     "nn.Linear(columns, 2)(torch.zeros(len(y))) #!",
     "matmul-mismatch", "4: typed as torch.ones(5, 3)|5: typed as torch.ones(7, 2)"},
    {"missing-companion", "import torchaudio #!", "unsupported", "gap is ours"},
    {"model-left-behind",
     "net = nn.Linear(2, 2)\n"
     "net(torch.ones(2).cuda()) #!",
     "device-mismatch", "net.weight", "nn.Linear(2, 2).to(", "RuntimeError"},
    {"move-not-kept",
     "x = torch.ones(2)\n"
     "x.cuda()\n"
     "x + torch.ones(2).cuda() #!",
     "device-mismatch", "not kept", "x = x.cuda()", "RuntimeError"},
    {"plain-attribute",
     "class Net(nn.Module):\n"
     "  def __init__(self):\n"
     "    super().__init__()\n"
     "    self.mask = torch.ones(2)\n"
     "  def forward(self, x):\n"
     "    return x * self.mask #!\n"
     "Net().cuda()(torch.ones(2).cuda())",
     "device-mismatch", "self.mask", "register_buffer(\"mask\"", "RuntimeError"},
    {"two-updates",
     "w, b = torch.ones(2, requires_grad=True), torch.ones(2, requires_grad=True)\n"
     "(w * b).sum().backward()\n"
     "w -= w.grad #!\n"
     "b -= b.grad",
     "inplace-leaf", "w is a leaf", "with torch.no_grad():\n    w -= w.grad #!\n    b -= b.grad",
     "RuntimeError"},
    {"initialised-weight",
     "fc = nn.Linear(2, 2)\n"
     "fc.weight.fill_(1) #!",
     "inplace-leaf", "fc.weight", "no_grad", "RuntimeError"},
    {"written-element",
     "w = torch.ones(2, requires_grad=True)\n"
     "w[0] = 3 #!",
     "inplace-leaf", "w is a leaf", "no_grad", "RuntimeError"},
    {"in-place-activation", "nn.ReLU(inplace=True)(torch.ones(2, requires_grad=True)) #!",
     "inplace-leaf", "leaf", "inplace=False", "RuntimeError"},
    {"method-after-sigmoid",
     "y = torch.ones(2, requires_grad=True).sigmoid()\n"
     "y.mul_(2)\n"
     "y.sum().backward() #!",
     "inplace-saved", "sigmoid() saved y", "y = y.mul(2)", "RuntimeError"},
    {"layer-after-tanh",
     "net = nn.Sequential(nn.Linear(2, 2), nn.Tanh(), nn.ReLU(True))\n"
     "net(torch.ones(2)).sum().backward() #!",
     "inplace-saved", "net[2]", "ReLU(False)", "RuntimeError"},
    {"assigned-after-softmax",
     "p = torch.ones(3, requires_grad=True).softmax(0)\n"
     "p[0] = 0\n"
     "p.sum().backward() #!",
     "inplace-saved", "Line 5 overwrote", "p = p.clone()", "RuntimeError"},
    {"step-between-passes",
     "net = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 1))\n"
     "optimizer = torch.optim.SGD(net.parameters(), lr=0.1)\n"
     "first, second = net(torch.ones(2)).sum(), net(torch.ones(2)).sum()\n"
     "first.backward()\n"
     "optimizer.step()\n"
     "second.backward() #!",
     "inplace-saved", "optimizer changed", "second.backward() #!\noptimizer.step()",
     "RuntimeError"},
    {"squared-errors",
     "w = torch.ones(3, requires_grad=True)\n"
     "loss = (w - 1) ** 2\n"
     "loss.backward() #!",
     "backward-non-scalar", "(3,)", "((w - 1) ** 2).mean()", "RuntimeError"},
    {"model-output", "nn.Linear(3, 2)(torch.ones(4, 3)).backward() #!", "backward-non-scalar",
     "(4, 2)", ".mean().backward()", "RuntimeError"},
    {"unreduced-loss",
     "w = torch.ones(3, requires_grad=True)\n"
     "loss = F.l1_loss(w, torch.zeros(3), reduction='none')\n"
     "torch.autograd.backward(loss) #!",
     "backward-non-scalar", "loss is not a single", ".mean()", "RuntimeError"},
    {"grad-of-many",
     "w = torch.ones(3, requires_grad=True)\n"
     "y = w.sin()\n"
     "torch.autograd.grad(y, w) #!",
     "backward-non-scalar", "y is not a single", "grad(y.sum(), w)", "RuntimeError"},
    {"two-losses",
     "w = torch.ones(3, requires_grad=True)\n"
     "y = w.exp()\n"
     "y.sum().backward()\n"
     "y.mean().backward() #!",
     "backward-twice", "y, from before", "retain_graph=True", "RuntimeError"},
    {"computed-before-the-loop",
     "w = torch.ones(3, requires_grad=True)\n"
     "y = w.exp()\n"
     "for _ in range(2):\n"
     "  y.sum().backward() #!",
     "backward-twice", "frees that graph", "range(2):\n  y = w.exp()", "RuntimeError"},
    {"lstm-state",
     "lstm, state = nn.LSTM(2, 2), None\n"
     "for _ in range(2):\n"
     "  out, state = lstm(torch.ones(3, 1, 2), state)\n"
     "  out.sum().backward() #!",
     "backward-twice", "leads back", "state = tuple(part.detach()", "RuntimeError"},
    {"state-through-a-model",
     "class Net(nn.Module):\n"
     "  def __init__(self):\n"
     "    super().__init__()\n"
     "    self.gru = nn.GRU(2, 2)\n"
     "  def forward(self, x, state):\n"
     "    return self.gru(x, state)\n"
     "net, h = Net(), torch.zeros(1, 1, 2)\n"
     "for _ in range(2):\n"
     "  out, h = net(torch.ones(3, 1, 2), h)\n"
     "  out.sum().backward() #!",
     "backward-twice", "leads back", "h = h.detach()", "RuntimeError"},
    {"nothing-requires-it",
     "w = torch.ones(3)\n"
     "x = torch.zeros(3)\n"
     "(w * x).sum().backward() #!\n"
     "print(w.grad)",
     "graph-boundary", "Nothing that", "ones(3, requires_grad=True)", "RuntimeError"},
    {"under-no-grad",
     "w = torch.ones(3, requires_grad=True)\n"
     "with torch.no_grad():\n"
     "  y = w * 2\n"
     "y.sum().backward() #!",
     "graph-boundary", "turned off", "enable_grad", "RuntimeError"},
    {"detached",
     "w = torch.ones(3, requires_grad=True)\n"
     "y = w.detach() * 2\n"
     "y.sum().backward() #!",
     "graph-boundary", "passes through detach()", "y = w * 2", "RuntimeError"},
    {"wrapped-again",
     "w = torch.ones(3, requires_grad=True)\n"
     "a, b = w.sum(), w.mean()\n"
     "torch.tensor([a.item(), b.item()]).sum().backward() #!",
     "graph-boundary", "copies the numbers", "torch.stack([a, b])", "RuntimeError"},
    {"threshold",
     "w = torch.ones(3, requires_grad=True)\n"
     "hits = (w > 0.5).float()\n"
     "hits.sum().backward() #!",
     "graph-boundary", "graph ends on line 5", "torch.sigmoid(w - (0.5))", "RuntimeError"},
    {"numpy-of-weight",
     "import numpy\n"
     "fc = nn.Linear(2, 2)\n"
     "fc.weight.numpy() #!",
     "graph-boundary", "fc.weight requires", "fc.weight.detach().numpy()", "RuntimeError"},
    {"numpy-function",
     "import numpy\n"
     "w = torch.ones(3, requires_grad=True)\n"
     "numpy.asarray(w) #!",
     "graph-boundary", "w requires", "numpy.asarray(w.detach())", "RuntimeError"},
    {"missing-function", "torch.fft.hfftn(torch.ones(2)) #!", "unsupported", "stridescope record",
     NULL, NULL},
    {"missing-layer", "from torch.nn import FractionalMaxPool3d #!", "unsupported", "gap is ours",
     NULL, NULL},
    {"missing-attribute", "nn.FractionalMaxPool3d(2, 1) #!", "unsupported", "stridescope record",
     NULL, NULL},
    {"sparse-view", "torch.eye(2).to_sparse().view(-1) #!", "sparse-operand", "no strides",
     ".to_dense().view", "NotImplementedError"},
    {"uncoalesced", "torch.sparse_coo_tensor([[0, 0]], [1, 2]).values() #!", "uncoalesced",
     "share a cell", ".coalesce().values()", "RuntimeError"},
    {"quantized-product",
     "q = torch.quantize_per_tensor(torch.eye(2), 0.1, 0, torch.qint8)\n"
     "q @ q.t() #!",
     "quantized-operand", "qint8", "q.dequantize() @ q.t().dequantize()", "NotImplementedError"},
    {"sparse-sizes", "torch.eye(2).to_sparse() @ torch.ones(3, 2) #!", "matmul-mismatch", NULL,
     NULL, "RuntimeError"},
    {"missing-method", "torch.ones(2).to_mkldnn() #!", "unsupported", "stridescope record", NULL,
     NULL},
    {"own-not-implemented", "raise NotImplementedError('later') #!", "other", "later", NULL,
     "NotImplementedError"},
    {"no-forward", "nn.Module()(1) #!", "other", "forward", NULL, "NotImplementedError"},
    {"own-assertion",
     "x = torch.ones(2, 3)\n"
     "assert x.shape[0] == 4 #!",
     "other", "x (2, 3)", NULL, "AssertionError"},
    {"syntax", "x = = 1 #!", "other", "cannot read line 4", NULL, "SyntaxError"},
    {"caught",
     "try:\n"
     "  torch.ones(2) + torch.ones(3)\n"
     "except RuntimeError:\n"
     "  pass",
     NULL, NULL, NULL, NULL},
};

void add_graph_error_cases(void) { diagnosis_add_cases("errors", cases, G_N_ELEMENTS(cases)); }
