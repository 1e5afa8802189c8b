"""BatchNorm on the batch's statistics, a residual and ReLU, in two passes each way.

The arithmetic on each channel is in the kernels too: in Python it takes as long as a pass.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import prange
from numba.extending import register_jitable
from torch import Tensor

from ....models.first_order import first_order_only
from .base import as_pixels, compiled, number, stored

_BLOCK = 128
"""The pixels that are added up in float32, before their sum goes into a float64 one."""


class NormAddRectify(torch.autograd.Function):
    """For channels-last features, and a training layer with float32 tensors, which it updates."""

    @staticmethod
    @torch._disable_dynamo
    def forward(
        ctx: Any,
        features: Tensor,
        residual: Tensor | None,
        weight: Tensor,
        bias: Tensor,
        layer: Any,
    ) -> Tensor:
        output, ctx.factors = torch.empty_like(features), np.empty((3, len(bias)), np.float32)
        added = None if residual is None else as_pixels(residual)
        # As with torch's own layer, a graph that holds the statistics does not notice.
        own = weight, bias, layer.running_mean, layer.running_var
        arrays = (each.detach().numpy() for each in own)
        settings = float(layer.momentum), float(layer.eps)
        _forward(as_pixels(features), added, as_pixels(output), ctx.factors, *arrays, *settings)
        layer.num_batches_tracked.add_(1)
        ctx.save_for_backward(features, output)
        return output

    @staticmethod
    @first_order_only
    def backward(ctx: Any, gradient: Tensor) -> tuple:
        features, output = ctx.saved_tensors
        passed, result = torch.empty_like(features), torch.empty_like(features)
        gradient = gradient.contiguous(memory_format=torch.channels_last)
        of_weight, of_bias = of_layer = np.empty((2, features.shape[1]), np.float32)
        maps = features, output, gradient, passed, result
        _backward(*map(as_pixels, maps), ctx.factors, of_layer)
        of_residual = passed if ctx.needs_input_grad[1] else None
        return result, of_residual, torch.from_numpy(of_weight), torch.from_numpy(of_bias), None


@compiled
def _forward(
    values: Any,
    added: Any,
    output: Any,
    factors: Any,
    weight: Any,
    bias: Any,
    running_mean: Any,
    running_var: Any,
    momentum: float,
    eps: float,
) -> None:
    """Leave each channel's mean, inverse deviation and scale in ``factors``."""
    (count, channels), sums = values.shape, _block_sums(values)
    # Moments are about the first pixel, so that a large mean does not swamp the variance.
    for block in prange(len(sums)):
        for pixel in range(block * _BLOCK, min((block + 1) * _BLOCK, count)):
            for channel in range(channels):
                value = number(values[pixel, channel]) - number(values[0, channel])
                sums[block, 0, channel] += value
                sums[block, 1, channel] += value * value
    totals = _totals(sums)
    for channel in range(channels):
        offset = totals[0, channel] / count
        mean = number(values[0, channel]) + offset
        variance = np.maximum(totals[1, channel] / count - offset**2, 0.0)
        factors[0, channel], factors[1, channel] = mean, 1 / np.sqrt(variance + eps)
        factors[2, channel] = factors[1, channel] * weight[channel]
        running_mean[channel] += momentum * (mean - running_mean[channel])
        running_var[channel] += momentum * (variance * count / (count - 1) - running_var[channel])
    for pixel in prange(count):
        for channel in range(channels):
            centred = number(values[pixel, channel]) - factors[0, channel]
            value = centred * factors[2, channel] + bias[channel]
            if added is not None:
                value += number(added[pixel, channel])
            output[pixel, channel] = stored(np.float32(0) if value <= 0 else value, output)


@compiled
def _backward(
    values: Any, output: Any, gradients: Any, passed: Any, result: Any, factors: Any, of_layer: Any
) -> None:
    """Write the gradients past the ReLU, those of the input, and the weight's and the bias's."""
    (count, channels), sums = values.shape, _block_sums(values)
    for block in prange(len(sums)):
        for pixel in range(block * _BLOCK, min((block + 1) * _BLOCK, count)):
            for channel in range(channels):
                gradient = number(gradients[pixel, channel])
                gradient = gradient if output[pixel, channel] != 0 else np.float32(0)
                passed[pixel, channel] = stored(gradient, passed)
                centred = number(values[pixel, channel]) - factors[0, channel]
                sums[block, 0, channel] += gradient * centred
                sums[block, 1, channel] += gradient
    totals, common = _totals(sums), np.empty_like(of_layer)
    for channel in range(channels):
        of_layer[0, channel] = totals[0, channel] * factors[1, channel]
        of_layer[1, channel] = totals[1, channel]
        common[0, channel] = of_layer[0, channel] * factors[1, channel] / count
        common[1, channel] = of_layer[1, channel] / count
    for pixel in prange(count):
        for channel in range(channels):
            centred = number(values[pixel, channel]) - factors[0, channel]
            shared = common[0, channel] * centred + common[1, channel]
            gradient = factors[2, channel] * (number(passed[pixel, channel]) - shared)
            result[pixel, channel] = stored(gradient, result)


@register_jitable
def _block_sums(values: Any) -> Any:
    return np.zeros(((len(values) - 1) // _BLOCK + 1, 2, values.shape[1]), np.float32)


@register_jitable
def _totals(sums: Any) -> Any:
    totals = np.zeros(sums.shape[1:], np.float64)
    for block in sums:
        totals += block
    return totals
