"""The base of every layer and model: a tree of named parameters, buffers and other modules."""

from __future__ import annotations

import torch
from _stridescope_models import enter_module, fail, is_recording, leave, note_module, set_role
from torch import Tensor
from torch._handle import RemovableHandle, add_hook
from torch._text import _
from torch.nn.modules._conversion import convert_buffer, convert_parameter, make_converter
from torch.nn.parameter import Buffer, Parameter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import Any, Self

    Hook = Callable[..., Any]

_MEMBERS = ("_parameters", "_buffers", "_modules")
_HOOK_DICTS = """_forward_pre_hooks _forward_pre_hooks_with_kwargs _forward_hooks
    _forward_hooks_with_kwargs _forward_hooks_always_called _backward_pre_hooks _backward_hooks
    _state_dict_pre_hooks _state_dict_hooks _load_state_dict_pre_hooks
    _load_state_dict_post_hooks""".split()

# The hooks of all modules, under the same names as a module's own.
shared_hooks: dict[str, dict[int, Any]] = {}


def _shared(name: str) -> dict[int, Any]:
    return shared_hooks.setdefault(name, {})


def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    return add_hook(_shared("_forward_pre_hooks"), hook)


def register_module_forward_hook(
    hook: Hook, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    marks = [_shared("_forward_hooks_with_kwargs")] * with_kwargs
    marks += [_shared("_forward_hooks_always_called")] * always_call
    return add_hook(_shared("_forward_hooks"), hook, False, *marks)


def register_module_full_backward_pre_hook(hook: Hook) -> RemovableHandle:
    return add_hook(_shared("_backward_pre_hooks"), hook)


def register_module_full_backward_hook(hook: Hook) -> RemovableHandle:
    return add_hook(_shared("_backward_hooks"), hook)


def join_path(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _indent(text: str) -> str:
    return text.replace("\n", "\n  ")


class Module:
    """Assign layers and parameters to attributes in `__init__`, and define `forward`."""

    training: bool
    _parameters: dict[str, Any]
    _buffers: dict[str, Any]
    _modules: dict[str, Any]
    _non_persistent_buffers_set: set[str]
    _version = 1
    call_super_init = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if (args or kwargs) and not self.call_super_init:
            raise TypeError(_("%s takes no arguments here") % f"{type(self).__name__}.__init__()")
        vars(self).update({name: {} for name in (*_MEMBERS, *_HOOK_DICTS)})
        vars(self).update(training=True, _non_persistent_buffers_set=set())
        note_module(self)
        if self.call_super_init:
            super().__init__(*args, **kwargs)

    # Calling

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(
            _("%s cannot be called, because it defines no forward()") % type(self).__name__
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        run = self.forward
        if (
            self._forward_hooks
            or self._forward_pre_hooks
            or self._backward_hooks
            or self._backward_pre_hooks
            or shared_hooks
        ):
            run = self._forward_with_hooks
        if not is_recording():
            return run(*args, **kwargs)
        enter_module(self, args, kwargs)
        try:
            output = run(*args, **kwargs)
        except BaseException:
            fail()
            raise
        leave(output)
        return output

    def _forward_with_hooks(self, /, *args: Any, **kwargs: Any) -> Any:
        from torch.nn.modules._hooks import call_with_hooks

        return call_with_hooks(self, args, kwargs)

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        marks = [self._forward_pre_hooks_with_kwargs] * with_kwargs
        return add_hook(self._forward_pre_hooks, hook, prepend, *marks)

    def register_forward_hook(
        self,
        hook: Hook,
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> RemovableHandle:
        marks = [self._forward_hooks_with_kwargs] * with_kwargs
        marks += [self._forward_hooks_always_called] * always_call
        return add_hook(self._forward_hooks, hook, prepend, *marks)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        return add_hook(self._backward_pre_hooks, hook, prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        return add_hook(self._backward_hooks, hook, prepend)

    register_backward_hook = register_full_backward_hook

    # Members

    def _check_name(self, name: str, members: str) -> None:
        if members not in vars(self):
            raise AttributeError(
                _("cannot assign %s yet; call super().__init__() first") % repr(name)
            )
        if not isinstance(name, str):
            raise TypeError(_("a member’s name must be a string, not %s") % type(name).__name__)
        if not name or "." in name:
            raise KeyError(
                _("a member’s name cannot be empty or hold a dot, as %s is") % repr(name)
            )
        if name not in vars(self)[members] and hasattr(self, name):
            raise KeyError(_("the module already has an attribute %s") % repr(name))

    def _check_member(self, name: str, value: object, kind: type) -> None:
        if value is not None and not isinstance(value, kind):
            raise TypeError(
                _("%(name)r must be a %(kind)s or None, not %(found)s")
                % {"name": name, "kind": kind.__name__, "found": type(value).__name__}
            )

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._check_name(name, "_parameters")
        self._check_member(name, param, Parameter)
        if param is not None and not param.is_leaf:
            raise ValueError(_("the parameter %s is computed; it must be a leaf") % repr(name))
        self._parameters[name] = param
        if param is not None:
            set_role(param, "parameter")

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        self._check_name(name, "_buffers")
        self._check_member(name, tensor, Tensor)
        self._buffers[name] = tensor
        if tensor is not None:
            set_role(tensor, "parameter")
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: Module | None) -> None:
        self._check_member(name, module, Module)
        self._check_name(name, "_modules")
        self._modules[name] = module

    register_module = add_module

    def __getattr__(self, name: str) -> Any:
        own = self.__dict__
        for members in _MEMBERS:
            if name in own.get(members, ()):
                return own[members][name]
        message = _("%(module)r object has no attribute %(name)r")
        if "_modules" not in own:
            message = _("%(module)r object has no attribute %(name)r; call super().__init__()")
        raise AttributeError(message % {"module": type(self).__name__, "name": name})

    def _make_way(self, name: str, members: str) -> None:
        """Take `name` out of wherever else it is, so that it can be one of `members`."""
        own = vars(self)
        own.pop(name, None)
        for other in _MEMBERS:
            if other != members and other in own:
                own[other].pop(name, None)

    def __setattr__(self, name: str, value: Any) -> None:
        own = self.__dict__
        if isinstance(value, Parameter):
            self._make_way(name, "_parameters")
            self.register_parameter(name, value)
        elif name in own.get("_parameters", ()):
            self.register_parameter(name, value)
        elif isinstance(value, Module):
            if "_modules" not in own:
                self._check_name(name, "_modules")
            self._make_way(name, "_modules")
            self._modules[name] = value
        elif name in own.get("_modules", ()):
            self.add_module(name, value)
        elif isinstance(value, Buffer):
            self._make_way(name, "_buffers")
            buffer: Any = value
            self.register_buffer(name, buffer, buffer.persistent)
        elif name in own.get("_buffers", ()):
            self.register_buffer(name, value, name not in self._non_persistent_buffers_set)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        for members in _MEMBERS:
            if name in vars(self)[members]:
                del vars(self)[members][name]
                self._non_persistent_buffers_set.discard(name)
                return
        super().__delattr__(name)

    def __dir__(self) -> list[str]:
        names = {*super().__dir__(), *self._parameters, *self._buffers, *self._modules}
        return sorted(name for name in names if not name[0].isdigit())

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        note_module(self)
        for buffer in self._buffers.values():
            if buffer is not None:
                set_role(buffer, "parameter")

    def _follow(self, target: str, kind: type) -> Any:
        found: Any = self
        for name in target.split("."):
            found = getattr(found, name)
        if not isinstance(found, kind):
            raise AttributeError(
                _("%(name)r is not a %(kind)s") % {"name": target, "kind": kind.__name__}
            )
        return found

    def get_submodule(self, target: str) -> Any:
        return self._follow(target, Module) if target else self

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        if not target or not isinstance(module, Module):
            raise ValueError(_("set_submodule() needs a path and a module"))
        path, _dot, name = target.rpartition(".")
        parent = self.get_submodule(path)
        if strict or hasattr(parent, name):
            parent.get_submodule(name)
        setattr(parent, name, module)

    def get_parameter(self, target: str) -> Any:
        return self._follow(target, Parameter)

    def get_buffer(self, target: str) -> Any:
        path, _dot, name = target.rpartition(".")
        buffers = self.get_submodule(path)._buffers
        if name not in buffers:
            raise AttributeError(
                _("%(name)r is not a %(kind)s") % {"name": target, "kind": "Buffer"}
            )
        return buffers[name]

    # Walking the tree

    def named_children(self) -> Iterator[tuple[str, Module]]:
        seen = {id(None)}
        for name, child in self._modules.items():
            if id(child) not in seen:
                seen.add(id(child))
                yield name, child

    def children(self) -> Iterator[Module]:
        return (child for _name, child in self.named_children())

    def named_modules(
        self, memo: set[Module] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        seen = set() if memo is None else memo
        waiting: list[tuple[str, Module]] = [(prefix, self)]
        while waiting:
            path, module = waiting.pop()
            if module is None or module in seen:
                continue
            if remove_duplicate:
                seen.add(module)
            yield path, module
            below = reversed(module._modules.items())
            waiting += [(join_path(path, name), child) for name, child in below]

    def modules(self) -> Iterator[Module]:
        return (module for _path, module in self.named_modules())

    def _named_tensors(
        self, members: str, prefix: str, recurse: bool, once: bool
    ) -> Iterator[tuple[str, Any]]:
        seen = {id(None)}
        owners = self.named_modules(None, prefix, once) if recurse else [(prefix, self)]
        for path, owner in owners:
            for name, tensor in vars(owner)[members].items():
                if id(tensor) not in seen:
                    if once:
                        seen.add(id(tensor))
                    yield join_path(path, name), tensor

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._named_tensors("_parameters", prefix, recurse, remove_duplicate)

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return (parameter for _name, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named_tensors("_buffers", prefix, recurse, remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _name, buffer in self.named_buffers(recurse=recurse))

    def apply(self, fn: Callable[[Module], object]) -> Self:
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        if not isinstance(mode, bool):
            raise ValueError(_("train() takes True or False, not %s") % type(mode).__name__)
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        from torch._gradients import clear_gradients

        clear_gradients(self.parameters(), set_to_none)

    # Devices and dtypes

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Convert every tensor. Parameters stay the same objects, so optimizers keep them."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        for parameter in self._parameters.values():
            if parameter is not None:
                convert_parameter(parameter, fn)
        for name, buffer in self._buffers.items():
            if buffer is not None:
                self._buffers[name] = convert_buffer(buffer, fn)
        note_module(self)  # `model = Net().to(device)` gives it a name only now.
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        return self._apply(make_converter(*args, **kwargs))

    def to_empty(self, *, device: Any, recurse: bool = True) -> Self:
        return self._apply(lambda tensor: torch.empty_like(tensor, device=device), recurse)

    def cuda(self, device: Any = None) -> Self:
        return self._apply(lambda tensor: tensor.cuda(device))

    def cpu(self) -> Self:
        return self._apply(lambda tensor: tensor.cpu())

    def type(self, dst_type: Any) -> Self:
        return self._apply(lambda tensor: tensor.type(dst_type))

    def _cast(self, dtype: torch.dtype) -> Self:
        return self._apply(lambda t: t.to(dtype) if t.is_floating_point() else t)

    def float(self) -> Self:
        return self._cast(torch.float32)

    def double(self) -> Self:
        return self._cast(torch.float64)

    def half(self) -> Self:
        return self._cast(torch.float16)

    def bfloat16(self) -> Self:
        return self._cast(torch.bfloat16)

    def share_memory(self) -> Self:
        """Loaders run in this process, so the tensors can stay where they are."""
        return self

    # State

    def register_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        return add_hook(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        return add_hook(self._state_dict_hooks, hook)

    def register_load_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        return add_hook(self._load_state_dict_pre_hooks, hook)

    def register_load_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        return add_hook(self._load_state_dict_post_hooks, hook)

    def state_dict(
        self, *, destination: Any = None, prefix: str = "", keep_vars: bool = False
    ) -> Any:
        from torch.nn.modules._state import save

        return save(self, destination, prefix, keep_vars)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> Any:
        from torch.nn.modules._state import load

        return load(self, state_dict, strict, assign)

    def _load_from_state_dict(self, *args: Any) -> None:
        from torch.nn.modules._state import load_own

        load_own(self, *args)

    # Printing

    def _get_name(self) -> str:
        return type(self).__name__

    def compile(self, *args: Any, **kwargs: Any) -> None:
        torch.compile(self.forward, *args, **kwargs)

    def extra_repr(self) -> str:
        return self._format.format(self=self)

    _format = ""

    def _describe_children(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        settings = self.extra_repr()
        children = self._describe_children()
        if not children and "\n" not in settings:
            return f"{self._get_name()}({settings})"
        lines = "\n".join([settings, *children] if settings else children)
        return f"{self._get_name()}(\n  {_indent(lines)}\n)"
