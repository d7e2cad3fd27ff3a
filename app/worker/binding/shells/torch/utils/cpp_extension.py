"""Extensions link to real PyTorch's C++ library, so each way to build one says where to go."""

from __future__ import annotations

from torch._text import _

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

CUDA_HOME = None


def _refusal(name: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        message = _(
            "torch.utils.cpp_extension.%s builds against real PyTorch’s C++ library; run this "
            "script there, where “stridescope record” profiles the extension’s kernels; a kernel "
            "in plain CUDA C runs here through torch.cuda._compile_kernel"
        )
        raise NotImplementedError(message % name)

    return refuse


load = _refusal("load")
load_inline = _refusal("load_inline")
CppExtension = _refusal("CppExtension")
CUDAExtension = _refusal("CUDAExtension")
BuildExtension = _refusal("BuildExtension")
include_paths = _refusal("include_paths")
library_paths = _refusal("library_paths")
