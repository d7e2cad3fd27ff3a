"""Batch norm over the batches of all ranks."""

from __future__ import annotations

import torch
from torch import Tensor
from torch._text import _
from torch.autograd.function import Function
from torch.distributed._collectives import all_reduce
from torch.distributed._groups import get_world_size, is_initialized
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.module import Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class SumOverRanks(Function):
    """Every rank's loss depends on the sum, so the gradients are summed too."""

    @staticmethod
    def forward(ctx: Any, own: Any, group: Any) -> Any:
        ctx.group, total = group, own.clone()
        all_reduce(total, group=group)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Any) -> Any:
        return SumOverRanks.apply(grad, ctx.group), None


class SyncBatchNorm(_BatchNorm):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype)
        self.process_group = process_group

    def _check_input_dim(self, input: Tensor) -> None:
        if input.ndim < 2 or input.shape[1] != self.num_features:
            raise ValueError(
                _("SyncBatchNorm needs %(count)d channels on dim 1, but got the shape %(shape)s")
                % {"count": self.num_features, "shape": tuple(input.shape)}
            )

    def _follow_statistics(self, mean: Any, variance: Any, count: Any) -> None:
        self.num_batches_tracked.add_(1)
        momentum = 1 / self.num_batches_tracked.item() if self.momentum is None else self.momentum
        unbiased = variance * count / (count - 1)
        for running, seen in ((self.running_mean, mean), (self.running_var, unbiased)):
            running.lerp_(seen.flatten().to(running.dtype), momentum)

    def forward(self, input: Tensor) -> Any:
        group = self.process_group
        if not self.training or not is_initialized() or get_world_size(group) == 1:
            return super().forward(input)
        self._check_input_dim(input)
        wide = input.to(torch.promote_types(input.dtype, torch.float32))
        dims, shape = [0, *range(2, input.ndim)], [-1] + [1] * (input.ndim - 2)
        own_count = wide.new_full((1,), input.numel() // self.num_features)
        totals = SumOverRanks.apply(torch.cat([wide.sum(dims), own_count]), group)
        count = totals[-1].detach()
        mean = (totals[:-1] / count).view(shape)
        centred = wide - mean
        variance = (SumOverRanks.apply(centred.square().sum(dims), group) / count).view(shape)
        if self.track_running_stats:
            with torch.no_grad():
                self._follow_statistics(mean, variance, count)
        output = centred * (variance + self.eps).rsqrt()
        if self.affine:
            output = output * self.weight.view(shape) + self.bias.view(shape)
        return output.to(input.dtype)

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: Any = None) -> Module:
        if isinstance(module, _BatchNorm):
            settings = module.eps, module.momentum, module.affine, module.track_running_stats
            converted = cls(module.num_features, *settings, process_group)
            vars(converted).update(vars(module), process_group=process_group)
            return converted
        for name, child in module.named_children():
            module.add_module(name, cls.convert_sync_batchnorm(child, process_group))
        return module
