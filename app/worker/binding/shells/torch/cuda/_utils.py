"""A kernel in CUDA C that the script itself gives."""

from __future__ import annotations

import _stridescope_kernels as kernels
from torch._text import _
from torch.cuda.streams import Stream, StreamContext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class _CudaKernel:
    def __init__(self, handle: object) -> None:
        self._handle = handle

    def __call__(
        self,
        grid: tuple[int, int, int] = (1, 1, 1),
        block: tuple[int, int, int] = (1, 1, 1),
        args: list[object] | tuple[object, ...] | None = None,
        shared_mem: int = 0,
        stream: Stream | None = None,
    ) -> None:
        if not isinstance(args, list | tuple | None):
            message = _("args is a list of the kernel’s arguments, not %s; write args=[…]")
            raise TypeError(message % type(args).__name__)
        if not isinstance(shared_mem, int):
            message = _("shared_mem is a number of bytes, not %s")
            raise TypeError(message % type(shared_mem).__name__)
        if not isinstance(stream, Stream | None):
            raise TypeError(_("stream is a torch.cuda.Stream, not %s") % type(stream).__name__)
        with StreamContext(stream):
            kernels.launch(self._handle, grid, block, tuple(args or ()), shared_mem)

    def set_shared_memory_config(self, shared_mem_bytes: int) -> None:
        kernels.allow_shared(self._handle, shared_mem_bytes)


def _list_words(name: str, given: Iterable[object] | None) -> list[str]:
    if isinstance(given, str):
        raise TypeError(_("%s is a list of strings; write [%r]") % (name, given))
    return [str(word) for word in given or ()]


def _compile_kernel(
    kernel_source: str,
    kernel_name: str,
    compute_capability: str | None = None,
    cuda_include_dirs: list[str] | None = None,
    nvcc_options: list[str] | None = None,
) -> _CudaKernel:
    capability = None if compute_capability is None else str(compute_capability)
    folders = _list_words("cuda_include_dirs", cuda_include_dirs)
    options = _list_words("nvcc_options", nvcc_options)
    return _CudaKernel(kernels.compile(kernel_source, kernel_name, capability, folders, options))
