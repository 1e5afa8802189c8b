"""Reliable-region class confusion calibration (Yan, Feng and Wei, 2026, equations 7-11)."""

from __future__ import annotations

from mmseg.registry import MODELS
from torch import Tensor, nn

from ..numerics import at_least_float32


@MODELS.register_module()
class RCCLoss(nn.Module):
    """The off-diagonal share of each image's class confusion matrix, averaged over the batch.

    An image with no reliable pixel scores 0.

    Args:
        reliable_only: Weight pixels by their pseudo-label weight. ``False`` takes the whole
            prediction, less any padding.
        normalize: Divide each class channel by its sum, so that large classes do not dominate.
        eps: Guards both divisions. The matrix sums to about 1e-3 at 600x600, so keep it small.
    """

    def __init__(
        self,
        loss_weight: float = 1.0,
        reliable_only: bool = True,
        normalize: bool = True,
        eps: float = 1e-8,
        loss_name: str = 'loss_rcc',
    ) -> None:
        super().__init__()
        self.loss_weight = loss_weight
        self.reliable_only = reliable_only
        self.normalize = normalize
        self.eps = eps
        self.loss_name = loss_name

    def forward(self, logits: Tensor, weight: Tensor, valid: Tensor | None = None) -> Tensor:
        """Take BCHW logits, BHW weights and a BHW mask that is false on padding."""
        responses = at_least_float32(logits).softmax(dim=1)
        region = weight if self.reliable_only else valid
        if region is not None:
            responses = responses * region.unsqueeze(1)
        if self.normalize:
            responses = responses / (responses.sum(dim=(2, 3), keepdim=True) + self.eps)
        # Both sums follow without forming the matrix, whose product autocast would halve.
        total = responses.sum(dim=1).square().sum(dim=(1, 2))
        diagonal = responses.square().sum(dim=(1, 2, 3))
        return self.loss_weight * ((total - diagonal) / (total + self.eps)).mean()
