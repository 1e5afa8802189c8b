"""RPCC's pseudo-label loss (Yan, Feng and Wei, 2026, equation 6)."""

import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..numerics import at_least_float32


@MODELS.register_module()
class DEPLLoss(nn.Module):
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
        cross_entropy = F.cross_entropy(
            at_least_float32(logits), label.long(), reduction='none', ignore_index=self.ignore_index
        )
        return self.loss_weight * (weight * cross_entropy).mean()
