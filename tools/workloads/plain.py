"""The losses as the papers write them, as parts that a config can name."""

from __future__ import annotations

from typing import Any

from mmseg_rpcc.models.logits import Logits
from mmseg_rpcc.tta.methods import NightTTA

import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

from tests import equations, night_equations


@MODELS.register_module()
class PlainDEPLLoss(nn.Module):
    def __init__(self, **options: Any) -> None:
        super().__init__()

    def forward(self, logits: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        return (weight * F.cross_entropy(logits, label, reduction='none', ignore_index=255)).mean()


@MODELS.register_module()
class PlainRCCLoss(nn.Module):
    def __init__(self, loss_weight: float) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, logits: Tensor, weight: Tensor) -> Tensor:
        return self.loss_weight * equations.rcc_loss(logits, weight)


class PlainNightTTA(NightTTA):
    def loss(self, logits: Logits) -> Tensor:
        return night_equations.night_tta(list(logits.branches.values()))


LOSSES = dict(DEPLLoss='PlainDEPLLoss', RCCLoss='PlainRCCLoss')
