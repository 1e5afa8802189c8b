"""Wide 1x1 convolutions, whose weights' gradient oneDNN finds slowly in bfloat16."""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_FEWEST_WEIGHTS = 2**17


def is_wide_pointwise(layer: nn.Module) -> bool:
    return (
        type(layer) is nn.Conv2d
        and (layer.kernel_size, layer.stride, layer.padding) == ((1, 1), (1, 1), (0, 0))
        and layer.groups == 1
        and layer.weight.numel() >= _FEWEST_WEIGHTS
    )


def wide_pointwise(layer: Any, features: Tensor) -> Tensor:
    learns = layer.weight.requires_grad and torch.is_grad_enabled()
    suits = features.is_cpu and features.dtype == torch.bfloat16
    if not (learns and suits and features.is_contiguous(memory_format=torch.channels_last)):
        return nn.Conv2d.forward(layer, features)
    bias = None if layer.bias is None else layer.bias.bfloat16()
    return _ByMatrixProduct.apply(features, layer.weight.bfloat16(), bias)


class _ByMatrixProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(features, weight)
        return F.conv2d(features, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple:
        features, weight = ctx.saved_tensors
        outputs, inputs = (each.permute(0, 2, 3, 1).flatten(0, 2) for each in (gradient, features))
        needs_input, _, needs_bias = ctx.needs_input_grad
        return (
            F.conv_transpose2d(gradient, weight) if needs_input else None,
            (outputs.T @ inputs).as_strided(weight.shape, weight.stride()),
            outputs.sum(dim=0) if needs_bias else None,
        )
