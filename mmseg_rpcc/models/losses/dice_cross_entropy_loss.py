"""The supervised loss of FEANet (Deng et al., IROS 2021)."""

from __future__ import annotations

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..logits import per_class
from ..numerics import at_least_float32


@MODELS.register_module()
class DiceCrossEntropyLoss(nn.Module):
    """Dice of each class over the batch, plus cross-entropy with smoothed labels.

    mmseg's own losses do not serve: its Dice pools the classes, and it has no smoothing. A class
    that the batch lacks adds 0 to the mean over classes.
    """

    loss_name = 'loss_dice_ce'

    def __init__(
        self, dice_share: float = 0.5, smoothing: float = 0.1, loss_weight: float = 1.0
    ) -> None:
        super().__init__()
        self.dice_share = dice_share
        self.smoothing = smoothing
        self.loss_weight = loss_weight

    def forward(
        self, logits: Tensor, label: Tensor, weight: Tensor | None = None, ignore_index: int = 255
    ) -> Tensor:
        """Take BCHW logits, and a BHW label and weight."""
        log_p = per_class(at_least_float32(logits)).log_softmax(dim=1)
        labelled = label != ignore_index
        counted = labelled.to(log_p) if weight is None else labelled * weight.to(log_p)
        label = label * labelled
        true_log_p = log_p.gather(1, label[:, None])[:, 0]

        smoothed = torch.lerp(true_log_p, log_p.mean(dim=1), self.smoothing)
        cross_entropy = -(smoothed * counted).sum() / counted.sum().clamp(min=1)

        def by_class(values: Tensor) -> Tensor:
            return log_p.new_zeros(log_p.shape[1]).index_add(0, label.flatten(), values.flatten())

        true, overlap = by_class(counted), by_class(true_log_p.exp() * counted)
        predicted = (log_p.exp() * counted[:, None]).sum((0, 2, 3))
        dice = ((1 - 2 * overlap / (predicted + true).clamp(min=1e-7)) * (true > 0)).mean()
        return self.loss_weight * torch.lerp(cross_entropy, dice, self.dice_share)
