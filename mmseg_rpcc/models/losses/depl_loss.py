"""RPCC's pseudo-label loss (Yan, Feng and Wei, 2026, equation 6)."""

from typing import Mapping

import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor

from .summed import SummedLoss, summed_losses


@MODELS.register_module()
class DEPLLoss(SummedLoss):
    """Cross-entropy, weighted per pixel and then averaged over all pixels, kept or not."""

    def __init__(
        self, loss_weight: float = 1.0, ignore_index: int = 255, loss_name: str = 'loss_depl'
    ) -> None:
        super().__init__()
        self.loss_weight = loss_weight
        self.ignore_index = ignore_index
        self.loss_name = loss_name

    def forward(self, logits: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        """Take BCHW logits, and BHW class ids and weights; return a scalar."""
        return summed_losses([self], logits, label=label, weight=weight)[0]

    def sums(self, log_p: Tensor, maps: Mapping[str, Tensor]) -> Tensor:
        # The source's void has weight 0, whichever value its dataset gives it.
        label = maps['label'].long().masked_fill(maps['weight'] == 0, self.ignore_index)
        losses = F.nll_loss(log_p, label, reduction='none', ignore_index=self.ignore_index)
        return (maps['weight'] * losses).sum()

    def from_sums(self, sums: Tensor, pixels: int) -> Tensor:
        return self.loss_weight * sums / pixels
