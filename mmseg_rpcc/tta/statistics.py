"""Which statistics BatchNorm uses while a model adapts."""

from __future__ import annotations

from contextlib import contextmanager
from functools import partial
from typing import Any, Iterator

import torch
from torch import Tensor, nn

from ..models.norms import batch_norm_layers
from ..models.numerics import at_least_float32

_FEWEST_VALUES = 8
"""Per channel. A pooled layer at batch 1 or 2 has too few to estimate anything."""


def has_enough_values(features: Tensor) -> bool:
    return features.numel() >= _FEWEST_VALUES * features.shape[1]


class TargetStatistics:
    """Lends a network's BatchNorm layers each batch's statistics, and remembers their mean.

    Between batches the layers hold that mean, or the source's statistics before the first, so the
    network can predict or be saved at any time. No batch's statistics depend on an earlier one's.

    Args:
        source_weight: The share of the source's statistics in those of each batch.
    """

    def __init__(self, network: nn.Module, source_weight: float) -> None:
        self.layers: list[Any] = [
            layer for layer in batch_norm_layers(network) if layer.running_mean is not None
        ]
        self.source_weight = source_weight
        self.source = self.mean = self.latest = self._held()
        self.frames = 0

    @contextmanager
    def of_batch(self) -> Iterator[None]:
        """Normalise by the statistics of the batch that passes within this block.

        The backward pass belongs inside too: a backbone ``with_cp`` runs its layers again then.
        """
        handles = [
            layer.register_forward_pre_hook(partial(self._prepare, mean, variance))
            for layer, mean, variance in self.by_layer(self.source)
        ]
        try:
            yield
        finally:
            for handle, layer in zip(handles, self.layers):
                handle.remove()
                layer.training = False
            self.latest = self._held()
            self._hold(self.mean)

    def remember(self, frames: int) -> None:
        """Add the last batch, of this many frames, to the mean."""
        self.frames += frames
        self.move_towards(self.latest, frames / self.frames)

    def move_towards(self, statistics: list[Tensor], share: float) -> None:
        """Move the mean towards ``latest``, ours or a twin network's."""
        self.mean = [old.lerp(new, share) for old, new in zip(self.mean, statistics)]
        self._hold(self.mean)

    def _prepare(self, mean: Tensor, variance: Tensor, layer: Any, inputs: tuple[Tensor]) -> None:
        features = inputs[0]
        enough = has_enough_values(features)
        # At momentum 1, a training layer leaves the batch's own statistics in its buffers.
        layer.training, layer.momentum = enough and self.source_weight == 0, 1.0
        if enough and self.source_weight > 0:
            others = [dim for dim in range(features.dim()) if dim != 1]
            spread, centre = torch.var_mean(
                at_least_float32(features.detach()), others, unbiased=False
            )
            mean = centre.lerp(mean, self.source_weight)
            variance = spread.lerp(variance, self.source_weight)
        # New tensors, since a backward pass may still need those of an earlier window.
        layer.running_mean, layer.running_var = mean.clone(), variance.clone()

    def _held(self) -> list[Tensor]:
        return [each for layer in self.layers for each in (layer.running_mean, layer.running_var)]

    def _hold(self, statistics: list[Tensor]) -> None:
        for layer, mean, variance in self.by_layer(statistics):
            layer.running_mean, layer.running_var = mean, variance

    def by_layer(self, statistics: list[Tensor]) -> Iterator[tuple[Any, Tensor, Tensor]]:
        return zip(self.layers, statistics[::2], statistics[1::2])
