"""Night-TTA's objective (Liu et al., arXiv 2307.04470)."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from ...errors import UsageError
from ...models import ThreeBranchSegmentor
from ...models.bands import band_sums
from ...models.logits import Logits
from .base import Method

# A smaller distance is rounding noise, and would make the weights explode.
_LEAST_DISTANCE = 1e-6


class NightTTA(Method):
    """Makes each branch and the ensemble surer, and draws the branches towards the ensemble.

    Args:
        branch_entropy_weight: On the sum of the branches' entropies.
        ensemble_entropy_weight: The paper's lambda 1.
        kl_weight: The paper's lambda 2, on the sum of KL(ensemble || branch).
        dynamic_weights: Weigh each branch's terms by its distance from the ensemble.
    """

    def __init__(
        self,
        branch_entropy_weight: float = 1.0,
        ensemble_entropy_weight: float = 1.0,
        kl_weight: float = 1.0,
        dynamic_weights: bool = True,
    ) -> None:
        self.branch_entropy_weight = branch_entropy_weight
        self.ensemble_entropy_weight = ensemble_entropy_weight
        self.kl_weight = kl_weight
        self.dynamic_weights = dynamic_weights

    def trained(self, segmentor: Any) -> list[nn.Parameter]:
        if not isinstance(segmentor, ThreeBranchSegmentor):
            raise UsageError(
                f'NightTTA needs a ThreeBranchSegmentor, not {type(segmentor).__name__}. '
                'BatchStatistics, Tent and CoTTA work on other models'
            )
        distils = self.kl_weight and len(segmentor.branches) > 1
        if not (self.branch_entropy_weight or self.ensemble_entropy_weight or distils):
            raise UsageError('NightTTA would learn nothing: every term of its loss is zero')
        return super().trained(segmentor)

    def loss(self, logits: Logits) -> Tensor:
        outputs, pixels = [logits.final, *logits.branches.values()], logits.final[:, 0].numel()
        sums = band_sums(_sums, outputs, logits.final.shape[2:])
        ensemble_entropy, entropies, kl, reverse_kl = (each / pixels for each in sums)
        distance = (kl + reverse_kl).detach().clamp(min=_LEAST_DISTANCE)
        weights = distance / distance.min() if self.dynamic_weights else 1
        terms = self.branch_entropy_weight * entropies + self.kl_weight * kl
        return (weights * terms).sum() + self.ensemble_entropy_weight * ensemble_entropy


def _sums(rows: slice, ensemble: Tensor, *branches: Tensor) -> list[Tensor]:
    """The ensemble's entropy; and of each branch, its entropy and the divergence both ways."""
    own, theirs = ensemble.log_softmax(dim=1), torch.stack(branches).log_softmax(dim=2)
    own_p, their_p = own.exp(), theirs.exp()
    gaps, pixels = own.detach() - theirs, (1, 2, 3, 4)
    return [
        -(own_p * own).sum(),
        -(their_p * theirs).sum(pixels),
        (own_p.detach() * gaps).sum(pixels),
        -(their_p.detach() * gaps.detach()).sum(pixels),
    ]
