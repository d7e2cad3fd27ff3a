"""What the cases share. They run unchanged in PyTorch, which gives the expected answers."""

import json
import os

import torch
import torch.distributed as dist

RANK = int(os.environ.get("RANK", 0))
ON_GPU = os.environ.get("CASE_DEVICE") == "cuda"
DEVICE = f"cuda:{RANK}" if ON_GPU else "cpu"


def start():
    if ON_GPU:
        torch.cuda.set_device(RANK)
    dist.init_process_group(
        os.environ.get("CASE_BACKEND", "gloo"),
        init_method=os.environ.get("CASE_INIT_METHOD", "env://"),
        rank=RANK,
        world_size=int(os.environ["WORLD_SIZE"]),
    )
    return dist.get_world_size()


def plain(value):
    if isinstance(value, torch.Tensor):
        real = torch.view_as_real(value) if value.is_complex() else value
        return [str(value.dtype), real.tolist()]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, (list, tuple)) else value


def show(name, *values):
    print(json.dumps([f"{name} on rank {RANK}", plain(values)]), flush=True)


def show_failure(name, call):
    try:
        call()
    except Exception as error:
        kinds = (ValueError, TypeError, RuntimeError)
        return show(name, next(kind.__name__ for kind in kinds if isinstance(error, kind)))
    show(name, "no error")
