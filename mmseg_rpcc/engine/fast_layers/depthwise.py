"""The dilated depthwise convolutions of DAFormer's and DeepLabV3+'s heads."""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .recompute import recomputed


def is_dilated_depthwise(layer: nn.Module) -> bool:
    return (
        type(layer) is nn.Conv2d
        and 1 < layer.groups == layer.in_channels == layer.out_channels
        and (layer.kernel_size, layer.stride, layer.padding_mode) == ((3, 3), (1, 1), 'zeros')
        and layer.padding == layer.dilation != (1, 1)
    )


def dilated_depthwise(layer: Any, features: Tensor) -> Tensor:
    """Run it undilated, on a batch of the grids of pixels that its kernel takes for neighbours.

    oneDNN has no kernel for the dilated layer, and takes 10 times as long.
    """
    if not features.is_cpu:
        return nn.Conv2d.forward(layer, features)
    # Parallel branches then keep one input between them.
    return recomputed(_on_grids, layer, features)


def _on_grids(layer: Any, features: Tensor) -> Tensor:
    (down, across), (count, _, height, width) = layer.dilation, features.shape
    pixels = F.pad(features.permute(0, 2, 3, 1), (0, 0, 0, -width % across, 0, -height % down))
    grids = pixels.unflatten(2, (-1, across)).unflatten(1, (-1, down)).permute(0, 2, 4, 1, 3, 5)
    grids = grids.contiguous().flatten(0, 2).permute(0, 3, 1, 2)
    grids = F.conv2d(grids, layer.weight, layer.bias, padding=1, groups=layer.groups)
    joined = grids.unflatten(0, (count, down, across)).permute(0, 4, 1, 5, 2, 3)
    output = joined.reshape(pixels.shape)[:, :height, :width].permute(0, 3, 1, 2)
    layout = torch.contiguous_format if features.is_contiguous() else torch.channels_last
    return output.contiguous(memory_format=layout)
