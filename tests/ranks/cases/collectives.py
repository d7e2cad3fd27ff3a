import torch
import torch.distributed as dist
from report import DEVICE, RANK, show, show_failure, start

show_failure("before the group", lambda: dist.all_reduce(torch.ones(1)))
show_failure("no rank yet", dist.get_rank)
SIZE = start()
show("place", dist.is_initialized(), dist.get_rank(), SIZE)
Op = dist.ReduceOp


def own(*shape, dtype=torch.float32):
    count = torch.Size(shape).numel()
    values = (torch.arange(count) * (RANK + 2) + RANK) % 7 - 2
    return values.reshape(shape).to(DEVICE, dtype)


def empty(*shape, dtype=torch.float32):
    return torch.zeros(shape, dtype=dtype, device=DEVICE)


FLOATS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]
INTEGERS = [torch.int64, torch.int32, torch.int8, torch.uint8]
for dtypes, ops in (
    (FLOATS + INTEGERS + [torch.bool], "SUM PRODUCT MIN MAX"),
    (FLOATS[:2], "AVG"),
    (INTEGERS, "BAND BOR BXOR"),
    ([torch.complex64], "SUM"),
):
    for dtype in dtypes:
        for op in ops.split():
            x = own(5, dtype=dtype)
            dist.all_reduce(x, getattr(Op, op))
            show(f"all_reduce {op} {dtype}", x.ne(0) if dtype == torch.bool else x)

for name, x in {"0-d": own(1)[0], "empty": own(0), "transposed": own(2, 3).t()}.items():
    dist.all_reduce(x)
    show(f"all_reduce {name}", x, x.stride())
base = own(3, 2)
dist.all_reduce(base[1])
show("all_reduce of a row", base)
large = own(100_003)
dist.all_reduce(large)
show("all_reduce large", large.sum(), large[-3:])
leaf = own(2).requires_grad_()
work = dist.all_reduce(leaf, async_op=True)
show("async", work.wait(), work.is_completed(), leaf, leaf.is_leaf, work.get_future().wait())

x = own(2, 2, dtype=torch.int8)
dist.broadcast(x, src=1)
show("broadcast", x)
x = own(3)
dist.reduce(x, dst=1, op=Op.MAX)
show("reduce", x if RANK == 1 else None)
shards = [empty(2, 2) for _ in range(SIZE)]
dist.all_gather(shards, own(2, 2))
show("all_gather", shards)
whole = empty(SIZE * 2, 3, dtype=torch.bfloat16)
dist.all_gather_into_tensor(whole, own(2, 3, dtype=torch.bfloat16))
show("all_gather_into_tensor", whole)
whole = own(SIZE * 2)
dist.all_gather_into_tensor(whole, whole[2 * RANK : 2 * RANK + 2])
show("all_gather in place", whole)
x = empty(2)
dist.reduce_scatter(x, list(own(SIZE, 2)))
show("reduce_scatter", x)
dist.reduce_scatter_tensor(x, own(SIZE * 2), Op.MIN)
show("reduce_scatter_tensor", x)
shards = [empty(3) for _ in range(SIZE)] if RANK == 1 else None
dist.gather(own(3), shards, dst=1)
show("gather", shards)
dist.scatter(x, list(own(SIZE, 2)) if RANK == 0 else None)
show("scatter", x)
whole = empty(SIZE * 2)
dist.all_to_all_single(whole, own(SIZE * 2))
show("all_to_all_single", whole)
# Rank 0 gives and takes equal splits, and no other does.
sizes = [1 + RANK * other for other in range(SIZE)]
whole = empty(sum(sizes), 2)
dist.all_to_all_single(whole, own(sum(sizes), 2), sizes, sizes)
show("uneven all_to_all_single", whole)
show_failure("wrong splits", lambda: dist.all_to_all_single(whole, whole, sizes, [9] * SIZE))
entries = torch.sparse_coo_tensor([[RANK, 3, 3][RANK > 0 :]], [1.0, 2.0, 4.0][RANK > 0 :], (4,))
dist.all_reduce(entries)
show("sparse all_reduce", entries.indices(), entries.values())
dist.barrier()

x = torch.zeros(3)
sent = dist.isend(own(3).cpu(), (RANK + 1) % SIZE)
show("ring", dist.recv(x, (RANK - 1) % SIZE), x, sent.wait())
if RANK == 0:
    dist.send(torch.arange(70_000.0), 1, tag=7)
    dist.send(torch.ones(2), 1, tag=3)
elif RANK == 1:
    small, large = torch.zeros(2), torch.zeros(70_000)
    later = dist.irecv(small, 0, tag=3)
    show("tags", dist.recv(large, tag=7), large[-1], later.wait(), small)

objects = [None] * SIZE
dist.all_gather_object(objects, {"rank": RANK, "text": "é" * RANK})
show("all_gather_object", objects)
objects = [RANK, torch.ones(RANK + 1)]
dist.broadcast_object_list(objects, src=1)
show("broadcast_object_list", objects)
objects = [None] * SIZE if RANK == 0 else None
dist.gather_object(RANK * 2, objects)
show("gather_object", objects)
objects = [None]
dist.scatter_object_list(objects, list("abcd"[:SIZE]) if RANK == 0 else None)
show("scatter_object_list", objects)

ends = dist.new_group([SIZE - 1, 0])
x = own(2)
if RANK in (0, SIZE - 1):
    dist.all_reduce(x, group=ends)
    x += RANK
    dist.broadcast(x, SIZE - 1, ends)
show("subgroup", dist.get_rank(ends), dist.get_world_size(ends), x)

show_failure("twice", start)
show_failure("no tensor", lambda: dist.all_reduce([1.0]))
show_failure("complex max", lambda: dist.all_reduce(own(2, dtype=torch.complex64), Op.MAX))
show_failure("no list", lambda: dist.all_gather(empty(SIZE), own(1)))
show_failure("short list", lambda: dist.all_gather([empty(2)], own(2)))
show_failure("wrong shapes", lambda: dist.all_gather([empty(3)] * SIZE, own(2)))
show_failure("wrong dtypes", lambda: dist.all_gather([empty(2).long()] * SIZE, own(2)))
show_failure("small output", lambda: dist.all_gather_into_tensor(empty(3), own(2)))
dist.barrier()
dist.destroy_process_group()
show("destroyed", dist.is_initialized())
