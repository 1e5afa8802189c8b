"""xMUDA (Jaritz et al., CVPR 2020), as a test-time objective."""

from __future__ import annotations

import torch
from torch import Tensor

from ...errors import UsageError
from ...models.logits import Logits, divergence
from .base import CrossModalMethod, cross_entropy_where


class XMUDA(CrossModalMethod):
    """Each modality mimics the other."""

    def __init__(self, kl_weight: float = 0.1) -> None:
        if not kl_weight > 0:
            raise UsageError('XMUDA would learn nothing: kl_weight must be positive')
        self.kl_weight = kl_weight

    def loss(self, logits: Logits) -> Tensor:
        colour, thermal = (logits.branches[name].log_softmax(dim=1) for name in self.MODALITIES)
        return self._loss_of(colour, thermal.detach()) + self._loss_of(thermal, colour.detach())

    def _loss_of(self, own: Tensor, other: Tensor) -> Tensor:
        return self.kl_weight * divergence(other, own).mean()


class XMUDAPL(XMUDA):
    """Each modality also learns its own confident labels.

    Args:
        threshold: A label is kept above this confidence, or above its class's median in the batch.
    """

    def __init__(self, kl_weight: float = 0.1, threshold: float = 0.9) -> None:
        self.kl_weight = kl_weight
        self.threshold = threshold

    def _loss_of(self, own: Tensor, other: Tensor) -> Tensor:
        confidence, label = own.detach().exp().max(dim=1)
        medians = torch.stack([confidence[label == each].median() for each in range(own.shape[1])])
        kept = confidence > medians.clamp(max=self.threshold)[label]
        return super()._loss_of(own, other) + cross_entropy_where(own, label, kept)
