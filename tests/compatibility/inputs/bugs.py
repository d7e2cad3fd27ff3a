import torch

score = torch.ones(8, 1)
mask = torch.ones(8)
kept = score * mask
flat = torch.ones(2, 3).t().view(6)
