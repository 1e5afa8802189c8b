"""Selection by softmax confidence, the baseline of RPCC's Table 5."""

from __future__ import annotations

import math

from mmseg.registry import MODELS
from torch import Tensor

from ...errors import UsageError
from .base import Progress, PseudoLabeler, PseudoLabels


@MODELS.register_module()
class ConfidenceLabeler(PseudoLabeler):
    """Keep, with weight 1, the pixels whose top probability is at least ``threshold``."""

    def __init__(self, threshold: float = 0.9) -> None:
        super().__init__()
        if not 0 <= threshold <= 1:
            raise UsageError(f'a confidence threshold lies between 0 and 1; got {threshold}')
        self.threshold = threshold

    def forward(self, logits: Tensor, valid: Tensor, progress: Progress) -> PseudoLabels:
        confidence, label = logits.softmax(dim=1).max(dim=1)
        weight = ((confidence >= self.threshold) & valid).to(confidence)
        return PseudoLabels(
            label, weight, dict(confidence=(confidence * valid).sum() / valid.sum())
        )

    def advice(self, logits: Tensor, valid: Tensor) -> str:
        median = logits.softmax(dim=1).amax(dim=1)[valid].median().item()
        return (
            f'The confidence threshold is {self.threshold}; '
            f'model.pseudo_labeler.threshold={math.floor(median * 1e3) / 1e3} would keep half.'
        )
