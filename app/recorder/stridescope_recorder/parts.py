"""Takes a sparse or quantized tensor apart into the dense tensors that a PART record lists."""

from __future__ import annotations

from typing import Any

from .wire import f64, i32, i32s, i64, text

COMPRESSED = {
    "sparse_csr": ("values", "crow_indices", "col_indices"),
    "sparse_csc": ("values", "ccol_indices", "row_indices"),
}
INTEGERS = {"qint8": "int8", "quint8": "uint8", "qint32": "int32", "quint4x2": "uint8"}
PER_TENSOR = -1


def name_of(constant: Any) -> str:
    return str(constant).removeprefix("torch.")


def encode(
    form: str, flags: int, axis: int = PER_TENSOR, scale: float = 0.0, zero_point: int = 0
) -> bytes:
    return text(form) + i32s(flags, axis) + f64(scale) + i64(zero_point)


def split_sparse(tensor: Any) -> tuple[bytes, list[Any]] | None:
    form = name_of(tensor.layout)
    if form == "sparse_coo":
        return encode(form, tensor.is_coalesced()), [tensor._values(), tensor._indices()]
    if form not in COMPRESSED or tensor.dim() != 2:
        return None
    parts = [getattr(tensor, name)() for name in COMPRESSED[form]]
    # PyTorch checks the lengths only on request, and the reader always.
    n_lines = tensor.size(int(form == "sparse_csc"))
    fits = parts[0].dim() == 1 and parts[0].shape == parts[2].shape
    return (encode(form, True), parts) if fits and parts[1].shape == (n_lines + 1,) else None


def split_quantized(torch: Any, tensor: Any) -> tuple[bytes, list[Any]] | None:
    form = name_of(tensor.dtype)
    if form not in INTEGERS:
        return None
    layout = tensor.storage_offset(), tensor.size(), tensor.stride()
    if form == "quint4x2":
        if layout[0] or not tensor.is_contiguous():
            return None
        layout = 0, ((tensor.numel() + 1) // 2,), (1,)
    stored = torch.empty(0, dtype=getattr(torch, INTEGERS[form]), device=tensor.device)
    stored.set_(tensor.untyped_storage(), *layout)
    if tensor.qscheme() in (torch.per_tensor_affine, torch.per_tensor_symmetric):
        return encode(form, 0, PER_TENSOR, tensor.q_scale(), tensor.q_zero_point()), [stored]
    channels = [tensor.q_per_channel_scales(), tensor.q_per_channel_zero_points()]
    axis = tensor.q_per_channel_axis()
    if not 0 <= axis < tensor.dim() or any(x.shape != (tensor.size(axis),) for x in channels):
        return None
    return encode(form, 0, axis), [stored, *channels]


def split(torch: Any, tensor: Any) -> tuple[bytes, list[Any]] | None:
    """Returns: the record's fields up to the list, and the parts; None for any other tensor."""
    try:
        with torch.no_grad(), torch._C._DisableTorchDispatch():
            found = split_quantized(torch, tensor) if tensor.is_quantized else split_sparse(tensor)
    except RuntimeError:
        return None
    return found and (found[0] + i32(len(found[1])), found[1])
