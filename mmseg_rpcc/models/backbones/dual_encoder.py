"""The interaction branch's backbone: a colour and a thermal encoder, fused."""

from __future__ import annotations

from typing import Iterable

import torch
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from .feanet_encoder import FEANetEncoder
from .probe import stage_widths
from .thermal_stem import use_thermal_stem


class DualEncoder(BaseModule):
    """Two copies of a backbone on B4HW images. Each output stage is the sum of their features."""

    image_channels = 4

    def __init__(self, backbone: dict) -> None:
        super().__init__()
        self.colour = MODELS.build(backbone)
        self.thermal = use_thermal_stem(MODELS.build(backbone))
        if isinstance(self.colour, FEANetEncoder):
            del self.thermal.gates  # One set serves both modalities.
        self.widths = stage_widths(self.colour)
        self.fusions = nn.ModuleDict()

    def fuse(self, stages: Iterable[int], fusion: dict) -> None:
        """Replace the sum at these output stages by a module that takes ``channels``."""
        for stage in sorted({range(len(self.widths))[stage] for stage in stages}):
            self.fusions[str(stage)] = MODELS.build(dict(fusion, channels=self.widths[stage]))

    def forward(self, images: Tensor) -> list[Tensor]:
        colour, thermal = images[:, :3], images[:, 3:]
        if isinstance(self.colour, FEANetEncoder):
            pairs = self.colour.forward_pair(self.thermal, colour, thermal)
        else:
            pairs = list(zip(self.colour(colour), self.thermal(thermal)))
        return [
            self.fusions[str(stage)](*pair) if str(stage) in self.fusions else torch.add(*pair)
            for stage, pair in enumerate(pairs)
        ]
