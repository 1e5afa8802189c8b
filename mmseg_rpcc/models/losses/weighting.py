"""Scales a dict of mmseg losses."""

from __future__ import annotations

from torch import Tensor


def weighted(losses: dict[str, Tensor], weight: float) -> dict[str, Tensor]:
    """Scale the entries that mmengine sums, and leave those such as ``acc_seg``."""
    if weight == 1:
        return losses
    return {key: weight * value if 'loss' in key else value for key, value in losses.items()}
