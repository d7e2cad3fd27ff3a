"""Runs in Stridescope: exports models into the current folder, each with what it computes here.

NAME.json lists, for inputs of other sizes than the example's, the inputs and the outputs.
"""

import json
import sys
import warnings
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import nn

BATCHES = (2, 5)
EXAMPLE_BATCH = 3


class Block(nn.Module):
    """A transformer block as people write one, with sizes read from the input."""

    def __init__(self, width=16, heads=4):
        super().__init__()
        self.heads = heads
        self.tokens, self.places = nn.Embedding(20, width), nn.Embedding(12, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 32), nn.GELU(), nn.Linear(32, width), nn.Dropout()
        )
        self.register_buffer("mask", torch.ones(12, 12).tril())

    def forward(self, ids):
        x = self.tokens(ids) + self.places(torch.arange(ids.size(1)))
        batch, length, width = x.shape
        assert length <= 12
        q, k, v = (
            part.view(batch, length, self.heads, width // self.heads).transpose(1, 2)
            for part in self.qkv(self.norms[0](x)).split(width, dim=2)
        )
        scores = q @ k.transpose(-2, -1) / k.size(-1) ** 0.5
        scores = scores.masked_fill(self.mask[:length, :length] == 0, float("-inf"))
        mixed = (scores.softmax(-1) @ v).transpose(1, 2).contiguous().view(batch, length, width)
        x = x + self.out(mixed)
        return x + self.mlp(self.norms[1](x))


def make_cnn():
    model = nn.Sequential(
        *(nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.MaxPool2d(2)),
        *(nn.Conv2d(4, 8, 3, stride=2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 5)),
    )
    model(torch.randn(4, 3, 8, 8))  # so that the running statistics are not 0 and 1
    return model


MODELS = {
    "mlp": (
        lambda: nn.Sequential(nn.Linear(6, 8), nn.ReLU(), nn.Dropout(), nn.Linear(8, 3)),
        lambda n: torch.randn(n, 6),
        {0: "batch"},
    ),
    "cnn": (make_cnn, lambda n: torch.randn(n, 3, 6 + n, 10), {0: "batch", 2: "height"}),
    "block": (Block, lambda n: torch.randint(20, (n, n + 3)), {0: "batch", 1: "length"}),
    "encoder": (
        lambda: nn.Sequential(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)),
        lambda n: torch.randn(n, n + 1, 8),
        {0: "batch", 1: "length"},
    ),
}


def flatten(nest):
    return [nest] if isinstance(nest, torch.Tensor) else [t for part in nest for t in flatten(part)]


def describe(tensor):
    dtype = str(tensor.dtype).removeprefix("torch.")
    return {"dtype": dtype, "shape": list(tensor.shape), "values": tensor.flatten().tolist()}


def export(name, model, draw, axes, opset, title):
    example = draw(EXAMPLE_BATCH)
    torch.onnx.export(
        model,
        tuple(example.values()),
        f"{name}.onnx",
        opset_version=opset,
        input_names=list(example),
        dynamic_axes=dict.fromkeys(example, axes),
    )
    runs = []
    for inputs in map(draw, BATCHES):
        given = {key: describe(tensor) for key, tensor in inputs.items()}
        outputs = flatten(model.eval()(*inputs.values()))
        runs.append({"inputs": given, "outputs": [describe(tensor) for tensor in outputs]})
    Path(f"{name}.json").write_text(json.dumps({"title": title, "runs": runs}))


class Expression(nn.Module):
    """Its fixed tensors and layers are made at the first call, which comes before the export."""

    def __init__(self, source):
        super().__init__()
        self.code, self.fixed, self.layers = (
            compile(f"[{source}]", source, "eval"),
            {},
            nn.ModuleDict(),
        )
        self(*draw_operands(EXAMPLE_BATCH).values())

    def w(self, *shape):
        if shape not in self.fixed:
            self.fixed[shape] = torch.randn(shape)
        return self.fixed[shape]

    def layer(self, kind, *args, **kwargs):
        key = f"{kind.__name__}{args}"
        if key not in self.layers:
            self.layers[key] = kind(*args, **kwargs)
        return self.layers[key]

    def forward(self, x, y, p, image, ids):
        tools = {"torch": torch, "F": F, "nn": nn, "put": put, "w": self.w, "layer": self.layer}
        return eval(self.code, tools | {"x": x, "y": y, "p": p, "image": image, "ids": ids})


def put(tensor, index, value):
    tensor = tensor.clone()
    tensor[index] = value
    return tensor


def draw_operands(n):
    return {
        "x": torch.randn(n, 4, 6),
        "y": torch.randn(n, 4, 6),
        "p": torch.rand(n, 4, 6) + 0.5,
        "image": torch.randn(n, 3, 6, 8),
        "ids": torch.randint(4, (n, 4)),
    }


def export_forms(opsets):
    lines = Path(__file__).with_name("forms.txt").read_text().splitlines()
    for number, line in enumerate(lines, 1):
        if line.startswith("#"):
            continue
        first, source = (int(line[:2]), line[4:]) if line[:2].isdigit() else (0, line)
        for opset in {max(opset, first) for opset in opsets}:
            title = f"forms.txt:{number} in opset {opset}"
            model = Expression(source)
            export(f"form-{number:02}-{opset}", model, draw_operands, {0: "batch"}, opset, title)


def main(opsets):
    torch.manual_seed(0)
    warnings.simplefilter("error")
    for name, (make, draw, axes) in MODELS.items():
        for opset in opsets:
            title = f"{name} in opset {opset}"
            export(f"{name}-{opset}", make(), lambda n, f=draw: {"x": f(n)}, axes, opset, title)
    export_forms(opsets)


if __name__ == "__main__":
    main([int(opset) for opset in sys.argv[1:]])
