"""5x5 max-pooling, as a maximum along each row and then along each column.

One byte a value records both choices. The kernels take arrays of (lines, length, values).
"""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
import torch
from numba import prange
from torch import Tensor

from ....models.first_order import first_order_only
from .base import as_pixels, compiled, number, stored

_REACH = 2
_SIDE = 2 * _REACH + 1
_NOWHERE = 15


class MaxPool5x5(torch.autograd.Function):
    """For channels-last features, which keep their size. Ties go where torch sends them."""

    @staticmethod
    @torch._disable_dynamo
    def forward(ctx: Any, features: Tensor) -> Tensor:
        choices = torch.zeros_like(features, dtype=torch.uint8)
        pooled = _along(2, _maximum, _along(3, _maximum, features, choices), choices)
        ctx.save_for_backward(choices)
        return pooled

    @staticmethod
    @first_order_only
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        (choices,) = ctx.saved_tensors
        gradient = gradient.contiguous(memory_format=torch.channels_last)
        return _along(3, _gather, _along(2, _gather, gradient, choices), choices)


def _along(dim: int, kernel: Callable, values: Tensor, choices: Tensor) -> Tensor:
    results = torch.empty_like(values)
    lines, length = len(values) * values.shape[2:dim].numel(), values.shape[dim]
    arrays = (as_pixels(each).reshape(lines, length, -1) for each in (values, results, choices))
    kernel(*arrays, 4 * (dim - 2))
    return results


@compiled
def _maximum(values: Any, maxima: Any, choices: Any, shift: int) -> None:
    length = values.shape[1]
    for place in prange(len(values) * length):
        line, centre = divmod(np.int64(place), length)
        for index in range(values.shape[2]):
            first = max(centre - _REACH, 0)
            best, choice = values[line, first, index], np.uint8(first - centre + _REACH)
            for tap in range(1, _SIDE):
                # Past a border, the last value is read again.
                other = min(max(centre - _REACH + tap, 0), length - 1)
                value = values[line, other, index]
                wins = (number(value) > number(best)) | np.isnan(number(value))
                best = value if wins else best
                choice = np.uint8(other - centre + _REACH) if wins else choice
            maxima[line, centre, index] = best
            choices[line, centre, index] |= choice * np.uint8(1 << shift)


@compiled
def _gather(gradients: Any, sums: Any, choices: Any, shift: int) -> None:
    length, mask = gradients.shape[1], np.uint8(15 << shift)
    for place in prange(len(gradients) * length):
        line, own = divmod(np.int64(place), length)
        for index in range(gradients.shape[2]):
            total = np.float32(0)
            for tap in range(_SIDE):
                centre = own + _REACH - tap
                wanted = np.uint8((tap if 0 <= centre < length else _NOWHERE) << shift)
                centre = min(max(centre, 0), length - 1)
                gradient = number(gradients[line, centre, index])
                chosen = np.uint8(choices[line, centre, index] & mask) == wanted
                total += gradient if chosen else np.float32(0)
            sums[line, own, index] = stored(total, sums)
