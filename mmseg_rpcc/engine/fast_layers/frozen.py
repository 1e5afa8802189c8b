"""Layers of a network whose convolutions pass gradients on, and take none."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.graph import saved_tensors_hooks

from .recompute import BATCH_NORM, kind_of


def convolve(layer: Any, features: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Keep neither the input, nor the weight's copy in half precision."""

    def pack(tensor: Tensor) -> tuple[Tensor, bool]:
        return torch.empty_like(tensor, device='meta'), tensor.requires_grad

    def unpack(packed: tuple[Tensor, bool]) -> Tensor:
        like, is_input = packed
        if is_input:
            return torch.empty_like(like, device=layer.weight.device)
        return layer.weight.to(like.dtype)

    if layer.padding_mode != 'zeros' or (layer.bias is not None and layer.bias.requires_grad):
        return type(layer).forward(layer, features, *args, **kwargs)
    with saved_tensors_hooks(pack, unpack):
        return type(layer).forward(layer, features, *args, **kwargs)


def rectify(layer: nn.ReLU, features: Tensor) -> Tensor:
    """Keep a byte for each value: the backward pass asks only whether it is positive."""
    if kind_of(features.grad_fn) == BATCH_NORM:
        return nn.ReLU.forward(layer, features)  # `recomputing` keeps nothing of this.
    with saved_tensors_hooks(_signs, lambda packed: packed[0].to(packed[1])):
        return nn.ReLU.forward(layer, features)


def _signs(rectified: Tensor) -> tuple[Tensor, torch.dtype]:
    return rectified.detach().bool().view(torch.uint8), rectified.dtype
