"""Finds a network's normalisation layers."""

from __future__ import annotations

from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm, _NormBase


def batch_norm_layers(network: nn.Module) -> list[_BatchNorm]:
    """Return every BatchNorm layer, synchronised or not, in the order of ``modules()``."""
    return [module for module in network.modules() if isinstance(module, _BatchNorm)]


def scales_and_shifts(network: nn.Module) -> list[nn.Parameter]:
    """Return the parameters of every batch, instance, group and layer normalisation."""
    return [
        parameter
        for module in network.modules()
        if isinstance(module, (_NormBase, nn.GroupNorm, nn.LayerNorm))
        for parameter in module.parameters(recurse=False)
    ]
