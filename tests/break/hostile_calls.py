"""Random sequences of calls with hostile arguments: each must return or raise, and never crash.

    stridescope run hostile_calls.py FIRST COUNT    tries COUNT seeds, each in a process of its own
    stridescope run hostile_calls.py SEED           prints that seed's calls as a script

With `--gpus 3` the calls reach the ops among GPUs. With `--ranks 2` every rank makes the same calls
of the collectives only, in one process.

The ops and their parameters come from the op table, so a new row is tried as it is added. A call is
first drawn with plausible arguments until it works, and then repeated with one of them spoiled.
Every fourth seed makes its calls inside an export to ONNX.
"""

import math
import os
import random
import re
import signal
import sys
import warnings

import torch

PRELUDE = """\
import copy, io, pickle, torch
from torch import _ops as ops
inf, nan = float("inf"), float("nan")
class Wrong:
    def __index__(self): raise KeyError
    def __len__(self): return 3
    def __getitem__(self, i): return [1, self][i]
leaves, loop = [], []; loop.append(loop)
def make(shape, dtype, device, grad=False):
    x = (torch.rand(shape) * 2).to(device, dtype)
    if grad and (x.is_floating_point() or x.is_complex()):
        leaves.append(x.requires_grad_())
    return x
def tamper(x, part, change):
    change(x._parts()[part])
    return x
def per_channel(x, dtype):
    n = len(x)
    return torch.quantize_per_channel(x, torch.ones(n), torch.zeros(n, dtype=torch.int64), 0, dtype)
def exported(op, opset, axes):
    class Model(torch.nn.Module):
        def forward(self, *args, **kwargs): return op(*args, **kwargs)
    def export(*args, **kwargs):
        options = dict(opset_version=opset, input_names=["x"], dynamic_axes={"x": axes})
        torch.onnx.export(Model(), args, io.BytesIO(), kwargs=kwargs, **options)
    return export
def twice(y):
    grads = torch.autograd.grad(y, leaves[-3:], torch.ones_like(y), None, True, allow_unused=True)
    sum(grad.abs().sum() for grad in grads if grad is not None).backward()
t0 = t1 = t2 = t3 = t4 = t5 = torch.ones(2, 2)
"""
# Only the worker has the exporter and the ranks.
HAS_WORKER = "absent_worker" not in sys.modules
HAS_RANKS = "RANK" in os.environ
N_VARIABLES = 6
N_ROUNDS = 40
N_PLAUSIBLE_TRIES = 8
N_SPOILED = 5
MOST_ELEMENTS = 2000
SECONDS_PER_SEED = 10

DTYPES = sorted({str(value) for value in vars(torch).values() if isinstance(value, torch.dtype)})
LAYOUTS = sorted({str(value) for value in vars(torch).values() if isinstance(value, torch.layout)})
FORMATS = ["torch.contiguous_format", "torch.channels_last", "torch.preserve_format"]
# Sizes are small or beyond any machine, so that no call fills memory.
INTS = "0 -1 -2 3 5 -65 65 2**47 2**61 2**62 2**63-1 -2**63 -2**63+1 2**63 -2**47".split()
FLOATS = "0.0 -0.0 -1.5 1e-320 1e19 -1e19 1e300 inf -inf nan 1j".split()
TEXTS = ["''", "'é\\0'", "'\\ud800'", "'%s%n'", "'cuda:99'", "'...i,...i->...'", "'ii->i'"]
OBJECTS = (
    "None ... True () [[]] [[1],2] loop Wrong() [Wrong()] b'ab' {} slice(1) slice(None,None,-1) "
    "[1]*65 [2]*64 range(3) torch.Tensor torch.Size([2]) torch.Generator() t0.untyped_storage()"
).split()
TENSORS = [
    "torch.empty(0)",
    "torch.empty(0, 2**62)",
    "torch.empty(2**47, 0, 2**10)",
    "torch.empty(2, 0, 2, 2)",
    "torch.tensor(nan)",
    "torch.ones([1] * 64)",
    "torch.ones(2, device='meta')",
    "{}.flip(-1).mT",
    "{}[..., :0]",
    "{}[:0]",
    "{}[None]",
    "{}[..., :1].expand_as({})",
    "{}.as_strided({}.shape, [0] * {}.dim())",
    "{}[:1].as_strided([1], [2**62])",
    "torch.full_like({}, nan)",
    "torch.full_like({}, -inf)",
    "torch.full_like({}, 2**63 - 1, dtype=torch.int64)",
    "torch.full_like({}, -2**63, dtype=torch.int64)",
    "torch.full_like({}, -1, dtype=torch.int64)",
    "{}.to_sparse()",
    "{}.to_sparse_csr()",
    "torch.quantize_per_tensor({}, 0.1, 3, torch.quint8)",
]
# Each turns a dense tensor into a sparse or a quantized one.
FORMS = [
    "{}.to_sparse()",
    "{}.to_sparse()",
    "{}.to_sparse(1)",
    "{}.to_sparse().transpose(0, -1)",
    "{}.to_sparse_csr()",
    "{}.to_sparse_csc()",
    "torch.quantize_per_tensor({}, 0.1, 3, torch.quint8)",
    "torch.quantize_per_tensor({}, 0.1, 3, torch.qint32)",
    "torch.quantize_per_tensor({}, 0.1, 3, torch.quint4x2)",
    "per_channel({}, torch.qint8)",
]
# Their parts are shared with the script, which can change them after they were checked.
COMPOUNDS = [
    "tamper({}, -1, lambda part: part.fill_(-3))",
    "tamper({}, 1, lambda part: part.fill_(2**62))",
    "tamper({}, 1, lambda part: part.fill_(-2**63))",
    "tamper({}, 1, lambda part: part.zero_())",
    "tamper({}, 0, lambda part: part.resize_(0))",
    "tamper({}, 0, lambda part: part.untyped_storage().resize_(0))",
    "tamper({}, -1, lambda part: part.untyped_storage().resize_(0))",
    "torch.sparse_coo_tensor([[0], [2**47 - 1]], [1.0], [2, 2**47])",
    "torch.sparse_coo_tensor([[2**47 - 1], [0]], [1.0], [2**47, 2])",
    "torch.sparse_coo_tensor(torch.empty(0, 2), [1.0, 2.0], [])",
    "torch.sparse_coo_tensor(torch.empty(0, 1), torch.ones(1, 2, 2), [2, 2])",
    "torch.sparse_coo_tensor([1] * 64)",
    "torch.sparse_coo_tensor([2, 0])",
    "torch.sparse_coo_tensor([2, 2])",
    "torch.sparse_csr_tensor([0, 2, 2], [1, 1], [1.0, 2.0])",
    "torch.quantize_per_tensor(torch.ones(2, 0), 1e-320, 0, torch.quint4x2)",
    "{}.to('meta')",
    "{}.to_dense()",
]
COMPOUND_OPS = re.compile(
    r".*(sparse|quantize|_dynamic|indices|values|coalesce|dense).*|q_.*|int_repr|spmm|"
    r"(add|sub|mul|div|neg|pow|relu|copy|zero|t|transpose|unsqueeze)_?|(add)?m[mv]|matmul|linear|"
    r"sum|mean|max|sort|topk|eq|equal|cat|stack|permute|select|[gs]etitem|index_select|gather|"
    r"unbind|split|narrow|expand|view|reshape|flip|repeat|clone|to|zeros_like|sgd_step|embedding"
)
USES = [
    "repr({})",
    "{}.tolist()",
    "{}.sum().backward()",
    "twice({})",
    "copy.deepcopy({})",
    "pickle.loads(pickle.dumps({}))",
    "{}.clone().add_(1)",
]
# They write files, change the whole process, or take a tensor's type away.
LEFT_OUT = re.compile(
    r"from_file|save|load|compile|seed|(set|use)_[a-z].*|__(class|init_subclass|setattr|delattr)__"
)


def is_small(tensor):
    """An empty one can still have rows enough to fill memory as lists."""
    return math.prod(max(size, 1) for size in tensor.shape) <= MOST_ELEMENTS


def list_rows():
    """Gives each signature as a name and its parameters: (type, name, has a default)."""
    for name, op in sorted(vars(torch._ops).items()):
        if name.startswith("__") or LEFT_OUT.fullmatch(name):
            continue
        for line in op.__doc__.split("\n\n")[0].splitlines():
            inside = line[line.index("(") + 1 : line.rindex(") ->")]
            yield name, re.findall(r"(?:^|, )([A-Za-z]\S*) (\w+)(=?)", inside)


def list_other_calls():
    """What the binding and the shells define outside the table."""
    owners = {
        "torch": torch,
        "torch.nn.functional": torch.nn.functional,
        "torch.autograd": torch.autograd,
        "{}": torch.Tensor,
        "{}.untyped_storage()": torch.UntypedStorage,
        "{}.shape": torch.Size,
        "torch.Generator()": torch.Generator,
    }
    for prefix, owner in owners.items():
        for name, value in sorted(vars(owner).items()):
            is_private = name.startswith("_") and not name.startswith("__")
            if callable(value) and not (is_private or LEFT_OUT.fullmatch(name)):
                if name not in vars(torch._ops) or owner is torch.nn.functional:
                    yield f"{prefix}.{name}"


class Sequence:
    def __init__(self, seed, announce):
        self.random = random.Random(seed)
        self.announce = announce
        self.names = {}
        self.device = self.random.choice(["'cpu'"] * 4 + ["'cuda'", "'meta'"])
        self.n_worked = self.n_raised = 0
        self.form = None
        self.exports = HAS_WORKER and not HAS_RANKS and seed % 4 == 3
        announce(PRELUDE + f"torch.manual_seed({seed})")
        exec(PRELUDE + f"torch.manual_seed({seed})", self.names)

    def pick(self, choices):
        return self.random.choice(choices)

    def happens(self, chance):
        return self.random.random() < chance

    def variable(self):
        return f"t{self.random.randrange(N_VARIABLES)}"

    def run(self, statement):
        self.announce(f"try: {statement}\nexcept Exception: pass")
        code = compile(statement, "<hostile>", "exec")
        try:
            exec(code, self.names)
        except SystemError:
            raise  # C code returned a result with an error set, or neither
        except Exception:
            self.n_raised += 1
            return False
        self.n_worked += 1
        return True

    def call(self, expression):
        if not self.run(f"r = {expression}"):
            return False
        result, path = self.names["r"], "r"
        if isinstance(result, tuple) and result:
            result, path = result[0], "r[0]"
        if isinstance(result, torch.Tensor) and is_small(result):
            self.run(f"{self.variable()} = {path}")
            self.run(self.pick(USES).replace("{}", path))
        return True

    def tensor(self, name):
        if self.happens(0.12):
            return self.variable()
        is_first = name in ("input", "tensors")
        if self.form is not None and self.happens(0.85 if is_first else 0.3):
            return self.form.format(self.dense_tensor(name))
        return self.dense_tensor(name)

    def dense_tensor(self, name):
        rank = self.rank if self.happens(0.8) else self.random.randrange(5)
        if re.search("bias|running|scale|zero_point", name) or (
            re.search("ind|target|lengths|offsets", name) and self.happens(0.5)
        ):
            rank = 1
        dtype = self.dtype
        if re.search("ind|target|lengths|offsets|pivots", name) and self.happens(0.8):
            dtype = "torch.int64"
        elif re.search("mask|condition", name):
            dtype = "torch.bool"
        return f"make({[self.side] * rank}, {dtype}, {self.device}, {self.grad})"

    def plausible(self, kind, name):
        base = re.match(r"\w+", kind)[0]
        if name == "group":
            return "0"
        if "[" in kind:
            count = self.pick([1, 2, self.rank, max(self.rank - 2, 1)])
            items = self.random.sample(range(max(count, self.rank)), count)
            if base != "Dim":
                items = [self.plausible(base, name) for _ in items]
            return f"[{', '.join(map(str, items))}]"
        if "{" in kind:
            return repr(self.pick(re.search(r"{(.*)}", kind)[1].split("|")))
        if base == "Tensor" or (base == "Operand" and self.happens(0.8)):
            return self.tensor(name)
        if base == "Index":
            items = ["0", "slice(1, None)", "None", "...", self.tensor("index"), "[0, 1]", "True"]
            return f"({''.join(self.pick(items) + ', ' for _ in range(self.pick([1, 2])))})"
        return self.pick(
            {
                "int": ["1", "1", str(self.side), "2", "0"],
                "Dim": ["0", "-1", "1"],
                "bool": ["True", "False"],
                "str": ["'ij,jk'", "'...,...'", "'i->'"],
                "Dtype": [self.dtype],
                "Device": [self.device],
                "MemoryFormat": FORMATS,
                "Layout": LAYOUTS,
                "Generator": ["None"],
                "Data": ["[[1, 2.5]]", "3"],
            }.get(base, ["0.5", "1", "2"])
        )

    def hostile_tensor(self, model):
        if self.form is not None and self.happens(0.7):
            return self.pick(COMPOUNDS + FORMS).replace("{}", model)
        if self.happens(0.25):
            return f"{model}.to({self.pick(DTYPES)})"
        return self.pick(TENSORS).replace("{}", model)

    def anything(self):
        if self.happens(0.4):
            return self.variable() if self.happens(0.5) else self.hostile_tensor(self.variable())
        if self.happens(0.15):
            return f"[{self.anything()}, {self.anything()}]"
        return self.pick(self.pick([INTS, INTS, FLOATS, TEXTS, OBJECTS, DTYPES]))

    def spoil(self, kind, text):
        base = re.match(r"\w+", kind)[0]
        if self.happens(0.1):
            return self.anything()
        if base == "Index":
            ends = ", ".join(self.pick([*INTS, "None"]) for _ in range(3))
            return f"({self.pick([f'slice({ends})', self.anything()])}, *{text})"
        if "[" in kind:
            item = self.spoil(base, f"{text}[0]")
            forms = ["[{1}, *{0}[1:]]", "[*{0}[:-1], {1}]", "[{1}] * len({0})", "{0} * 33", "[]"]
            return self.pick(forms).format(text, item)
        if base == "Tensor" or (base == "Operand" and self.happens(0.5)):
            return self.hostile_tensor(f"({text})")
        if base in ("int", "Dim"):
            return self.pick(INTS)
        if base in ("float", "Scalar", "Operand"):
            return self.pick(INTS + FLOATS)
        return self.pick(DTYPES) if base == "Dtype" else self.anything()

    def call_row(self, name, arguments):
        # Some parameters are called `from`.
        texts = [
            text if place == 0 and not is_optional else f"**{{{key!r}: {text}}}"
            for place, (_, key, is_optional, text) in enumerate(arguments)
        ]
        if self.happens(0.04):
            texts.append(f"out={self.variable()}")
        op = f"getattr(ops, {name!r})"
        if self.exports:
            op = f"exported({op}, {self.pick([13, 17, 20])}, {self.pick([[], [0], [0, 1]])})"
        return self.call(f"{op}({', '.join(texts)})")

    def try_row(self, name, params, forms=(None,)):
        for _ in range(N_PLAUSIBLE_TRIES):
            self.form = self.pick(forms)
            self.rank, self.side = self.pick([0, 1, 2, 2, 3, 4, 4, 5]), self.pick([1, 2, 2, 3])
            self.dtype = "torch.float32" if self.happens(0.6) else self.pick(DTYPES)
            self.grad = self.happens(0.4)
            arguments = [
                (kind, key, is_optional, self.plausible(kind, key))
                for kind, key, is_optional in params
            ]
            arguments = [row for row in arguments if not row[2] or self.happens(0.3)]
            if self.call_row(name, arguments):
                break
        for _ in range(N_SPOILED if params else 0):
            spoiled = {row[1]: row for row in arguments}
            for kind, key, is_optional in self.random.choices(params, k=self.pick([1, 1, 2])):
                text = spoiled[key][3] if key in spoiled else self.plausible(kind, key)
                spoiled[key] = kind, key, is_optional, self.spoil(kind, text)
            self.call_row(name, list(spoiled.values()))

    def try_other(self, callee):
        for _ in range(N_SPOILED):
            arguments = ", ".join(self.anything() for _ in range(self.random.randrange(4)))
            self.call(f"{callee.replace('{}', self.variable())}({arguments})")
        attribute = self.pick(["data", "grad", "requires_grad", "real", "grad_fn"])
        variable = self.variable()
        self.run(f"{variable}.{attribute} = {self.anything()}")
        # A gradient whose graph leads back to its tensor is never freed, as in PyTorch.
        self.run(f"{variable}.grad = None")

    def replace_huge(self):
        """An op in place can leave a view whose elements would take days to visit."""
        for name in (f"t{number}" for number in range(N_VARIABLES)):
            if not is_small(self.names[name]):
                self.run(f"{name} = torch.ones(2, 2)")


ROWS = list(list_rows())
COMPOUND_ROWS = [row for row in ROWS if COMPOUND_OPS.fullmatch(row[0])]
OTHER_CALLS = list(list_other_calls())


def run_seed(seed, announce=lambda text: None):
    """Returns how many calls worked and how many raised. Seeds in a row go through the table."""
    sequence = Sequence(seed, announce)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for turn in range(seed * N_ROUNDS, (seed + 1) * N_ROUNDS):
            sequence.try_row(*ROWS[turn * 7919 % len(ROWS)])
            sequence.replace_huge()
            if turn % 3 == 1:
                sequence.try_row(*COMPOUND_ROWS[turn // 3 % len(COMPOUND_ROWS)], FORMS)
                sequence.replace_huge()
            if turn % 3 == 2:
                sequence.try_other(OTHER_CALLS[turn // 3 % len(OTHER_CALLS)])
                sequence.replace_huge()
    torch.set_grad_enabled(True)
    sequence.names.clear()
    return sequence.n_worked, sequence.n_raised


def run_collectives(seed):
    sequence = Sequence(seed, lambda text: None)
    for row in ROWS:
        if row[0].startswith("dist_"):
            sequence.try_row(*row)
            sequence.replace_huge()
    return sequence.n_worked


def count_seeds_for_table():
    return len(ROWS) // N_ROUNDS + 1


def try_apart(seed):
    """Returns whether the seed passed, and otherwise prints its last call."""
    log = os.memfd_create("last call")
    child = os.fork()
    if child == 0:
        signal.setitimer(signal.ITIMER_PROF, SECONDS_PER_SEED)
        try:
            run_seed(seed, lambda text: os.pwrite(log, text.encode() + b"\0", 0))
        except BaseException as error:
            print(repr(error), flush=True)
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    last = os.pread(log, 1 << 16, 0).split(b"\0")[0].decode().split("\n")[0]
    os.close(log)
    if status != 0:
        print(f"seed {seed} ended with {status} at {last}", flush=True)
    return status == 0


if __name__ == "__main__":
    first, *count = map(int, sys.argv[1:])
    if HAS_RANKS:
        torch.distributed.init_process_group("gloo")
        n_worked = sum(map(run_collectives, range(first, first + count[0])))
        print(f"{n_worked} calls worked")
        sys.exit(n_worked == 0)
    if count:
        n_passed = sum(try_apart(seed) for seed in range(first, first + count[0]))
        print(f"{n_passed} of {count[0]} seeds passed")
        sys.exit(n_passed != count[0])
    run_seed(first, lambda text: print(text, flush=True))
