"""Data sets, the orders in which they are read, and batches."""

from torch._lazy import offer

offer(
    __name__,
    {
        "dataloader": "DataLoader default_collate default_convert get_worker_info",
        "dataset": """ChainDataset ConcatDataset Dataset IterableDataset StackDataset Subset
            TensorDataset random_split""",
        "distributed": "DistributedSampler",
        "sampler": """BatchSampler RandomSampler Sampler SequentialSampler SubsetRandomSampler
            WeightedRandomSampler""",
    },
)
