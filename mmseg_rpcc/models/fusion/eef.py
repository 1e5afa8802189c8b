"""Entropy-based ensemble fusion (Liu et al., arXiv 2307.04470)."""

from __future__ import annotations

from typing import Sequence

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...errors import require_choice
from ..logits import entropy
from ..numerics import at_least_float32


@MODELS.register_module()
class EEF(nn.Module):
    """Mixes the BCHW logits of several branches, trusting the surer ones more.

    Args:
        temperature: T in the weights softmax(T (1 - entropy)). It multiplies.
        mode: ``pixel`` weighs each pixel by its own entropies, ``image`` by their means over the
            image, and ``mean`` weighs all branches alike.
    """

    def __init__(self, temperature: float = 2.0, mode: str = 'pixel') -> None:
        super().__init__()
        require_choice("EEF's mode", mode, ('pixel', 'image', 'mean'))
        self.temperature = temperature
        self.mode = mode

    def forward(self, logits: Sequence[Tensor]) -> Tensor:
        logits = [at_least_float32(each) for each in logits]
        weights = self.weights(logits)[:, :, None]
        total = weights[0] * logits[0]
        for weight, each in zip(weights[1:], logits[1:]):
            total = torch.addcmul(total, weight, each)
        return total

    def weights(self, logits: Sequence[Tensor]) -> Tensor:
        """Return each branch's share, broadcastable to branches x BHW."""
        if self.mode == 'mean' or len(logits) == 1:
            return logits[0].new_full((len(logits), 1, 1, 1), 1 / len(logits))
        entropies = torch.stack([entropy(each.log_softmax(dim=1)) for each in logits])
        if self.mode == 'image':
            entropies = entropies.mean((2, 3), keepdim=True)
        return (self.temperature * (1 - entropies)).softmax(dim=0)
