"""Gives the source the light and the contrast that the target is measured to have."""

from __future__ import annotations

from typing import Any, Sequence

import torch
import torch.nn.functional as F
from mmengine.dist import all_reduce
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...errors import UsageError, require_share
from ..batch import Batch
from .pixel_view import PixelView

_MOMENTUM = 0.999
# Half a grey level, so that a flat part of the frame gets no extreme gain.
_LEAST_CONTRAST = 0.002


@MODELS.register_module()
class MeasuredRestyle(PixelView):
    """Maps each colour by a gain and an offset that vary smoothly over the crop.

    In each cell of a grid, the map takes this domain's mean and contrast to the other's. Both are
    averages over the run, so a scene's content cancels out, and alike domains are left alone.

    Args:
        grid: Its rows and columns.
        probability: That an image is changed.
    """

    totals: Tensor

    def __init__(self, grid: Sequence[int] = (6, 3), probability: float = 0.5) -> None:
        super().__init__()
        require_share("MeasuredRestyle's probability", probability)
        if len(grid) != 2 or min(grid) < 1:
            raise UsageError(f"MeasuredRestyle's grid is its rows and columns; got {grid}")
        self.grid = (grid[0], grid[1])
        self.probability = probability

    def attach(self, segmentor: Any) -> None:
        super().attach(segmentor)
        stems = (each for each in segmentor.backbone.modules() if isinstance(each, nn.Conv2d))
        normalises = len(self.mean) > 1
        channels = len(self.mean) if normalises else next(stems).in_channels
        # Of each domain: the sums of the mean, the contrast and the weight, by colour and cell.
        self.register_buffer('totals', torch.zeros(2, 3, channels, *self.grid))

    def restart(self) -> None:
        self.totals.zero_()

    def forward(self, batch: Batch, other: Batch) -> Batch:
        rgb = self.to_rgb(batch.images)
        sums = [self._sums(rgb, batch.valid), self._sums(self.to_rgb(other.images), other.valid)]
        latest = torch.stack(sums).nan_to_num(0, 0, 0)
        all_reduce(latest)
        self.totals.mul_(_MOMENTUM).add_(latest)

        weights = self.totals[:, 2]
        mean, contrast = (self.totals[:, part] / weights.clamp(min=1e-6) for part in (0, 1))
        gain = (contrast[1] + _LEAST_CONTRAST) / (contrast[0] + _LEAST_CONTRAST)
        # A cell that only padding has filled says nothing.
        seen = (weights > 0).all(dim=0)
        maps = torch.stack([gain.where(seen, 1), (mean[1] - gain * mean[0]).where(seen, 0)])
        gain, offset = F.interpolate(maps, rgb.shape[2:], mode='bilinear')
        restyled = self.from_rgb(torch.addcmul(offset, rgb, gain).clamp(0, 1))
        chosen = torch.rand(len(rgb), 1, 1, 1, device=rgb.device) < self.probability
        return batch._replace(images=torch.where(chosen, restyled, batch.images))

    def _sums(self, rgb: Tensor, valid: Tensor) -> Tensor:
        mask = valid[:, None].to(rgb)
        weight, first, second = (
            F.adaptive_avg_pool2d(each, self.grid) for each in (mask, mask * rgb, mask * rgb**2)
        )
        contrast = (second * weight - first**2).clamp(min=0).sqrt()
        return torch.stack([first, contrast, weight.expand_as(first)]).sum(dim=1)
