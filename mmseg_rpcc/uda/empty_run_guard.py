"""Stops a run that would go on to its end and adapt nothing."""

from __future__ import annotations

from typing import Callable

import torch
from mmengine.dist import all_reduce
from torch import Tensor, nn

from ..errors import UsageError
from .pseudo_labelers import Progress

_NEXT_TO_NOTHING = 1e-3


class EmptyRunGuard(nn.Module):
    """Raises once ``patience`` iterations in a row, or all of a shorter run, keep no pixels."""

    empty_steps: Tensor

    def __init__(self, patience: int | None) -> None:
        super().__init__()
        if patience is not None and patience < 1:
            raise UsageError(f'patience is at least 1, or None; got {patience}')
        self.patience = patience
        self.register_buffer('empty_steps', torch.zeros((), dtype=torch.long))

    def forward(
        self, weight: Tensor, valid: Tensor, progress: Progress, advice: Callable[[], str]
    ) -> Tensor:
        """Return the share of real pixels that are kept, over all ranks, which stop together."""
        counts = torch.stack([(weight > 0).sum(), valid.sum()])
        all_reduce(counts)
        share = counts[0] / counts[1].clamp(min=1)
        earlier = self.empty_steps if progress.step else 0
        self.empty_steps.copy_((earlier + 1) * (share < _NEXT_TO_NOTHING))
        if self.patience is not None and self.empty_steps >= min(self.patience, progress.total):
            raise UsageError(
                f'Stopped, because nothing is being adapted: for {int(self.empty_steps)} '
                f'iterations the pseudo-labeller kept under {_NEXT_TO_NOTHING:.1%} of the target '
                f'pixels. {advice()}'
            )
        return share
