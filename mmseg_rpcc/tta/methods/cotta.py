"""CoTTA (Wang et al., CVPR 2022)."""

from __future__ import annotations

from functools import partial
from typing import Any, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...errors import require_share
from ...models.logits import Logits
from ..network import Network
from .base import Method


class CoTTA(Method):
    """Trains every weight towards a mean teacher, which is scored.

    Args:
        momentum: Of the teacher.
        restore_share: The chance that a weight returns to its source value after a step.
        threshold: Where the source model's confidence is lower, the teacher's probabilities are
            averaged over the frame and its ``scales``, each also flipped.
    """

    def __init__(
        self,
        momentum: float = 0.999,
        restore_share: float = 0.01,
        threshold: float = 0.7,
        scales: Sequence[float] = (0.75, 1.25),
    ) -> None:
        require_share('momentum', momentum)
        require_share('restore_share', restore_share)
        require_share('threshold', threshold)
        self.momentum = momentum
        self.restore_share = restore_share
        self.threshold = threshold
        self.scales = scales

    def trained(self, segmentor: Any) -> list[nn.Parameter]:
        return list(segmentor.parameters())

    def start(self, network: Network, source: Network, seed: int) -> None:
        self.network, self.scored, self.source = network, network.twin(), source
        self.generator = torch.Generator(network.parameters[0].device).manual_seed(seed)

    def __call__(self, images: Tensor) -> tuple[Logits, Tensor]:
        teacher = self._teacher_probabilities(images)
        student = self.network(images).final.log_softmax(dim=1)
        loss = -(teacher.final * student).sum(dim=1).mean()
        return teacher.map(lambda each: each.clamp(min=torch.finfo(each.dtype).tiny).log()), loss

    @torch.no_grad()
    def after_update(self, frames: int) -> None:
        self.scored.follow(self.network, self.momentum)
        self.scored.statistics.remember(frames)
        for weight, source in zip(self.network.parameters, self.source.segmentor.parameters()):
            draws = torch.empty_like(weight).uniform_(generator=self.generator)
            torch.where(draws < self.restore_share, source, weight, out=weight)

    def _teacher_probabilities(self, images: Tensor) -> Logits:
        unsure = self.source(images).final.softmax(dim=1).amax(1, keepdim=True) < self.threshold
        total = plain = self._view(images, 1.0, False)
        if not unsure.any():
            return plain
        plain_statistics = self.scored.statistics.latest
        views = sorted({(scale, flip) for scale in (1.0, *self.scales) for flip in (False, True)})
        for view in views:
            if view != (1.0, False):
                total = total.map(torch.add, self._view(images, *view))
        self.scored.statistics.latest = plain_statistics
        return plain.map(lambda own, summed: torch.where(unsure, summed / len(views), own), total)

    def _view(self, images: Tensor, scale: float, flipped: bool) -> Logits:
        """Return the teacher's probabilities on one view, back on the images' own pixels."""
        size = images.shape[2:]
        scaled = size if scale == 1 else self.scored.nearest_size([side * scale for side in size])
        view = _resized(images, scaled, flipped)
        with self.scored.statistics.of_batch():
            probabilities = self.scored(view).map(partial(torch.softmax, dim=1))
        return probabilities.map(partial(_resized, size=size, flipped=flipped))


def _resized(maps: Tensor, size: Sequence[int], flipped: bool) -> Tensor:
    if tuple(size) != maps.shape[2:]:
        maps = F.interpolate(maps, size, mode='bilinear')
    return maps.flip(3) if flipped else maps
