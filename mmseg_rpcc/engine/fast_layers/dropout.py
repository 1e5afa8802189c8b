"""Dropout, whose random numbers torch draws slowly on a CPU."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from .choice import is_large_on_cpu


def drop(layer: nn.Dropout, features: Tensor) -> Tensor:
    """Only in bfloat16: the draws are other ones, and float32 is to equal the stock layer."""
    draws = layer.training and 0 < layer.p < 1 and not layer.inplace
    if not (draws and features.dtype == torch.bfloat16 and is_large_on_cpu(features)):
        return nn.Dropout.forward(layer, features)
    # Seeded by torch, so that a resume and a checkpointed block draw the same again.
    generator = np.random.default_rng(int(torch.randint(2**62, ())))
    gains = torch.empty_like(features)
    kept = torch.from_numpy(generator.random(gains.numel(), np.float32) >= layer.p)
    gains.as_strided((gains.numel(),), (1,)).copy_(kept.view(torch.uint8))
    return features * gains.div_(1 - layer.p)
