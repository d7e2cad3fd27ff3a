"""Training on ranks that have different numbers of batches."""

from torch.distributed.algorithms.join import Join as Join
