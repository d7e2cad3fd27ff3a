"""The GPUs: which there are, and which is the current one."""

import torch
from torch import _cuda
from torch.cuda._utils import _compile_kernel as _compile_kernel
from torch.cuda.memory import *  # noqa: F403
from torch.cuda.random import *  # noqa: F403
from torch.cuda.streams import *  # noqa: F403

OutOfMemoryError = torch.OutOfMemoryError
is_available = _cuda.is_available
is_initialized = _cuda.is_initialized


def device_count() -> int:
    return _cuda.count() if is_available() else 0


def init() -> None:
    _cuda.get_index(None)


def current_device() -> int:
    return _cuda.get_index(None)


def _is_no_device(device: object) -> bool:
    return isinstance(device, int) and device < 0


def set_device(device: object) -> None:
    if not _is_no_device(device):
        _cuda.set_device(device)


class device:
    """Makes a GPU the current one inside a `with`; a negative number changes nothing."""

    def __init__(self, device: object) -> None:
        self.idx = -1 if _is_no_device(device) else _cuda.get_index(device)
        self._outer: list[int] = []

    def __enter__(self) -> None:
        self._outer.append(current_device() if self.idx >= 0 else -1)
        set_device(self.idx)

    def __exit__(self, *exception: object) -> None:
        set_device(self._outer.pop())


class device_of(device):
    def __init__(self, obj: torch.Tensor) -> None:
        super().__init__(obj.get_device())


class _CudaDeviceProperties:
    name: str
    major: int
    minor: int

    def __init__(self, device: object) -> None:
        vars(self).update(_cuda.describe(device))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"_CudaDeviceProperties({fields})"


def get_device_properties(device: object = None) -> _CudaDeviceProperties:
    return _CudaDeviceProperties(device)


def get_device_name(device: object = None) -> str:
    return get_device_properties(device).name


def get_device_capability(device: object = None) -> tuple[int, int]:
    properties = get_device_properties(device)
    return properties.major, properties.minor


def is_bf16_supported(including_emulation: bool = True) -> bool:
    return is_available() and (including_emulation or get_device_capability() >= (8, 0))


def is_tf32_supported() -> bool:
    return is_available() and get_device_capability() >= (8, 0)


def can_device_access_peer(device: object, peer_device: object) -> bool:
    return _cuda.can_reach_peer(device, peer_device)


def synchronize(device: object = None) -> None:
    _cuda.wait(device, "synchronize")
