import torch
import torch.distributed as dist

dist.init_process_group("gloo")
grad = torch.arange(1.0, 7.0) * 10 ** dist.get_rank()
dist.all_reduce(grad)
