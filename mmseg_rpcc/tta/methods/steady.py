"""Our own test-time adaptation, which changes a model only as far as the frames have shifted."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...errors import UsageError, require_share
from ...models.logits import Logits
from ..network import Network
from ..running_moments import RunningMoments
from .base import Method

_MEMORY = 4.0
# Frames of the source's own kind show a shift of about the first plus the second over their number.
_USUAL_SHIFT, _ONE_FRAMES_SHIFT = 0.03, 0.1
_MID_GREY = 0.45
_KEPT_FRAMES = 8


class SteadyTTA(Method):
    """Measures the shift with the source model, and adapts by that much. No weight is trained.

    Args:
        target_share: The most that the frames' BatchNorm statistics count against the source's.
        brighten: Lift dark frames by a gamma curve, if that brings them nearer to the source.
        distrust_dark: Lower the colour branch's part in the ensemble as the frames darken.
        second_view: The scale of a mirrored view that is averaged in, or ``None``.
        gate: ``False`` adapts fully, whatever the shift.
    """

    def __init__(
        self,
        target_share: float = 0.6,
        brighten: bool = True,
        distrust_dark: bool = True,
        second_view: float | None = 0.7,
        gate: bool = True,
    ) -> None:
        require_share("SteadyTTA's target_share", target_share)
        require_share("SteadyTTA's second_view", second_view or 0)
        self.target_share = target_share
        self.brighten = brighten
        self.distrust_dark = distrust_dark
        self.second_view = second_view
        self.gate = gate
        self.shifted_frames = 0

    def trained(self, segmentor: Any) -> list[nn.Parameter]:
        return []

    def start(self, network: Network, source: Network, seed: int) -> None:
        # A twin, since the adapter puts the network itself on each batch's statistics.
        self.network, self.scored = network, network.twin()
        self.probe = RunningMoments(self.scored, _MEMORY)
        self.views: list[RunningMoments] = []
        self.amount = 0.0
        self.last_shifted: deque[tuple[Tensor, float]] = deque(maxlen=_KEPT_FRAMES)

    @torch.no_grad()
    def __call__(self, images: Tensor) -> tuple[Logits, None]:
        with self.probe.adding(len(images), share=0):
            logits = self.scored(images)
        if not self.probe.recent:
            raise UsageError('SteadyTTA would adapt nothing: no BatchNorm layer sees the frames')
        usual = _USUAL_SHIFT + _ONE_FRAMES_SHIFT / self.probe.frames
        excess = self.probe.shift() / usual
        self.amount = float(np.interp(excess, (1, 3), (0, 1))) if self.gate else 1.0
        if not self.amount:
            self.views = []
            return logits, None
        del logits
        self.shifted_frames += len(images)
        self.last_shifted.extend((each, self._share()) for each in images)
        lifted, gamma = self._lifted(images)
        logits = self._averaged_views(lifted if self.brighten else images)
        return self._fused(logits, gamma.mean(dim=1, keepdim=True) ** 2), None

    @torch.no_grad()
    def adapted(self) -> nn.Module:
        """Only statistics fit in a checkpoint: those of the last shifted frames, as they came."""
        network = self.network.twin()
        moments = RunningMoments(network, memory=math.inf)
        for image, share in self.last_shifted:
            with moments.adding(1, share):
                network(image[None])
        return network.segmentor

    def finding(self) -> str:
        if not self.shifted_frames:
            return ': none was shifted from the source, so the model was left as it is'
        return f': {self.shifted_frames} were shifted from the source'

    def _share(self) -> float:
        return self.amount * self.target_share * (1 - self.network.statistics.source_weight)

    def _lifted(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return the images with each colour's mean raised towards mid-grey, and the exponents."""
        preprocessor = self.scored.segmentor.data_preprocessor
        mean, std = (
            getattr(preprocessor, name, images.new_full((1, 1, 1), default))[:3] / 255
            for name, default in dict(mean=0, std=1).items()
        )
        colour = (images[:, :3] * std + mean).clamp(1e-3, 1)
        brightness = colour.mean(dim=(2, 3), keepdim=True).clamp(max=_MID_GREY)
        gamma = (math.log(_MID_GREY) / brightness.log()) ** self.amount
        lifted = torch.cat([(colour**gamma - mean) / std, images[:, 3:]], dim=1)
        if self.probe.first_layer_shift(lifted) < self.probe.first_layer_shift(images):
            return lifted, gamma
        return images, torch.ones_like(gamma)

    def _averaged_views(self, images: Tensor) -> Logits:
        self.views = self.views or [RunningMoments(self.scored, _MEMORY) for _ in range(2)]
        size, second = images.shape[2:], None
        if self.second_view:
            smaller = self.scored.nearest_size([side * self.second_view for side in size])
            view = F.interpolate(images.flip(3), smaller, mode='bilinear', antialias=True)
            with self.views[1].adding(len(images), self._share()):
                second = self.scored(view)
        with self.views[0].adding(len(images), self._share()):
            logits = self.scored(images)

        def averaged(own: Tensor, other: Tensor) -> Tensor:
            return own.lerp(F.interpolate(other.flip(3), size, mode='bilinear'), self.amount / 2)

        return logits if second is None else logits.map(averaged, second)

    def _fused(self, logits: Logits, trust: Tensor) -> Logits:
        """In the dark the colour branch is sure that nothing is there, so entropy trusts it."""
        others = [each for name, each in logits.branches.items() if name != 'colour']
        if not (self.distrust_dark and 0 < len(others) < len(logits.branches)):
            return logits
        without = self.scored.segmentor.ensemble(others)
        return logits._replace(final=without.lerp(logits.final, trust))
