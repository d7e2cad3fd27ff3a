"""DataParallel: a copy of the model on each GPU, each with a shard of the batch."""

from __future__ import annotations

import torch
from torch import Tensor, _cuda
from torch._text import _
from torch.cuda import comm
from torch.nn.modules.module import Module
from torch.nn.parallel.scatter_gather import gather, scatter_kwargs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


def _copy_members(network: Module, devices: Sequence[Any], detach: bool) -> list[dict[Module, Any]]:
    """Return, for each GPU, the attributes that each module has there."""
    copies = {
        id(tensor): comm.broadcast(tensor.detach() if detach else tensor, devices)
        for tensor in (*network.parameters(), *network.buffers())
    }

    def describe(module: Module, place: int) -> dict[str, Any]:
        members: dict[str, Any] = dict(vars(module))
        members.update(_modules=dict(module._modules), _is_replica=True)
        for kind in ("_parameters", "_buffers"):
            members[kind] = {
                name: None if tensor is None else copies[id(tensor)][place]
                for name, tensor in members[kind].items()
            }
        return members

    return [
        {module: describe(module, place) for module in network.modules()}
        for place in range(len(devices))
    ]


def replicate(network: Module, devices: Sequence[Any], detach: bool = False) -> list[Module]:
    replicas = []
    for members_by_module in _copy_members(network, devices, detach):
        twins = {module: object.__new__(type(module)) for module in members_by_module}
        for module, members in members_by_module.items():
            children = {name: twins.get(child) for name, child in members["_modules"].items()}
            vars(twins[module]).update(members, _modules=children)
        replicas.append(twins[network])
    return replicas


def _call(module: Module, place: int, device: Any, args: Any, kwargs: Any) -> Any:
    try:
        with torch.cuda.device(device):
            return module(*args, **kwargs)
    except Exception as error:
        error.add_note(_("in replica %d, on cuda:%d") % (place, _cuda.get_index(device)))
        raise


def parallel_apply(
    modules: Sequence[Module], inputs: Sequence[Any], kwargs_tup: Any = None, devices: Any = None
) -> list[Any]:
    """The replicas are called in turn; real GPUs still work side by side."""
    outputs = []
    for place, (module, given) in enumerate(zip(modules, inputs, strict=True)):
        args = given if isinstance(given, (list, tuple)) else (given,)
        device = devices[place] if devices else None
        if device is None:
            device = next((arg.get_device() for arg in args if isinstance(arg, Tensor)), None)
        outputs.append(_call(module, place, device, args, kwargs_tup[place] if kwargs_tup else {}))
    return outputs


def _apply_in_turn(network: Module, inputs: Any, kwargs: Any, devices: Sequence[int]) -> list[Any]:
    """The model itself plays each replica, so that the steps of all keep its layers' names."""
    own = {module: vars(module) for module in network.modules()}
    replicas = _copy_members(network, devices, False)
    outputs = []
    try:
        for place, members_by_module in enumerate(replicas):
            for module, members in members_by_module.items():
                object.__setattr__(module, "__dict__", members)
            outputs.append(_call(network, place, devices[place], inputs[place], kwargs[place]))
    finally:
        for module, members in own.items():
            object.__setattr__(module, "__dict__", members)
    return outputs


def _list_tensors(module: Module) -> list[Tensor]:
    return [*module.parameters(), *module.buffers()]


class DataParallel(Module):
    def __init__(
        self, module: Module, device_ids: Any = None, output_device: Any = None, dim: int = 0
    ) -> None:
        super().__init__()
        self.module, self.dim = module, dim
        self.device_ids: list[int] = []
        # A model that was put on a stand-in for a GPU has shown that it means to use those.
        if not torch.cuda.is_available() and not any(t.is_cuda for t in _list_tensors(module)):
            return
        chosen = range(_cuda.count()) if device_ids is None else device_ids
        self.device_ids = [_cuda.get_index(device) for device in chosen]
        if not self.device_ids:
            raise ValueError(_("device_ids must name at least one GPU"))
        self.output_device = self.device_ids[0] if output_device is None else output_device
        self.src_device_obj = torch.device("cuda", self.device_ids[0])
        if len(self.device_ids) == 1:
            module.to(self.src_device_obj)

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if not self.device_ids:
            return self.module(*inputs, **kwargs)
        for tensor in _list_tensors(self.module):
            if tensor.device != self.src_device_obj:
                raise RuntimeError(
                    _(
                        "DataParallel needs the model on %(home)s, its first device, but some of "
                        "it is on %(found)s; call .to('%(home)s')"
                    )
                    % {"home": self.src_device_obj, "found": tensor.device}
                )
        shards, keywords = self.scatter(inputs, kwargs, self.device_ids)
        if len(self.device_ids) == 1:
            return self.module(*shards[0], **keywords[0])
        devices = self.device_ids[: len(shards) if inputs or kwargs else 1]
        own = type(self)
        if (
            own.replicate is DataParallel.replicate
            and own.parallel_apply is DataParallel.parallel_apply
        ):
            outputs = _apply_in_turn(self.module, shards, keywords, devices)
        else:
            outputs = self.parallel_apply(self.replicate(self.module, devices), shards, keywords)
        return self.gather(outputs, self.output_device)

    def replicate(self, module: Module, device_ids: Sequence[Any]) -> list[Module]:
        return replicate(module, device_ids, not torch.is_grad_enabled())

    def scatter(self, inputs: Any, kwargs: Any, device_ids: Sequence[Any]) -> Any:
        return scatter_kwargs(inputs, kwargs, device_ids, self.dim)

    def parallel_apply(self, replicas: Sequence[Module], inputs: Any, kwargs: Any) -> list[Any]:
        return parallel_apply(replicas, inputs[: len(replicas)], kwargs, self.device_ids)

    def gather(self, outputs: Any, output_device: Any) -> Any:
        return gather(outputs, output_device, self.dim)


def data_parallel(
    module: Module,
    inputs: Any,
    device_ids: Any = None,
    output_device: Any = None,
    dim: int = 0,
    module_kwargs: dict[str, Any] | None = None,
) -> Any:
    args = inputs if isinstance(inputs, tuple) else () if inputs is None else (inputs,)
    parallel = DataParallel(module, device_ids, output_device, dim)
    return parallel.forward(*args, **(module_kwargs or {}))
