#!/usr/bin/python3
"""Writes the seeds that are not plain text or links: make-seeds.py PATH/TO/stridescope"""

import gzip
import pickle
import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

SEEDS = Path(__file__).resolve().parent / "seeds"

SCRIPTS = {
    "views": """x = torch.arange(24.0).view(2, 3, 4)  # N C W
y = x.permute(2, 0, 1)[1:, None, ::2]
z = y.expand(3, 2, 1, 3).reshape(6, 3)
a, b = z.split(3)
c = torch.cat([a, b.T], 1).flip(0).unfold(1, 2, 2)
x.view(-1).numpy()[3] = 1
d = x.as_strided((2, 2), (1, 5), 1).to(torch.float16)
e = x.transpose(0, 1).view(6, 4)""",
    "picks": """x = torch.rand(3, 4)
i = torch.tensor([[0, 2], [1, 1], [3, 0]])
y = x.gather(1, i)
x[x > 0.5] = 0
z = x[i[0], 1:]
x.scatter_(1, i, y)
v, k = x.topk(2)
s = torch.stack([y, v]).cumsum(1).repeat(1, 1, 2)
t = F.pad(x, (1, 1)).index_select(0, i[0])
x[7]""",
    "products": """a = torch.rand(3, 1)
b = torch.rand(3)
loss = ((a - b) ** 2).mean()
w = torch.einsum("ij,k->ik", a, b).softmax(0)
n = (w - 1).log().sum(1, keepdim=True)
q = torch.rand(1, 2, 3)
o = F.scaled_dot_product_attention(q, q, q) @ w
o @ torch.rand(2, 5)""",
    "training": """model = nn.Sequential(
    nn.Conv2d(1, 2, 2), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(2, 2))
optimizer = torch.optim.SGD(model[3].parameters(), 0.1, momentum=0.9)
loss = F.cross_entropy(model(torch.rand(2, 1, 3, 3)), torch.tensor([0, 1]))
loss.backward()
optimizer.step()
loss.backward()""",
    "compounds": """s = torch.eye(2, 3).to_sparse()
d = (s + s).to_sparse_csr() @ torch.ones(3, 1)
q = torch.quantize_per_tensor(d, 0.1, 3, torch.quint4x2)
p = torch.quantize_per_channel(d, torch.ones(2), torch.tensor([0, 1]), 0, torch.qint8)
p.dequantize()""",
    "gpu": """x = torch.ones(200, 300, device="cuda")
for _ in range(3):
    x.T.contiguous().sum().item()
x + torch.ones(300)""",
}
HEAD = "import torch\nimport torch.nn.functional as F\nfrom torch import nn\n"


def path_of(name):
    path = SEEDS / name
    path.parent.mkdir(exist_ok=True)
    return path


def write_recordings(program):
    with tempfile.TemporaryDirectory() as folder:
        for name, body in SCRIPTS.items():
            Path(folder, "seed.py").write_text(HEAD + body + "\n")
            verb = ["profile", "--device", "sim"] if name == "gpu" else ["run"]
            output = path_of(f"recording/{name}.stscope")
            subprocess.run([program, *verb, "-o", output, "seed.py"], cwd=folder)
    for source in SEEDS / "trace/step.json", SEEDS / "snapshot/history.pickle":
        output = path_of(f"recording/{source.stem}.stscope")
        subprocess.run([program, "profile", source, "-o", output], check=True)


def write_arrays():
    np.save(path_of("npy/swapped.npy"), np.arange(6, dtype=">c8").reshape(1, 2, 3))
    with path_of("npy/version-3.npy").open("wb") as file:
        np.lib.format.write_array(file, np.array(True), (3, 0))
    np.savez(path_of("zip/stored.npz"), a=np.eye(2, dtype="u2"), words=np.array(["x"]))
    with zipfile.ZipFile(path_of("zip/commented.npz"), "w") as archive:
        archive.comment = b"a comment"
        archive.write(SEEDS / "npy/swapped.npy", "folder/é.npy")


def write_pickles():
    shared = [1.5, -3, 1 << 70, None, True, b"\xff", "é", {1, 2}, frozenset([()]), bytearray(2)]
    value = {"a": shared, (1, 2, 3): shared, "class": Path("x"), "array": np.ones(1)}
    shared.append(value)
    for protocol in 2, 5:
        path_of(f"pickle/protocol-{protocol}.pickle").write_bytes(pickle.dumps(value, protocol))

    base, large = 0x7F0000000000, 20 << 20
    frames = [dict(filename="train.py", line=3, name="step")]
    history = [
        ("segment_alloc", base, large),
        ("alloc", base, 3 << 20),
        ("alloc", base + (3 << 20), 2 << 20),
        ("free_requested", base, 3 << 20),
        ("free_completed", base, 3 << 20),
        ("oom", 0, 1 << 30),
    ]
    events = [
        dict(action=action, addr=address, size=size, stream=0, frames=frames, time_us=time)
        for time, (action, address, size) in enumerate(history, 1)
    ]
    blocks = [
        dict(address=base + (at << 20), size=n << 20, requested_size=n << 20, state=state)
        for at, n, state in [(0, 3, "inactive"), (3, 2, "active_allocated"), (5, 15, "inactive")]
    ]
    segment = dict(device=0, address=base, total_size=large, stream=0, segment_type="large")
    snapshot = dict(
        segments=[dict(segment, blocks=blocks, segment_pool_id=(0, 0), is_expandable=False)],
        device_traces=[events],
        external_annotations=[
            dict(name="forward", stage=stage, time_us=time)
            for stage, time in [("START", 2), ("END", 5)]
        ],
    )
    path_of("snapshot/history.pickle").write_bytes(pickle.dumps(snapshot, 4))


def write_attachments():
    """A recorded run as it comes from real PyTorch, before its profiler's events are joined."""
    trace = (SEEDS / "trace/step.json").read_bytes()
    path_of("file/step.json.gz").write_bytes(gzip.compress(trace, mtime=0))
    records = [
        (b"TRCH", struct.pack("<i", 4) + b"2.10"),
        (b"RANG", struct.pack("<iiqq", 1, 0, 0, 4096)),
        (b"XTRC", trace.replace(b"ProfilerStep#1", b"stridescope#1")),
        (b"XMEM", (SEEDS / "snapshot/history.pickle").read_bytes()),
    ]
    attached = b"".join(tag + struct.pack("<i", len(fields)) + fields for tag, fields in records)
    run = (SEEDS / "recording/gpu.stscope").read_bytes()
    ending = run.rindex(b"DONE")
    path_of("attachments/gpu.stscope").write_bytes(run[:ending] + attached + run[ending:])


write_arrays()
write_pickles()
path_of("table/utf-16.csv").write_text("a\tb\r\n1\t2.5\r\n3\tNA\r\n", encoding="utf-16")
write_recordings(Path(sys.argv[1]).resolve())
write_attachments()
