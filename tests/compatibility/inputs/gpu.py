import torch

x = torch.ones(200, 300, device="cuda")
for _ in range(3):
    x.T.contiguous().sum().item()
y = x @ x.T
