"""Sliding-window prediction with all windows in one batch."""

from __future__ import annotations

import itertools
from typing import Callable, Sequence

import torch
from torch import Tensor


def slide(
    predict: Callable[[Tensor], Tensor], images: Tensor, crop: Sequence[int], stride: Sequence[int]
) -> Tensor:
    """Average the predictions of overlapping windows. The last in a row ends at the border.

    ``predict`` may give its output at a lower resolution, by a whole factor that also divides the
    images' size and the stride.
    """
    size = images.shape[2:]
    height, width = (min(side, wanted) for side, wanted in zip(size, crop))
    starts = (
        [*range(0, side - window, step), side - window]
        for side, window, step in zip(size, (height, width), stride)
    )
    corners = list(itertools.product(*starts))
    windows = [images[..., top : top + height, left : left + width] for top, left in corners]
    outputs = predict(torch.cat(windows)).split(len(images))

    rows, columns = outputs[0].shape[2:]
    factor = height // rows
    total = outputs[0].new_zeros(*outputs[0].shape[:2], size[0] // factor, size[1] // factor)
    counts = total.new_zeros(total.shape[2:])
    for (top, left), output in zip(corners, outputs):
        top, left = top // factor, left // factor
        total[..., top : top + rows, left : left + columns] += output
        counts[top : top + rows, left : left + columns] += 1
    return total / counts
