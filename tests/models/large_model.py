"""One training step of a transformer with 7 billion parameters. Run it with --device meta."""

import sys

import torch
import torch.nn.functional as F
from torch import nn

WORDS, WIDTH, HIDDEN, HEADS, BATCH, CONTEXT = 32000, 4096, 11008, 32, 1, 2048
LAYERS = int(sys.argv[1]) if len(sys.argv) > 1 else 33


def rotate(x, cos, sin):
    first, second = x.chunk(2, dim=-1)
    return x * cos + torch.cat([-second, first], dim=-1) * sin


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm1, self.norm2 = nn.RMSNorm(WIDTH), nn.RMSNorm(WIDTH)
        self.q, self.k, self.v, self.o = (nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(4))
        self.gate, self.up = (nn.Linear(WIDTH, HIDDEN, bias=False) for _ in range(2))
        self.down = nn.Linear(HIDDEN, WIDTH, bias=False)

    def forward(self, x, cos, sin):
        h = self.norm1(x)
        q, k, v = (
            f(h).unflatten(-1, (HEADS, -1)).transpose(1, 2) for f in (self.q, self.k, self.v)
        )
        q, k = rotate(q, cos, sin), rotate(k, cos, sin)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.o(mixed.transpose(1, 2).flatten(2))
        h = self.norm2(x)
        return x + self.down(F.silu(self.gate(h)) * self.up(h))


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(WORDS, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.norm = nn.RMSNorm(WIDTH)
        self.head = nn.Linear(WIDTH, WORDS, bias=False)
        speeds = 10000 ** -torch.linspace(0, 1, WIDTH // HEADS // 2)
        self.register_buffer("angles", torch.outer(torch.arange(CONTEXT), speeds).repeat(1, 2))

    def forward(self, ids):
        x, cos, sin = self.embed(ids), self.angles.cos(), self.angles.sin()
        for block in self.blocks:
            x = block(x, cos, sin)
        return self.head(self.norm(x))


model = Transformer().to("cuda", torch.bfloat16)
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4)
ids = torch.randint(WORDS, (BATCH, CONTEXT + 1), device="cuda")
loss = F.cross_entropy(model(ids[:, :-1]).flatten(0, 1), ids[:, 1:].flatten())
loss.backward()
nn.utils.clip_grad_norm_(model.parameters(), 1.0)
optimizer.step()
print(f"{sum(p.numel() for p in model.parameters()) / 1e9:.2f} billion parameters")
print(f"{torch.cuda.max_memory_allocated() / 2**30:.1f} GiB at the peak (simulated)")
