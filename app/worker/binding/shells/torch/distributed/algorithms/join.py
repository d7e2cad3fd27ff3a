"""A rank that has run out of batches answers the others' collectives, until they have too."""

from __future__ import annotations

import torch
from torch import _ops
from torch._text import _
from torch.nn.parallel.distributed import DistributedDataParallel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Join:
    def __init__(
        self,
        joinables: Sequence[object],
        enable: bool = True,
        throw_on_early_termination: bool = False,
        divide_by_initial_world_size: bool = True,
    ) -> None:
        if not joinables:
            raise ValueError(_("Join needs a model to wait for"))
        model = joinables[0]
        if len(joinables) > 1 or not isinstance(model, DistributedDataParallel):
            raise NotImplementedError(_("Join takes one DistributedDataParallel here, and no more"))
        self._model, self._group = model, model.process_group
        self._is_enabled = enable and self._group.size() > 1 and not torch._is_shapes_only()
        self._throws, self._counts_all = throw_on_early_termination, divide_by_initial_world_size
        self._active = list(range(self._group.size()))
        self._is_over = False

    def call_roll(self, is_active: bool, broadcasts: bool, averages: bool) -> tuple[bool, bool]:
        """Learn who is about to run a forward pass, and which collectives that will take."""
        size, own = self._group.size(), self._group.rank()
        marks = [is_active and place == own for place in range(size)] + [broadcasts, averages]

        def share() -> list[bool]:
            shared = torch.tensor(marks, device=self._model.device)
            _ops.dist_all_reduce([shared], "max", self._group._number)
            return list(shared.tolist())

        *present, broadcasts, averages = torch._quietly(share)
        self._is_over = not any(present)
        if not self._is_over:
            self._active = [place for place in range(size) if present[place]]
        if self._throws and len(self._active) < size:
            raise RuntimeError(_("a rank has run out of inputs before the others"))
        return broadcasts, averages

    def get_source(self) -> int:
        """A rank whose model is up to date."""
        return self._active[-1]

    def get_divisor(self) -> int:
        return self._group.size() if self._counts_all else len(self._active)

    def __enter__(self) -> None:
        self._model._join = self if self._is_enabled else None

    def __exit__(self, kind: type | None, *exception: object) -> None:
        try:
            while self._is_enabled and kind is None and self._answer_one_pass():
                pass
        finally:
            self._model._join = None

    def _answer_one_pass(self) -> bool:
        broadcasts, averages = self.call_roll(False, False, False)
        if self._is_over:
            self._model._broadcast_state(self.get_source())
        else:
            self._model._stand_in(broadcasts, averages)
        return not self._is_over
