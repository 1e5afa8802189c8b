"""Tent (Wang et al., ICLR 2021)."""

from torch import Tensor

from ...models.logits import Logits, entropy
from .base import Method


class Tent(Method):
    """Minimises the mean entropy of the model's prediction."""

    def loss(self, logits: Logits) -> Tensor:
        return entropy(logits.final.log_softmax(dim=1)).mean()
