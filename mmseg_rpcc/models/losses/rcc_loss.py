"""Reliable-region class confusion calibration (Yan, Feng and Wei, 2026, equations 7-11)."""

from __future__ import annotations

from typing import Any, Mapping

import torch
from mmseg.registry import MODELS
from torch import Tensor

from .summed import SummedLoss, summed_losses


@MODELS.register_module()
class RCCLoss(SummedLoss):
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
        return summed_losses([self], logits, weight=weight, valid=valid)[0]

    def sums(self, log_p: Tensor, maps: Mapping[str, Tensor]) -> Tensor:
        """Return each image's confusion matrix, with the sum of each class as a last column."""
        responses = log_p.exp()
        region = maps.get('weight' if self.reliable_only else 'valid')
        if region is not None:
            responses = responses * region.unsqueeze(1).to(responses)
        responses = responses.flatten(2)
        return torch.cat([_Gram.apply(responses), responses.sum(dim=2, keepdim=True)], dim=2)

    def from_sums(self, sums: Tensor, pixels: int) -> Tensor:
        confusion, totals = sums[..., :-1], sums[..., -1:] + self.eps
        if self.normalize:
            confusion = confusion / totals / totals.mT
        confused = 2 * confusion.triu(1).sum(dim=(1, 2))
        return self.loss_weight * (confused / (confusion.sum(dim=(1, 2)) + self.eps)).mean()


class _Gram(torch.autograd.Function):
    """``x @ x.T``, whose gradient takes one product where autograd would take two."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor) -> Tensor:
        ctx.save_for_backward(rows)
        return rows @ rows.mT

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return (gradient + gradient.mT) @ ctx.saved_tensors[0]
