"""ResNet's bottleneck in training, with each BatchNorm joined to the sum and ReLU after it."""

from __future__ import annotations

from typing import Any

import torch
from mmseg.models.backbones.resnet import Bottleneck
from torch import Tensor, nn

from .choice import is_large_on_cpu, is_unwatched, kernels_for


def run_bottleneck(block: Any, features: Tensor) -> Tensor:
    if block.with_cp or block.with_plugins or not is_large_on_cpu(features):
        return Bottleneck.forward(block, features)
    inner = _rectified(block.relu, block.norm1, block.conv1(features))
    inner = _rectified(block.relu, block.norm2, block.conv2(inner))
    inner = block.conv3(inner)
    skipped = features if block.downsample is None else block.downsample(features)
    return _rectified(block.relu, block.norm3, inner, skipped)


def _rectified(relu: nn.Module, norm: Any, features: Tensor, added: Tensor | None = None) -> Tensor:
    maps = [features] if added is None else [features, added]
    # In float32, torch's own passes are left to give the stock layers' very numbers.
    joins = all(each.dtype == torch.bfloat16 for each in maps) and _is_plain(norm, relu)
    if joins and (kernels := kernels_for(*maps)):
        return kernels.NormAddRectify.apply(features, added, norm.weight, norm.bias, norm)
    normed = norm(features)
    return relu(normed if added is None else normed.add_(added))


def _is_plain(norm: Any, relu: nn.Module) -> bool:
    return (
        type(norm).forward is nn.BatchNorm2d.forward
        and type(relu) is nn.ReLU
        and (norm.training and norm.affine and norm.track_running_stats)
        and (norm.weight.dtype == torch.float32 and norm.momentum is not None)
        and (is_unwatched(norm) and is_unwatched(relu))
    )
