"""What the adapter asks of a method."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from ...errors import UsageError
from ...models.logits import Logits
from ...models.norms import scales_and_shifts
from ..network import Network


class Method:
    """Trains the norm layers' scales and shifts on a ``loss`` of the logits, which it scores."""

    def trained(self, segmentor: Any) -> list[nn.Parameter]:
        """Return the parameters to train, or refuse the segmentor."""
        parameters = scales_and_shifts(segmentor)
        if not parameters:
            raise UsageError(
                f'{type(self).__name__} would adapt nothing: no normalisation layer of the model '
                'has a scale or a shift'
            )
        return parameters

    def start(self, network: Network, source: Network, seed: int) -> None:
        """Begin afresh on ``network``, which learns. ``source`` never changes."""
        self.network = self.scored = network

    def __call__(self, images: Tensor) -> tuple[Logits, Tensor | None]:
        """Return the logits to score, and the loss. The network is on batch statistics."""
        logits = self.network(images)
        return logits, self.loss(logits)

    def loss(self, logits: Logits) -> Tensor | None:
        raise NotImplementedError

    def adapted(self) -> nn.Module:
        """Return the segmentor to save."""
        return self.scored.segmentor

    def finding(self) -> str:
        """Return what a user should know of the run so far, if anything."""
        return ''

    def after_update(self, frames: int) -> None:
        """Called after the optimiser's step on a batch of this many frames."""


class BatchStatistics(Method):
    """The control: BatchNorm uses each batch's statistics, and nothing is trained."""

    def trained(self, segmentor: Any) -> list[nn.Parameter]:
        return []

    def loss(self, logits: Logits) -> None:
        return None


class CrossModalMethod(Method):
    """Trains the colour and the thermal branch. An interaction branch only gets new statistics."""

    MODALITIES = ('colour', 'thermal')

    def trained(self, segmentor: Any) -> list[nn.Parameter]:
        branches = getattr(segmentor, 'branches', {})
        if not all(name in branches for name in self.MODALITIES):
            raise UsageError(
                f'{type(self).__name__} needs a ThreeBranchSegmentor with a colour and a thermal '
                'branch. BatchStatistics, Tent and CoTTA work on other models'
            )
        return super().trained(nn.ModuleList(branches[name] for name in self.MODALITIES))


def cross_entropy_where(log_probabilities: Tensor, label: Tensor, kept: Tensor) -> Tensor:
    """Return the mean over the kept pixels, or 0 if there are none."""
    losses = -log_probabilities.gather(1, label[:, None])[:, 0]
    return torch.where(kept, losses, 0).sum() / kept.sum().clamp(min=1)
