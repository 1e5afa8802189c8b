"""The interaction branch's backbone: a colour and a thermal encoder, fused."""

from __future__ import annotations

from typing import Iterable

import torch
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...errors import UsageError
from .feanet_encoder import FEANetEncoder
from .thermal_stem import use_thermal_stem

_PROBE_SIZE = (64, 64)


class DualEncoder(BaseModule):
    """Two copies of a backbone on B4HW images. Each output stage is the sum of their features."""

    def __init__(self, backbone: dict) -> None:
        super().__init__()
        self.colour = MODELS.build(backbone)
        self.thermal = use_thermal_stem(MODELS.build(backbone))
        if isinstance(self.colour, FEANetEncoder):
            del self.thermal.gates  # One set serves both modalities.
        self.widths = _stage_widths(self.colour)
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


@torch.no_grad()
def _stage_widths(backbone: nn.Module) -> list[int]:
    """Run a blank image through, since backbones do not state their widths in any one way."""
    backbone.eval()
    stages = backbone(torch.zeros(1, 3, *getattr(backbone, 'img_size', _PROBE_SIZE)))
    backbone.train()
    if isinstance(stages, Tensor) or not all(isinstance(stage, Tensor) for stage in stages):
        raise UsageError(
            f'{type(backbone).__name__} does not return a list of feature maps, so two of it '
            'cannot be fused: give model.interaction another backbone and head'
        )
    return [stage.shape[1] for stage in stages]
