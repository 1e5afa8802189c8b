"""DAEN's feature stylisation (Jang et al., IEEE TIP 2024)."""

from __future__ import annotations

from contextlib import ExitStack, contextmanager
from typing import Any, Callable, Iterator, Sequence

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...errors import UsageError
from ..batch import Batch


@MODELS.register_module()
class RankMatching(nn.Module):
    """Gives a source image's features the values of a target image's, by channel and by rank.

    Args:
        layers: The backbone's modules whose BCHW outputs are changed.
    """

    def __init__(self, layers: Sequence[str] = ('conv1', 'layer1', 'layer2', 'layer3')) -> None:
        super().__init__()
        self.layers = layers

    def attach(self, segmentor: Any) -> None:
        known = dict(segmentor.backbone.named_modules())
        if not self.layers or not known.keys() >= set(self.layers):
            raise UsageError(
                f"RankMatching's layers {list(self.layers)} must be modules of "
                f'{type(segmentor.backbone).__name__}, which has '
                f'{", ".join(dict(segmentor.backbone.named_children()))}'
            )

    @contextmanager
    def during(self, backbone: nn.Module, source: Batch, target: Batch, losses: dict) -> Iterator:
        styles: dict[nn.Module, Tensor] = {}

        def remember(layer: nn.Module, _: Any, output: Tensor) -> None:
            styles[layer] = output.flatten(2).sort().values

        with torch.no_grad(), self._hooked(backbone, remember):
            backbone(target.cycled(len(source.images)).images)
        # Torch 2.1 would reuse that pass's half-precision weights, which take no gradient.
        torch.clear_autocast_cache()
        with self._hooked(backbone, lambda layer, _, output: match_ranks(output, styles[layer])):
            yield

    @contextmanager
    def _hooked(self, backbone: nn.Module, hook: Callable) -> Iterator:
        with ExitStack() as handles:
            for name in self.layers:
                handles.enter_context(backbone.get_submodule(name).register_forward_hook(hook))
            yield


def match_ranks(features: Tensor, ordered: Tensor) -> Tensor:
    """Put sorted BCN values in the order of BCHW features, whose gradient passes unchanged."""
    order = features.detach().flatten(2).argsort()
    count, given = order.shape[2], ordered.shape[2]
    if count != given:
        ordered = ordered[..., (2 * torch.arange(count) + 1) * given // (2 * count)]
    matched = ordered.new_empty(order.shape).scatter_(2, order, ordered).view(features.shape)
    # Zero first, so that the values are exact in half precision.
    return features - features.detach() + matched
