"""The pseudo-weight of DACS and DAFormer."""

from __future__ import annotations

import torch
from mmengine.dist import all_reduce
from mmseg.registry import MODELS
from torch import Tensor

from .base import Progress, PseudoLabels
from .confidence import ConfidenceLabeler


@MODELS.register_module()
class ConfidentShareLabeler(ConfidenceLabeler):
    """Keep every pixel, with one weight: the share of the batch that reaches ``threshold``."""

    def __init__(self, threshold: float = 0.968) -> None:
        super().__init__(threshold)

    def forward(self, logits: Tensor, valid: Tensor, progress: Progress) -> PseudoLabels:
        label, confident, log = super().forward(logits, valid, progress)
        counts = torch.stack([confident.count_nonzero(), valid.sum()])
        all_reduce(counts)
        share = counts[0].to(logits) / counts[1].clamp(min=1)
        return PseudoLabels(label, valid * share, dict(log, pseudo_weight=share))
