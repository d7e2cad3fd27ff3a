"""Gives each rank its own share of a data set."""

from __future__ import annotations

import torch
from torch._text import _
from torch.utils.data._draws import draw_permutation
from torch.utils.data.sampler import Sampler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class DistributedSampler(Sampler):
    """All ranks draw one order, and take turns from it. It starts again to even their shares."""

    def __init__(
        self,
        dataset: Any,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        count = torch.distributed.get_world_size() if num_replicas is None else num_replicas
        place = torch.distributed.get_rank() if rank is None else rank
        if not 0 <= place < count:
            raise ValueError(_("a group of %d has no rank %d") % (count, place))
        self.dataset, self.num_replicas, self.rank = dataset, count, place
        self.shuffle, self.seed, self.drop_last, self.epoch = shuffle, seed, drop_last, 0
        self.num_samples: int = (len(dataset) + (0 if drop_last else count - 1)) // count
        self.total_size = self.num_samples * count

    def __iter__(self) -> Iterator[int]:
        order = list(range(len(self.dataset)))
        if self.shuffle:
            generator = torch.Generator().manual_seed(self.seed + self.epoch)
            order = draw_permutation(len(order), generator)
        turns = range(self.rank, self.total_size, self.num_replicas)
        return (order[turn % len(order)] for turn in turns)

    def __len__(self) -> int:
        return self.num_samples

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch
