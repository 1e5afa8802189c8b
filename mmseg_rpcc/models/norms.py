"""Finds a network's normalisation layers."""

from __future__ import annotations

from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm


def batch_norm_layers(network: nn.Module) -> list[_BatchNorm]:
    """Return every BatchNorm layer, synchronised or not, in the order of ``modules()``."""
    return [module for module in network.modules() if isinstance(module, _BatchNorm)]
