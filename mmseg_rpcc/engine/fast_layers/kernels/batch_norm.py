"""BatchNorm on the batch's statistics, a residual and ReLU, in two passes each way."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, Callable

import numpy as np
import torch
from numba import prange
from torch import Tensor

from ....models.first_order import first_order_only
from .base import as_pixels, compiled, number, stored

_BLOCK = 128
"""The pixels that are added up in float32, before their sum goes into a float64 one."""
_singles = partial(np.array, dtype=np.float32)


class NormAddRectify(torch.autograd.Function):
    """For channels-last features, and a training layer with float32 tensors, which it updates."""

    @staticmethod
    @torch._disable_dynamo
    @np.errstate(all='ignore')  # The step guard reports what is not finite.
    def forward(
        ctx: Any,
        features: Tensor,
        residual: Tensor | None,
        weight: Tensor,
        bias: Tensor,
        layer: Any,
    ) -> Tensor:
        values, output = as_pixels(features), torch.empty_like(features)
        count = len(values)
        # About the first pixel, so that a large mean does not swamp the variance.
        first = features[0, :, 0, 0].float().numpy()
        offset, square = _summed(_moments, values, first) / count
        mean, variance = first + offset, np.maximum(square - offset**2, 0)
        ctx.mean, ctx.inverse = _singles([mean, (variance + layer.eps) ** -0.5])
        ctx.scale = ctx.inverse * weight.detach().numpy()
        factors = ctx.mean, ctx.scale, bias.detach().numpy()
        added = None if residual is None else as_pixels(residual)
        _normalise(values, *factors, added, as_pixels(output))
        latest = torch.from_numpy(_singles([mean, variance * count / (count - 1)]))
        for running, new in zip((layer.running_mean, layer.running_var), latest):
            # As in torch's own layer, a graph that holds them is not to notice.
            running.data.lerp_(new, layer.momentum)
        layer.num_batches_tracked += 1
        ctx.save_for_backward(features, output)
        return output

    @staticmethod
    @first_order_only
    @np.errstate(all='ignore')
    def backward(ctx: Any, gradient: Tensor) -> tuple:
        features, output = ctx.saved_tensors
        passed, result = torch.empty_like(features), torch.empty_like(features)
        gradient = gradient.contiguous(memory_format=torch.channels_last)
        values, count = as_pixels(features), features[:, 0].numel()
        arrays = map(as_pixels, (gradient, output, passed))
        of_bias, product = _singles(_summed(_pass, values, ctx.mean, *arrays))
        of_weight = product * ctx.inverse
        factors = _singles([ctx.mean, ctx.scale, of_bias / count, of_weight * ctx.inverse / count])
        _input_gradient(values, factors, as_pixels(passed), as_pixels(result))
        of_residual = passed if ctx.needs_input_grad[1] else None
        return result, of_residual, torch.from_numpy(of_weight), torch.from_numpy(of_bias), None


def _summed(kernel: Callable, values: np.ndarray, *arguments: Any) -> np.ndarray:
    """Return a kernel's two sums for each channel."""
    sums = np.zeros((math.ceil(len(values) / _BLOCK), 2, values.shape[1]), np.float32)
    kernel(values, *arguments, sums)
    return sums.sum(axis=0, dtype=np.float64)


@compiled
def _moments(values: Any, origin: Any, sums: Any) -> None:
    for block in prange(len(sums)):
        for pixel in range(block * _BLOCK, min((block + 1) * _BLOCK, len(values))):
            for channel in range(len(origin)):
                value = number(values[pixel, channel]) - origin[channel]
                sums[block, 0, channel] += value
                sums[block, 1, channel] += value * value


@compiled
def _normalise(values: Any, mean: Any, scale: Any, shift: Any, added: Any, output: Any) -> None:
    for pixel in prange(len(values)):
        for channel in range(len(mean)):
            value = (number(values[pixel, channel]) - mean[channel]) * scale[channel]
            value += shift[channel]
            if added is not None:
                value += number(added[pixel, channel])
            output[pixel, channel] = stored(np.float32(0) if value <= 0 else value, output)


@compiled
def _pass(values: Any, mean: Any, gradients: Any, output: Any, passed: Any, sums: Any) -> None:
    """Take the gradients through the ReLU. Sum them, and their products with the centred values."""
    for block in prange(len(sums)):
        for pixel in range(block * _BLOCK, min((block + 1) * _BLOCK, len(values))):
            for channel in range(len(mean)):
                gradient = number(gradients[pixel, channel])
                gradient = gradient if output[pixel, channel] != 0 else np.float32(0)
                passed[pixel, channel] = stored(gradient, passed)
                centred = number(values[pixel, channel]) - mean[channel]
                sums[block, 0, channel] += gradient
                sums[block, 1, channel] += gradient * centred


@compiled
def _input_gradient(values: Any, factors: Any, passed: Any, result: Any) -> None:
    for pixel in prange(len(values)):
        for channel in range(values.shape[1]):
            mean, scale = factors[0, channel], factors[1, channel]
            centred = number(values[pixel, channel]) - mean
            common = factors[2, channel] + factors[3, channel] * centred
            gradient = scale * (number(passed[pixel, channel]) - common)
            result[pixel, channel] = stored(gradient, result)
