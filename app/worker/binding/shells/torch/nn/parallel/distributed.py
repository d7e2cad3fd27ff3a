"""A copy of the model on each rank, whose gradients are averaged after each backward pass."""

from __future__ import annotations

import weakref
from contextlib import contextmanager

import torch
from torch import Tensor, _cuda, _ops
from torch._text import _
from torch.distributed._groups import get_rank, resolve
from torch.nn.modules.module import Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

_MIB = 1 << 20
_DEFAULT_BUCKET_MIB = 25


def _fill_buckets(tensors: Iterable[Tensor], capacity: float) -> list[list[Tensor]]:
    """Group tensors of one dtype and device, so that each group travels as one."""
    buckets: list[list[Tensor]] = []
    filling: dict[Any, tuple[list[Tensor], int]] = {}
    for tensor in tensors:
        kind = tensor.dtype, tensor.device
        bucket, n_bytes = filling.get(kind, ([], 0))
        if not bucket or n_bytes >= capacity:
            bucket, n_bytes = [], 0
            buckets.append(bucket)
        bucket.append(tensor)
        filling[kind] = bucket, n_bytes + tensor.nbytes
    return buckets


def _move(value: Any, device: Any) -> Any:
    if isinstance(value, Tensor):
        return value if value.device == device else value.to(device)
    if isinstance(value, (tuple, list)):
        items = [_move(item, device) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    if type(value) is dict:
        return {key: _move(item, device) for key, item in value.items()}
    return value


class DistributedDataParallel(Module):
    _join: Any = None  # while inside join()

    def __init__(
        self,
        module: Module,
        device_ids: Any = None,
        output_device: Any = None,
        dim: int = 0,
        broadcast_buffers: bool = True,
        init_sync: bool = True,
        process_group: Any = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        check_reduction: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
    ) -> None:
        super().__init__()
        self.process_group: Any = resolve(process_group)
        self.module, self.dim, self.output_device = module, dim, output_device
        self.broadcast_buffers, self.static_graph = broadcast_buffers, static_graph
        self.find_unused_parameters = find_unused_parameters
        self.bucket_bytes_cap = int((bucket_cap_mb or _DEFAULT_BUCKET_MIB) * _MIB)
        self.require_backward_grad_sync = self.require_forward_param_sync = True
        self._ignored = set(getattr(module, "_ddp_params_and_buffers_to_ignore", ()))
        self._trained = {
            name: parameter
            for name, parameter in module.named_parameters()
            if parameter.requires_grad and name not in self._ignored
        }
        if self.process_group is None:
            raise ValueError(_("this rank is not in that group"))
        if not self._trained:
            raise RuntimeError(_("this model has no parameter that requires a gradient"))
        self.device = next(iter(self._trained.values())).device
        self._check_devices(device_ids)
        self.device_ids = [_cuda.get_index(device_ids[0])] if device_ids else None
        if init_sync:
            self._check_shapes()
            self._broadcast_state(0)
        self._watch_gradients()

    def _check_devices(self, device_ids: Any) -> None:
        if device_ids is not None and len(device_ids) > 1:
            raise ValueError(_("device_ids can name one GPU at most, since each rank has its own"))
        devices = {parameter.device for parameter in self._trained.values()}
        if len({device.type for device in devices}) > 1:
            raise ValueError(_("the parameters must all be on the CPU, or all on GPUs"))
        is_on_one_gpu = len(devices) == 1 and self.device.type == "cuda"
        if (device_ids or self.output_device) and not is_on_one_gpu:
            raise ValueError(
                _("device_ids and output_device are for a model on one GPU, but this one is on %s")
                % ", ".join(sorted(map(str, devices)))
            )

    def _check_shapes(self) -> None:
        own = [tuple(parameter.shape) for parameter in self._trained.values()]
        # As numbers rather than objects, which NCCL alone could not carry.
        marks = [len(own), hash(tuple(own))]
        if torch._is_shapes_only() or self.process_group.size() == 1:
            return

        def compare() -> bool:
            most = torch.tensor([marks, [~mark for mark in marks]], device=self.device)
            _ops.dist_all_reduce([most], "max", self.process_group._number)
            return bool(torch.equal(most[0], ~most[1]))

        if not torch._quietly(compare):
            raise RuntimeError(
                _("the ranks have different models; rank %(rank)d has the shapes %(shapes)s")
                % {"rank": get_rank(), "shapes": own}
            )

    def _list_buffers(self) -> list[Tensor]:
        return [each for name, each in self.module.named_buffers() if name not in self._ignored]

    def _broadcast(self, tensors: list[Tensor], source: int) -> None:
        with torch.no_grad():
            for bucket in _fill_buckets(tensors, self.bucket_bytes_cap):
                _ops.dist_broadcast(bucket, source, self.process_group._number)

    def _broadcast_state(self, source: int) -> None:
        named = self.module.named_parameters()
        self._broadcast([each for name, each in named if name not in self._ignored], source)
        if self.broadcast_buffers:
            self._broadcast(self._list_buffers(), source)

    def _watch_gradients(self) -> None:
        self._reached: set[int] = set()
        self._missed: list[str] = []
        self._is_armed = False
        owner = weakref.ref(self)

        def note(parameter: Tensor) -> None:
            if (wrapper := owner()) is not None:
                wrapper._reached.add(id(parameter))
                if wrapper._is_armed:
                    torch._autograd.queue_callback(wrapper._average_gradients)

        for parameter in self._trained.values():
            parameter.register_post_accumulate_grad_hook(note)

    def _find_used(self) -> list[bool]:
        """Whether any rank has reached each parameter since the last average."""
        own = [id(parameter) in self._reached for parameter in self._trained.values()]
        if torch._is_shapes_only():
            return own

        def share() -> list[bool]:
            used = torch.tensor(own, device=self.device)
            _ops.dist_all_reduce([used], "max", self.process_group._number)
            return list(used.tolist())

        return list(torch._quietly(share))

    def _make_zero_gradient(self, parameter: Tensor) -> Any:
        zeros = torch.zeros_like(parameter)
        for layer in self.module.modules():
            if getattr(layer, "sparse", None) is True and layer.weight is parameter:
                return zeros.to_sparse(1)
        return zeros

    def _average(self, gradients: list[Tensor]) -> None:
        group = self.process_group
        divisor = self._join.get_divisor() if self._join else group.size()
        dense = [each for each in gradients if not each.is_sparse]
        for bucket in _fill_buckets(dense, self.bucket_bytes_cap):
            _ops.dist_all_reduce(bucket, "avg", group._number)
        for gradient in gradients:
            if gradient.is_sparse:
                torch.distributed.all_reduce(gradient, group=group)
                gradient.div_(divisor)
            elif divisor != group.size():
                gradient.mul_(group.size() / divisor)

    def _stand_in(self, broadcasts: bool, averages: bool) -> None:
        """Take part in the collectives of a pass that only other ranks run."""
        if broadcasts:
            self._broadcast(self._list_buffers(), self._join.get_source())
        if averages:
            self._reached.clear()
            with torch.no_grad():
                self._average([self._make_zero_gradient(each) for each in self._list_used()])

    def _list_used(self) -> list[Tensor]:
        if not self.find_unused_parameters and not self.static_graph:
            return list(self._trained.values())
        parameters = zip(self._trained.values(), self._find_used(), strict=True)
        return [parameter for parameter, is_used in parameters if is_used]

    def _average_gradients(self) -> None:
        self._is_armed = False
        used = self._list_used()
        if not self.find_unused_parameters and not self.static_graph:
            self._missed = [n for n, p in self._trained.items() if id(p) not in self._reached]
        never_reached = [self._trained[n] for n in self._missed if self._trained[n].grad is None]
        self._reached.clear()
        with torch.no_grad():
            for parameter in used:
                if parameter.grad is None:
                    parameter.grad = self._make_zero_gradient(parameter)
            self._average([each.grad for each in used])
        for parameter in never_reached:
            parameter.grad = None

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        will_average = torch.is_grad_enabled() and self.require_backward_grad_sync
        if self._missed and torch.is_grad_enabled():
            raise RuntimeError(
                _(
                    "the last backward pass did not reach %s; if that is meant, pass "
                    "find_unused_parameters=True to DistributedDataParallel"
                )
                % ", ".join(self._missed)
            )
        will_broadcast = self.broadcast_buffers and self.require_forward_param_sync
        if self._join:
            self._join.call_roll(True, will_broadcast, will_average)
        if will_broadcast:
            self._broadcast(self._list_buffers(), self._join.get_source() if self._join else 0)
        if self.device_ids:
            inputs, kwargs = _move((inputs, kwargs), torch.device("cuda", self.device_ids[0]))
        output = self.module(*inputs, **kwargs)
        self.require_forward_param_sync = will_average
        self._is_armed |= will_average
        return output

    @contextmanager
    def no_sync(self) -> Iterator[None]:
        """Let gradients add up on each rank, until the first forward and backward pass outside."""
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before

    def join(
        self,
        divide_by_initial_world_size: bool = True,
        enable: bool = True,
        throw_on_early_termination: bool = False,
    ) -> Any:
        from torch.distributed.algorithms.join import Join

        return Join([self], enable, throw_on_early_termination, divide_by_initial_world_size)

    def register_comm_hook(self, state: object, hook: object) -> None:
        raise NotImplementedError(
            _("communication hooks are missing here; run this script with “stridescope record”")
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.process_group = resolve(None)
        self._watch_gradients()
