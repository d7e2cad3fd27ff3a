"""Adam for sparse gradients: cells without an entry keep their value and their averages."""

from __future__ import annotations

from torch import Tensor, _ops
from torch._text import _
from torch.optim.optimizer import Optimizer, check_settings, pick

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class SparseAdam(Optimizer):
    def __init__(
        self,
        params: Any,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        maximize: bool = False,
    ) -> None:
        if not all(0 <= beta < 1 for beta in betas):
            raise ValueError(_("betas must be at least 0 and less than 1, not %s") % (betas,))
        settings = dict(lr=lr, betas=betas, eps=eps, maximize=maximize)
        check_settings(settings | {"differentiable": False})
        super().__init__(params, settings)

    def _update(self, parameter: Tensor, group: dict[str, Any]) -> None:
        state = self._start_step(parameter, "exp_avg", "exp_avg_sq")
        beta1, beta2 = group["betas"]
        _ops.sparse_adam_step(
            parameter,
            parameter.grad,
            state["exp_avg"],
            state["exp_avg_sq"],
            step=state["step"],
            beta1=beta1,
            beta2=beta2,
            **pick(group, "lr eps maximize"),
        )
