"""Works through logits a few rows at a time, so that nothing of their full size is kept.

A band fits the processor's cache, and the backward pass computes it again.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Callable, Iterator, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from .first_order import first_order_only
from .numerics import at_least_float32

# Values in a band. A GPU gains only memory from bands, and pays for each one's launches.
_CPU_VALUES, _GPU_VALUES = 2**19, 2**24


def row_bands(maps: Tensor, height: int | None = None) -> list[slice]:
    """Split the rows of BCHW maps, or those that they would have at another height."""
    height = height or maps.shape[2]
    step = max((_CPU_VALUES if maps.is_cpu else _GPU_VALUES) // maps[:, :, 0].numel(), 1)
    return [slice(top, min(top + step, height)) for top in range(0, height, step)]


def band_sums(
    function: Callable[..., Sequence[Tensor]],
    logits: Sequence[Tensor],
    size: Sequence[int],
    align_corners: bool = False,
) -> tuple[Tensor, ...]:
    """Add up each result of ``function(rows, *bands)`` over bilinearly resized BCHW logits.

    The logits have one shape, and only they get gradients. Autocast is off inside.
    """
    with torch.autocast(logits[0].device.type, enabled=False):
        wide = [_widened(each, size[1], align_corners) for each in logits]
        return _BandSums.apply(function, size[0], align_corners, *wide)


def _widened(logits: Tensor, width: int, align_corners: bool) -> Tensor:
    logits = at_least_float32(logits)
    if logits.shape[3] == width:
        return logits
    size = logits.shape[2], width
    return F.interpolate(logits.contiguous(), size, mode='bilinear', align_corners=align_corners)


def _plan(wide: Tensor, height: int, align_corners: bool) -> Iterator[tuple[slice, slice, Any]]:
    """Yield each band's rows, the rows of ``wide`` that it reads, and the map between them."""
    if wide.shape[2] == height:
        yield from ((rows, rows, Tensor.contiguous) for rows in row_bands(wide))
        return
    weights, reads = _row_weights(wide.shape[2], height, align_corners, wide.dtype, wide.device)
    for rows in row_bands(wide, height):
        read = slice(reads[rows.start][0], reads[rows.stop - 1][1])
        yield rows, read, lambda part, mix=weights[rows, read]: _mixed(mix, part)


def _mixed(mix: Tensor, part: Tensor) -> Tensor:
    planes = part.flatten(0, 1)
    return torch.bmm(mix.expand(len(planes), -1, -1), planes).unflatten(0, part.shape[:2])


@lru_cache(maxsize=8)
@torch.inference_mode(False)
def _row_weights(
    given: int, wanted: int, align_corners: bool, dtype: torch.dtype, device: torch.device
) -> tuple[Tensor, list[tuple[int, int]]]:
    """Return linear interpolation as a matrix, and the span of each of its rows that is not 0."""
    identity = torch.eye(given, dtype=dtype)[None]
    weights = F.interpolate(identity, wanted, mode='linear', align_corners=align_corners)[0].T
    firsts = (weights > 0).byte().argmax(dim=1).tolist()
    return weights.contiguous().to(device), [(first, min(first + 2, given)) for first in firsts]


class _BandSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, function: Callable, height: int, corners: bool, *wide: Tensor) -> tuple:
        ctx.save_for_backward(*wide)
        ctx.function, ctx.plan = function, list(_plan(wide[0], height, corners))
        parts = (
            function(rows, *(resize(each[:, :, read]) for each in wide))
            for rows, read, resize in ctx.plan
        )
        totals = next(parts)
        for part in parts:
            torch._foreach_add_(totals, part)
        return tuple(totals)

    @staticmethod
    @first_order_only
    def backward(ctx: Any, *sum_gradients: Tensor) -> tuple:
        wide = ctx.saved_tensors
        gradients = [each.new_zeros(each.shape) for each in wide]
        for rows, read, resize in ctx.plan:
            parts = [each[:, :, read].detach().requires_grad_() for each in wide]
            with torch.enable_grad(), torch.autocast(wide[0].device.type, enabled=False):
                sums = ctx.function(rows, *map(resize, parts))
                outputs, seeds = zip(*(p for p in zip(sums, sum_gradients) if p[0].requires_grad))
                found = torch.autograd.grad(outputs, parts, seeds)
            for gradient, part in zip(gradients, found):
                gradient[:, :, read] += part
        return (None, None, None, *gradients)
