"""What all ranks of a group do together. Each call is one op, and is done when it returns."""

from __future__ import annotations

from enum import Enum

import _stridescope_ranks as _ranks
import torch
from torch import Tensor, _ops
from torch._text import _
from torch.distributed._groups import ProcessGroup, find_place, resolve_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import timedelta
    from typing import Any


class ReduceOp(Enum):
    SUM, AVG, PRODUCT, MIN, MAX, BAND, BOR, BXOR = range(8)

    def __str__(self) -> str:
        return f"RedOpType.{self.name}"


reduce_op = ReduceOp


class Work:
    """The handle of a call that is done already. It is its own future."""

    def __init__(self, result: list[Tensor]) -> None:
        self._result = result

    def wait(self, timeout: timedelta | None = None) -> bool:
        return True

    def is_completed(self) -> bool:
        return True

    def is_success(self) -> bool:
        return True

    def result(self) -> list[Tensor]:
        self.wait()
        return self._result

    def get_future(self) -> _Future:
        return _Future(self.result())


class _Future:
    def __init__(self, value: Any) -> None:
        self._value = value

    def wait(self) -> Any:
        return self._value

    value = wait

    def done(self) -> bool:
        return True

    def then(self, callback: Callable[[_Future], Any]) -> _Future:
        return _Future(callback(self))


def one(tensor: object, name: str) -> list[Any]:
    if not isinstance(tensor, Tensor):
        raise TypeError(
            _("%(name)s must be a tensor, not %(found)s")
            % {"name": name, "found": type(tensor).__name__}
        )
    return [tensor]


def _one_for_each(tensors: object, name: str, group: ProcessGroup, like: Tensor) -> list[Any]:
    if not isinstance(tensors, list) or not all(isinstance(each, Tensor) for each in tensors):
        raise TypeError(_("%s must be a list of tensors") % name)
    if len(tensors) != group.size() or any(each.shape != like.shape for each in tensors):
        raise RuntimeError(
            _("%(name)s must hold %(count)d tensors of shape %(shape)s, one for each rank")
            % {"name": name, "count": group.size(), "shape": tuple(like.shape)}
        )
    return tensors


def _find_model(own: Tensor, tensors: object) -> Any:
    """As in PyTorch, a number may stand against tensors of one element."""
    return tensors[0] if own.numel() == 1 and isinstance(tensors, list) and tensors else own


def _only_on_root(tensors: Any, name: str, group: ProcessGroup, root: int, like: Tensor) -> Any:
    if (group.rank() == root) != bool(tensors):
        raise ValueError(_("%s must be given on the root rank, and on no other") % name)
    return _one_for_each(tensors, name, group, like) if tensors else []


def _name(op: object) -> str:
    if not isinstance(op, ReduceOp):
        raise TypeError(_("op must be a ReduceOp, not %s") % type(op).__name__)
    return op.name.lower()


def _run(op: Any, group: ProcessGroup, async_op: bool, *args: Any) -> Work | None:
    if group._backend == "nccl" and args and args[0] and args[0][0].is_cpu:
        import warnings

        message = _("real PyTorch refuses CPU tensors on the nccl back end; here they go by MPI")
        warnings.warn(message, stacklevel=3)
    with torch.no_grad():
        op(*args, group=group._number)
    return Work(args[0] if args else []) if async_op else None


def all_reduce(
    tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False
) -> Work | None:
    tensors = one(tensor, "tensor")
    found = resolve_for("all_reduce", group)
    if found and tensor.is_sparse:
        from torch.distributed._objects import add_up_sparse

        if op is not ReduceOp.SUM:
            raise ValueError(_("sparse tensors can be reduced only with ReduceOp.SUM"))
        add_up_sparse(tensor, found)
        return Work(tensors) if async_op else None
    return _run(_ops.dist_all_reduce, found, async_op, tensors, _name(op)) if found else None


def all_reduce_coalesced(
    tensors: list[Tensor], op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False
) -> Any:
    found = resolve_for("all_reduce_coalesced", group)
    work = found and _run(_ops.dist_all_reduce, found, async_op, tensors, _name(op))
    return work and work.get_future()


def reduce(
    tensor: Tensor,
    dst: int | None = None,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    tensors = one(tensor, "tensor")
    found = resolve_for("reduce", group)
    return (
        _run(
            _ops.dist_reduce, found, async_op, tensors, find_place(found, dst, group_dst), _name(op)
        )
        if found
        else None
    )


def broadcast(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Work | None:
    tensors = one(tensor, "tensor")
    found = resolve_for("broadcast", group)
    return (
        _run(_ops.dist_broadcast, found, async_op, tensors, find_place(found, src, group_src))
        if found
        else None
    )


def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: Any = None, async_op: bool = False
) -> Work | None:
    inputs = one(tensor, "tensor")
    if (found := resolve_for("all_gather", group)) is None:
        return None
    like = _find_model(tensor, tensor_list)
    outputs = _one_for_each(tensor_list, "tensor_list", found, like)
    return _run(_ops.dist_all_gather, found, async_op, outputs, inputs)


def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Any = None, async_op: bool = False
) -> Work | None:
    lists = one(output_tensor, "output_tensor"), one(input_tensor, "input_tensor")
    found = resolve_for("all_gather_into_tensor", group)
    return _run(_ops.dist_all_gather, found, async_op, *lists) if found else None


def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    inputs = one(tensor, "tensor")
    if (found := resolve_for("gather", group)) is None:
        return None
    root = find_place(found, dst, group_dst, 0)
    outputs = _only_on_root(gather_list, "gather_list", found, root, tensor)
    return _run(_ops.dist_gather, found, async_op, outputs, inputs, root)


def scatter(
    tensor: Tensor,
    scatter_list: list[Tensor] | None = None,
    src: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Work | None:
    outputs = one(tensor, "tensor")
    if (found := resolve_for("scatter", group)) is None:
        return None
    root = find_place(found, src, group_src, 0)
    inputs = _only_on_root(scatter_list, "scatter_list", found, root, tensor)
    return _run(_ops.dist_scatter, found, async_op, outputs, inputs, root)


def reduce_scatter(
    output: Tensor,
    input_list: list[Tensor],
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    outputs = one(output, "output")
    if (found := resolve_for("reduce_scatter", group)) is None:
        return None
    like = _find_model(output, input_list)
    inputs = _one_for_each(input_list, "input_list", found, like)
    return _run(_ops.dist_reduce_scatter, found, async_op, outputs, inputs, _name(op))


def reduce_scatter_tensor(
    output: Tensor,
    input: Tensor,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    lists = one(output, "output"), one(input, "input")
    found = resolve_for("reduce_scatter_tensor", group)
    return _run(_ops.dist_reduce_scatter, found, async_op, *lists, _name(op)) if found else None


def all_to_all(
    output_tensor_list: list[Tensor],
    input_tensor_list: list[Tensor],
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    if (found := resolve_for("all_to_all", group)) is None:
        return None
    like = one(input_tensor_list[0] if input_tensor_list else None, "input_tensor_list[0]")[0]
    outputs = _one_for_each(output_tensor_list, "output_tensor_list", found, like)
    inputs = _one_for_each(input_tensor_list, "input_tensor_list", found, like)
    return _run(_ops.dist_all_to_all, found, async_op, outputs, inputs)


def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: list[int] | None = None,
    input_split_sizes: list[int] | None = None,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    lists = one(output, "output"), one(input, "input")
    if (found := resolve_for("all_to_all_single", group)) is None:
        return None
    taken = _find_splits(output, output_split_sizes, found)
    given = _find_splits(input, input_split_sizes, found)
    is_uneven = len(set(taken)) > 1 or len(set(given)) > 1 or output.numel() != input.numel()
    # One rank's splits may be equal although another's are not.
    if (output_split_sizes or input_split_sizes) and _holds_on_any(is_uneven, found, input):
        from torch.distributed._messages import exchange

        with torch.no_grad():
            exchange(output.split(taken), input.split(given), found)
        return Work(lists[0]) if async_op else None
    return _run(_ops.dist_all_to_all, found, async_op, *lists)


def _find_splits(tensor: Tensor, sizes: list[int] | None, group: ProcessGroup) -> list[int]:
    if not sizes:
        if len(tensor) % group.size() != 0:
            raise RuntimeError(
                _("%d rows do not make %d equal shards") % (len(tensor), group.size())
            )
        return [len(tensor) // group.size()] * group.size()
    if len(sizes) != group.size() or sum(sizes) != len(tensor):
        raise RuntimeError(
            _("the split sizes %(sizes)s must be one for each rank, and add up to %(rows)d rows")
            % {"sizes": list(sizes), "rows": len(tensor)}
        )
    return list(sizes)


def _holds_on_any(is_so: bool, group: ProcessGroup, beside: Tensor) -> bool:
    def vote() -> bool:
        mark = torch.tensor(is_so, device=beside.device)
        _ops.dist_all_reduce([mark], "max", group._number)
        return bool(mark)

    return is_so if torch._is_shapes_only() else bool(torch._quietly(vote))


def barrier(group: Any = None, async_op: bool = False, device_ids: object = None) -> Work | None:
    found = resolve_for("barrier", group)
    if found is not None and found._backend != "gloo" and torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return _run(_ops.dist_barrier, found, async_op) if found else None


def monitored_barrier(
    group: Any = None, timeout: timedelta | float | None = None, wait_all_ranks: bool = False
) -> None:
    """Every barrier here names the rank that does not come."""
    found = resolve_for("monitored_barrier", group)
    if found is None or timeout is None:
        barrier(group)
        return
    with limited(found, timeout):
        barrier(found)


class limited:
    """Gives a group another timeout inside a `with`."""

    def __init__(self, group: ProcessGroup, timeout: Any) -> None:
        self._number = group._number
        self._seconds = timeout.total_seconds() if hasattr(timeout, "total_seconds") else timeout

    def __enter__(self) -> None:
        self._seconds = _ranks.set_timeout(self._number, self._seconds)

    def __exit__(self, *exception: object) -> None:
        self.__enter__()
