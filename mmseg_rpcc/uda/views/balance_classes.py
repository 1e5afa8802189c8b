"""Keeps rare classes from vanishing out of the pseudo-labels."""

from __future__ import annotations

from typing import Any

import torch
from mmengine.dist import all_reduce
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...errors import require_share
from ..batch import Batch, require_labels

_MOMENTUM = 0.995
# Of an even share. It bounds the weight of a class that hardly occurs.
_LEAST_SHARE = 0.02


@MODELS.register_module()
class BalanceClasses(nn.Module):
    """Weighs each pixel by its class's share of the labels so far, to the power ``-power``.

    The factors average 1. A class that fades from the pseudo-labels thus gains weight.
    """

    counts: Tensor
    reads_target = False

    def __init__(self, power: float = 0.5) -> None:
        super().__init__()
        require_share("BalanceClasses' power", power)
        self.power = power

    def attach(self, segmentor: Any) -> None:
        self.register_buffer('counts', torch.ones(max(segmentor.num_classes, 2)))

    def restart(self) -> None:
        self.counts.fill_(1)

    def forward(self, batch: Batch, other: Batch) -> Batch:
        require_labels('BalanceClasses', batch)
        assert batch.label is not None
        classes = len(self.counts)
        label = batch.label.clamp(max=classes - 1)
        # Ignored pixels have weight 0, whichever class they are taken for.
        latest = label.new_zeros(classes).index_add_(
            0, label.flatten(), (batch.weight > 0).flatten().long()
        )
        all_reduce(latest)
        self.counts.mul_(_MOMENTUM).add_(latest)
        shares = self.counts / self.counts.sum()
        weights = (shares + _LEAST_SHARE / classes) ** -self.power
        return batch._replace(weight=batch.weight * (weights / (weights * shares).sum())[label])
