"""Stops a run that would go on to its end and adapt nothing."""

from __future__ import annotations

from typing import Callable

import torch
from mmengine.dist import all_reduce
from torch import Tensor, nn

from ..errors import UsageError
from .pseudo_labelers import Progress

# A threshold that is far too strict still lets a few stray pixels through.
_NEXT_TO_NOTHING = 0.01


class EmptyRunGuard(nn.Module):
    """Raises if a stretch of ``patience`` iterations, or a shorter run, keeps next to nothing."""

    pixels: Tensor

    def __init__(self, patience: int | None) -> None:
        super().__init__()
        if patience is not None and patience < 1:
            raise UsageError(f'patience is at least 1, or None; got {patience}')
        self.patience = patience
        # The weight of those kept, and the number seen, in the current stretch.
        self.register_buffer('pixels', torch.zeros(2, dtype=torch.long))

    def forward(
        self, weight: Tensor, valid: Tensor, progress: Progress, advice: Callable[[], str]
    ) -> Tensor:
        """Return the share of real pixels that are kept, over all ranks, which stop together."""
        # By weight, since DACS keeps every pixel however little it trusts them.
        counts = torch.stack([weight.sum().round().long(), valid.sum(), (weight > 0).sum()])
        all_reduce(counts)
        counts, kept = counts[:2], counts[2]
        if self.patience is not None:
            stretch = min(self.patience, progress.total)
            self.pixels.copy_(self.pixels + counts if progress.step % stretch else counts)
            if (progress.step + 1) % stretch == 0 and _share(self.pixels) < _NEXT_TO_NOTHING:
                raise UsageError(
                    f'Stopped, because nothing is being adapted: in the last {stretch} iterations '
                    f'the pseudo-labeller kept {_share(self.pixels):.2%} of the target pixels, by '
                    'weight. ' + advice()
                )
        return kept / counts[1].clamp(min=1)


def _share(counts: Tensor) -> Tensor:
    return counts[0] / counts[1].clamp(min=1)
