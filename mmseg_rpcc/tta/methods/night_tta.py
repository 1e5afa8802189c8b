"""Night-TTA's objective (Liu et al., arXiv 2307.04470)."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from ...errors import UsageError
from ...models import ThreeBranchSegmentor
from ...models.logits import Logits, divergence, entropy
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
        ensemble = logits.final.log_softmax(dim=1)
        teacher = ensemble.detach()
        terms, distances = [], []
        for branch_logits in logits.branches.values():
            branch = branch_logits.log_softmax(dim=1)
            kl = divergence(teacher, branch).mean()
            terms.append(self.branch_entropy_weight * entropy(branch).mean() + self.kl_weight * kl)
            distances.append(kl.detach() + divergence(branch.detach(), teacher).mean())
        distance = torch.stack(distances).clamp(min=_LEAST_DISTANCE)
        weights = distance / distance.min() if self.dynamic_weights else 1
        branch_loss = (weights * torch.stack(terms)).sum()
        return branch_loss + self.ensemble_entropy_weight * entropy(ensemble).mean()
