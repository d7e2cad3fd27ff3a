"""Models that work on several GPUs, in one process or in several."""

from torch._lazy import offer

offer(
    __name__,
    {
        "_replicas": "DataParallel data_parallel parallel_apply replicate",
        "scatter_gather": "gather scatter scatter_kwargs",
        "distributed": "DistributedDataParallel",
    },
)
