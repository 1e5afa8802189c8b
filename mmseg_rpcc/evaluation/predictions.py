"""Reads the logits that mmseg leaves in a prediction."""

from __future__ import annotations

from typing import Sequence

from torch import Tensor

from ..errors import UsageError


def raw_logits(seg_logits: Tensor) -> Tensor:
    """Undo the sigmoid that mmseg puts a binary head's 1HW logit through."""
    return seg_logits.logit(1e-7) if len(seg_logits) == 1 else seg_logits


def require_same_classes(sample: dict, classes: Sequence[str]) -> None:
    """Scored against other classes, each output would be taken for the wrong one."""
    if 'seg_logits' not in sample:
        return
    outputs = max(len(sample['seg_logits']['data']), 2)
    if outputs != len(classes):
        raise UsageError(
            f'the model predicts {outputs} classes, but the dataset has {len(classes)}. Give the '
            "dataset the model's classes in as_classes, and pick some with the metric's subset"
        )
