"""What ``convert`` asks of each kind of checkpoint."""

from __future__ import annotations

import re
from typing import Any, Iterable, Mapping, NamedTuple

from mmengine.config import Config, ConfigDict
from torch import Tensor

from ..shipped_configs import find_config

_DEPTH_BY_BLOCKS = {6: 50, 23: 101, 36: 152}


class Network(NamedTuple):
    """What a checkpoint holds."""

    model: ConfigDict
    classes: int = 0
    """0 for a backbone alone."""
    usual_meta: dict = {}
    """The classes and palette of the dataset that its authors train on."""
    protocol: str = ''
    """The shipped config of the test sets, if it has those classes."""


class Converter:
    NAME: str
    MARKERS: tuple[str, ...]
    """Keys that no other kind has. One is enough, so that a damaged file is still known."""
    RULES: tuple[tuple[str, Any], ...]
    """Patterns for the start of a key, and replacements as in ``re.sub``. The first counts."""
    UNUSED: tuple[str, ...] = ()
    """Starts of the keys that no prediction depends on."""

    def prepared(self, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Return the tensors in our shapes, under their keys."""
        return dict(weights)

    def network(self, weights: Mapping[str, Tensor]) -> Network:
        raise NotImplementedError

    def our_key(self, key: str) -> str | None:
        for pattern, replacement in self.RULES:
            if re.match(pattern, key):
                return re.sub(pattern, replacement, key, count=1)
        return None


def shipped_model(name: str) -> ConfigDict:
    """Return a shipped model config that fetches no weights."""
    model = Config.fromfile(find_config(name)).model
    model.backbone.init_cfg = None
    return model


def block_count(keys: Iterable[str], layer: str) -> int:
    found = (re.match(rf'{re.escape(layer)}\.(\d+)\.', key) for key in keys)
    return max((int(each[1]) + 1 for each in found if each), default=0)


def resnet_depth(keys: Iterable[str], third_layer: str) -> int:
    """Return the shallowest bottleneck ResNet that has every block of this layer."""
    blocks = block_count(keys, third_layer)
    return next((depth for most, depth in _DEPTH_BY_BLOCKS.items() if blocks <= most), 152)


def length_of(weights: Mapping[str, Tensor], key: str, usual: int) -> int:
    """Return a tensor's first dimension. The accounting reports a missing one."""
    return len(weights[key]) if key in weights and weights[key].dim() else usual
