"""Dynamic energy-guided pseudo-labelling (Yan, Feng and Wei, 2026, equations 3-5)."""

from __future__ import annotations

import math
from numbers import Real

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.dist import all_gather
from mmseg.registry import MODELS
from torch import Tensor

from ...errors import UsageError
from ...models.bands import row_bands
from ...models.numerics import at_least_float32
from ..ema import ramped_momentum
from .base import Progress, PseudoLabeler, PseudoLabels

# Calibration reads this grid of each crop: cheap to sort, and of one size on every rank.
_SAMPLE_GRID = (64, 64)


@MODELS.register_module()
class DEPL(PseudoLabeler):
    """Keep the pixels whose energy, ``-logsumexp(logits)``, is at most a threshold.

    Args:
        threshold: A number fixes it. The paper's -15 suits one checkpoint only, because energy
            moves with the logits' offset. ``None`` calibrates it on the target as training goes.
        keep: The calibrated threshold is a running mean of this quantile of the energy.
        momentum: The momentum of that running mean.
        beta: The weight of a kept pixel at the start and at the end, or one number for both.
        ramp: The shares of the run between which beta rises.
    """

    calibrated_threshold: Tensor

    def __init__(
        self,
        threshold: float | None = None,
        keep: float = 0.5,
        momentum: float = 0.99,
        beta: float | tuple[float, float] = (0.8, 1.0),
        ramp: tuple[float, float] = (1 / 3, 2 / 3),
    ) -> None:
        super().__init__()
        self.beta = (beta, beta) if isinstance(beta, (int, float)) else beta
        if threshold is not None and not isinstance(threshold, Real):
            raise UsageError(f"DEPL's threshold is a number, or None to calibrate: {threshold!r}")
        if not (0 < keep <= 1 and 0 <= momentum <= 1):
            raise UsageError(f'DEPL needs 0 < keep <= 1 and 0 <= momentum <= 1: {keep}, {momentum}')
        if len(self.beta) != 2 or len(ramp) != 2 or not 0 <= ramp[0] <= ramp[1] <= 1:
            raise UsageError(f'DEPL needs one or two betas, and a ramp in 0-1: {beta}, {ramp}')
        self.threshold = threshold
        self.keep = keep
        self.momentum = momentum
        self.ramp = ramp
        self.register_buffer('calibrated_threshold', torch.zeros(()))

    def forward(self, logits: Tensor, valid: Tensor, progress: Progress) -> PseudoLabels:
        energy = _energy(logits)
        # Also under a fixed threshold, so that a run can be resumed with a calibrated one.
        self._calibrate(energy, valid, progress.step)
        threshold = self.calibrated_threshold.clone() if self.threshold is None else self.threshold
        beta = float(np.interp(progress.step / progress.total, self.ramp, self.beta))
        weight = ((energy <= threshold) & valid).to(energy) * min(max(beta, 0.0), 1.0)
        mean_energy = (energy * valid).sum() / valid.sum()
        label = logits.max(dim=1).indices
        return PseudoLabels(label, weight, dict(energy=mean_energy, threshold=threshold, beta=beta))

    def advice(self, logits: Tensor, valid: Tensor) -> str:
        median = math.ceil(100 * _energy(logits)[valid].median().item()) / 100
        return (
            f'The energy threshold is {self.threshold}; model.pseudo_labeler.threshold={median} '
            'would keep half, and model.pseudo_labeler.threshold=None calibrates it.'
        )

    def _calibrate(self, energy: Tensor, valid: Tensor, step: int) -> None:
        sample = F.interpolate(energy.masked_fill(~valid, math.nan).unsqueeze(1), _SAMPLE_GRID)
        quantile = torch.cat(all_gather(sample)).nanquantile(self.keep)
        tracked = self.calibrated_threshold
        updated = tracked.lerp(quantile.to(tracked), 1 - ramped_momentum(step, self.momentum))
        # One overflowed or wholly padded batch must not spoil the rest of the run.
        tracked.copy_(torch.where(updated.isfinite(), updated, tracked))


def _energy(logits: Tensor) -> Tensor:
    energy = at_least_float32(torch.empty_like(logits[:, 0]))
    for rows in row_bands(logits):
        energy[:, rows] = -at_least_float32(logits[:, :, rows]).logsumexp(dim=1)
    return energy
