"""Asks a backbone for its widths, which backbones do not state in any one way."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from ...errors import UsageError

_SIZE = (64, 64)


@torch.no_grad()
def stage_widths(backbone: nn.Module, neck: nn.Module | None = None) -> list[int]:
    """Return the channels of each output, from a blank image."""
    network = nn.Sequential(backbone, neck or nn.Identity()).eval()
    size = getattr(getattr(backbone, 'colour', backbone), 'img_size', _SIZE)
    stages = network(torch.zeros(1, getattr(backbone, 'image_channels', 3), *size))
    network.train()
    if isinstance(stages, Tensor) or not all(isinstance(stage, Tensor) for stage in stages):
        raise UsageError(
            f'{type(backbone).__name__} does not return a list of feature maps, so it can be '
            "neither fused with a second one nor read by a head with in_channels='auto'"
        )
    return [stage.shape[1] for stage in stages]
