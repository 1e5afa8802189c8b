"""Max-pooling, which is a third of RefineNet-lw's time."""

from __future__ import annotations

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...models.bands import row_bands
from .choice import is_large_on_cpu, kernels_for


def max_pool(layer: Any, features: Tensor) -> Any:
    if layer.return_indices or features.dim() != 4:
        return nn.MaxPool2d.forward(layer, features)
    window = layer.kernel_size, layer.stride, layer.padding, layer.dilation, layer.ceil_mode
    if features.requires_grad and torch.is_grad_enabled():
        suits = window[:4] == (5, 1, 2, 1) and is_large_on_cpu(features)
        if suits and (kernels := kernels_for(features)):
            return kernels.MaxPool5x5.apply(features)
        return _WithShortIndices.apply(features, window)
    keeps_size = isinstance(window[2], int) and window[:4] == (2 * window[2] + 1, 1, window[2], 1)
    if keeps_size and features.is_cpu:
        return _sliding_maximum(features, layer.padding)
    return F.max_pool2d(features, *window)


def _sliding_maximum(features: Tensor, reach: int) -> Tensor:
    """Take 6 comparisons for 5x5, where torch takes 25 and also finds indices."""
    pooled, height = torch.empty_like(features), features.shape[2]
    side = 2 * reach + 1
    # Several bands at once, so that their overlap is small.
    starts = [rows.start for rows in row_bands(features)[::4]]
    for start, stop in zip(starts, [*starts[1:], height]):
        above, below = max(reach - start, 0), max(stop + reach - height, 0)
        band = features[:, :, start - reach + above : stop + reach]
        band = F.pad(band, (reach, reach, above, below), value=-math.inf)
        for dim in (2, 3):
            span = 1
            while span < side:
                step = min(span, side - span)
                length, span = band.shape[dim] - step, span + step
                band = torch.maximum(band.narrow(dim, 0, length), band.narrow(dim, step, length))
        pooled[:, :, start:stop] = band
    return pooled


class _WithShortIndices(torch.autograd.Function):
    """Torch keeps 64-bit indices, and the input, of which it needs only the shape."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, window: tuple) -> Tensor:
        pooled, indices = torch.ops.aten.max_pool2d_with_indices(features, *window)
        ctx.window, ctx.input = window, torch.empty_like(features, device='meta')
        short = features.shape[2:].numel() <= 2**15
        ctx.save_for_backward(indices.to(torch.int16 if short else torch.int32))
        return pooled

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        unread = torch.empty_like(ctx.input, dtype=gradient.dtype, device=gradient.device)
        backward = torch.ops.aten.max_pool2d_with_indices_backward
        return backward(gradient, unread, *ctx.window, ctx.saved_tensors[0].long()), None
