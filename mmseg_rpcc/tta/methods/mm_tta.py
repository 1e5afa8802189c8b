"""MM-TTA (Shin et al., CVPR 2022)."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from ...errors import require_share
from ...models.logits import Logits, divergence
from ..network import Network
from .base import CrossModalMethod, cross_entropy_where

_EPS = 1e-6


class MMTTA(CrossModalMethod):
    """Labels each pixel mostly by the modality whose fast and slow models agree best.

    The fast model is the one that trains, on batch statistics. The slow one starts as the source
    model, and follows the fast one's scales, shifts and statistics.

    Args:
        momentum: Of the slow model.
        threshold: Pixels whose best mixed probability is lower are dropped.
    """

    def __init__(self, momentum: float = 0.99, threshold: float = 0.3) -> None:
        require_share('momentum', momentum)
        require_share('threshold', threshold)
        self.momentum = momentum
        self.threshold = threshold

    def start(self, network: Network, source: Network, seed: int) -> None:
        super().start(network, source, seed)
        self.slow = network.twin()
        # It would run for nothing.
        if 'interaction' in self.slow.segmentor.branches:
            del self.slow.segmentor.branches['interaction']

    def __call__(self, images: Tensor) -> tuple[Logits, Tensor]:
        fast = self.network(images).branches
        averaged, loss = self.objective(fast, self.slow(images).branches)
        with torch.no_grad():
            return self.network.segmentor.combine({**fast, **averaged}), loss

    def objective(
        self, fast: dict[str, Tensor], slow: dict[str, Tensor]
    ) -> tuple[dict[str, Tensor], Tensor]:
        """Return each modality's averaged log-probabilities, and the loss, from their logits."""
        averaged, agreements = {}, []
        for name in self.MODALITIES:
            own, steady = fast[name].log_softmax(dim=1), slow[name].log_softmax(dim=1)
            averaged[name] = torch.logaddexp(own, steady) - math.log(2)
            both_ways = divergence(own.detach(), steady), divergence(steady, own.detach())
            agreements.append((1 / (torch.stack(both_ways).clamp(min=0) + _EPS)).mean(dim=0))
        with torch.no_grad():
            colour, thermal = (each.exp() for each in averaged.values())
            thermal_share = agreements[1] / (agreements[0] + agreements[1])
            score, label = colour.lerp(thermal, thermal_share[:, None]).max(dim=1)
        kept = score >= self.threshold
        losses = [cross_entropy_where(each, label, kept) for each in averaged.values()]
        return averaged, losses[0] + losses[1]

    def after_update(self, frames: int) -> None:
        self.slow.follow(self.network, self.momentum)
        self.slow.statistics.move_towards(self.network.statistics.latest, 1 - self.momentum)
