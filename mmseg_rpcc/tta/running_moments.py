"""The recent statistics of a network's BatchNorm layers, and how far they are from the source's."""

from __future__ import annotations

import math
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, Callable, Iterator

import torch
from torch import Tensor

from ..models.numerics import at_least_float32
from .network import Network
from .statistics import has_enough_values


class RunningMoments:
    """Each layer's mean and variance over the last few frames.

    Args:
        memory: The frames in which a frame's weight falls by the factor e.
    """

    def __init__(self, network: Network, memory: float) -> None:
        self.network = network
        layers = network.statistics.by_layer(network.statistics.source)
        self.source = {layer: torch.stack(pair) for layer, *pair in layers}
        self.memory = memory
        self.recent: dict[Any, Tensor] = {}
        self.weight = self.squared_weight = 0.0

    @property
    def frames(self) -> float:
        """The number of equally weighted frames that would make the estimate as precise."""
        return self.weight**2 / self.squared_weight

    @contextmanager
    def adding(self, frames: int, share: float) -> Iterator[None]:
        """Add the batch that passes within, and give the result this share against the source."""
        decay = math.exp(-frames / self.memory)
        self.weight = decay * self.weight + frames
        self.squared_weight = decay**2 * self.squared_weight + frames
        add = partial(self._add, frames / self.weight, share)
        with _before_each(self.source, add):
            yield

    def shift(self) -> float:
        """Return the mean over the layers of their distance from the source."""
        distances = [_distance(self.source[layer], each) for layer, each in self.recent.items()]
        return torch.stack(distances).mean().item() if distances else 0.0

    def first_layer_shift(self, images: Tensor) -> float:
        """Run the network only as far as its first BatchNorm, and return that layer's distance."""
        found = []

        def measure(layer: Any, inputs: tuple[Tensor]) -> None:
            found.append(_distance(self.source[layer], _moments(inputs[0])).item())
            raise _Measured

        with suppress(_Measured), _before_each(self.source, measure):
            self.network(images)
        return sum(found)

    def _add(self, newness: float, share: float, layer: Any, inputs: tuple[Tensor]) -> None:
        if has_enough_values(inputs[0]):
            new = _moments(inputs[0])
            old = self.recent.get(layer, self.source[layer])
            mixed = old.lerp(new, newness)
            mixed[1] += newness * (1 - newness) * (new[0] - old[0]) ** 2
            self.recent[layer] = torch.where(mixed.isfinite(), mixed, old)
        source = self.source[layer]
        blend = source.lerp(self.recent.get(layer, source), share)
        layer.running_mean, layer.running_var = (each.clone() for each in blend)


class _Measured(Exception):
    pass


@contextmanager
def _before_each(layers: Any, hook: Callable) -> Iterator[None]:
    with ExitStack() as handles:
        for layer in layers:
            handles.enter_context(layer.register_forward_pre_hook(hook))
        yield


def _moments(features: Tensor) -> Tensor:
    """Return the mean and the variance of each channel. BatchNorm's own kernel is the fastest."""
    moments = at_least_float32(features.new_zeros(2, features.shape[1]))
    torch.batch_norm(features, None, None, moments[0], moments[1], True, 1.0, 1e-5, False)
    return moments


def _distance(first: Tensor, second: Tensor) -> Tensor:
    """Of the median channel: the mean of the two KL divergences between its Gaussians."""
    gap, one, other = (first[0] - second[0]) ** 2, first[1] + 1e-5, second[1] + 1e-5
    return (((gap + one) / other + (gap + other) / one - 2) / 4).median()
