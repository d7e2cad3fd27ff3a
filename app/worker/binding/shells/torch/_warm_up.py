"""Imported by the warm parent while it is idle, so that no live run compiles these shells."""

import torch

for _package in (torch.nn, torch.nn.utils, torch.optim, torch.utils.data, torch.amp):
    for _name in _package.__all__:
        getattr(_package, _name)
__import__("torch.autograd")
__import__("torch.cuda")
__import__("torch.nn.modules._state")
__import__("torch.optim.lr_scheduler")
