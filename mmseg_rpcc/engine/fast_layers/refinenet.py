"""The two 1x1 convolutions in a row through which a stage enters RefineNet-lw."""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .choice import is_large_on_cpu, is_unwatched

# Per channel. With fewer, multiplying the weights takes longer than it saves.
_FEWEST_PIXELS = 16


def project(level: Any, stage: Tensor) -> Tensor:
    """Run them as one, whose weight is their product."""
    layers = level.reduce, level.adapt
    pays = stage[:, 0].numel() >= _FEWEST_PIXELS * level.reduce.out_channels
    plain = all(type(each) is nn.Conv2d and is_unwatched(each) for each in layers)
    # In float32, other rounding would move some of the pooling's gradients from the stock layers'.
    if not (pays and plain and stage.dtype == torch.bfloat16 and is_large_on_cpu(stage)):
        return type(level).project(level, stage)
    with torch.autocast('cpu', enabled=False):
        weight = level.adapt.weight.flatten(1) @ level.reduce.weight.flatten(1)
    return F.conv2d(stage, weight[..., None, None])
