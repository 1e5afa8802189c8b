"""The views of masked image consistency (Hoyer et al., CVPR 2023)."""

from __future__ import annotations

from typing import Any

import torch
from mmseg.registry import MODELS
from torch import nn

from ...errors import require_share
from ..batch import Batch, require_mixable


@MODELS.register_module()
class BlockMask(nn.Module):
    """Zeroes each square block of the normalised images with this ``probability``."""

    def __init__(self, block: int = 64, probability: float = 0.7) -> None:
        super().__init__()
        require_share("BlockMask's probability", probability)
        self.block = block
        self.probability = probability

    def forward(self, batch: Batch, other: Batch) -> Batch:
        count, _, height, width = batch.images.shape
        blocks = (count, 1, -(-height // self.block), -(-width // self.block))
        kept = torch.rand(blocks, device=batch.images.device) >= self.probability
        kept = kept.repeat_interleave(self.block, dim=2).repeat_interleave(self.block, dim=3)
        return batch._replace(images=batch.images * kept[..., :height, :width])


@MODELS.register_module()
class SourceBesideTarget(nn.Module):
    """Makes a batch of the first half of the source's and the first half of the target's."""

    def forward(self, target: Batch, source: Batch) -> Batch:
        require_mixable('SourceBesideTarget', source, target)
        half = max(len(target.images) // 2, 1)
        fields: Any = zip(source.cycled(half), target.cycled(half))
        return Batch(*map(torch.cat, fields))
