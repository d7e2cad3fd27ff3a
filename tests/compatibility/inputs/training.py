import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(1, 2, 2), nn.BatchNorm2d(2), nn.Flatten(), nn.Linear(8, 2))
optimizer = torch.optim.SGD(model[3].parameters(), 0.1, momentum=0.9)
loss = F.cross_entropy(model(torch.rand(2, 1, 3, 3)), torch.tensor([0, 1]))
loss.backward()
optimizer.step()
