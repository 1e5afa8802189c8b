"""Losses that need only sums over pixels, and so can share one pass through the logits."""

from __future__ import annotations

from typing import Mapping, Sequence

from torch import Tensor, nn

from ..bands import band_sums


class SummedLoss(nn.Module):
    def sums(self, log_p: Tensor, maps: Mapping[str, Tensor]) -> Tensor:
        """Take some rows of the BCHW log-probabilities, and the same rows of BHW maps."""
        raise NotImplementedError

    def from_sums(self, sums: Tensor, pixels: int) -> Tensor:
        """Return the loss, given the sums over all of the batch's ``pixels``."""
        raise NotImplementedError


def summed_losses(
    losses: Sequence[SummedLoss], logits: Tensor, align_corners: bool = False, **maps: Tensor | None
) -> list[Tensor]:
    """Return each loss of BCHW logits, resized to the size of the BHW maps."""
    given = {name: each for name, each in maps.items() if each is not None}
    shape = next(iter(given.values())).shape

    def sums(rows: slice, band: Tensor) -> list[Tensor]:
        log_p, parts = band.log_softmax(dim=1), {name: given[name][:, rows] for name in given}
        return [loss.sums(log_p, parts) for loss in losses]

    totals = band_sums(sums, [logits], shape[1:], align_corners)
    return [loss.from_sums(total, shape.numel()) for loss, total in zip(losses, totals)]
