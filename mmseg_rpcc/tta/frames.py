"""Tells a frame that a model can learn from from a camera's failure."""

from __future__ import annotations

from typing import Sequence

import torch
from torch import Tensor

LIMIT = 4096.0
"""Pixels are on the scale 0-255. A value this far outside it is as broken as an infinite one."""

_NOISE = 2.0
_BLANK_SHARE = 0.99
_STRIDE = 4


def is_sound(image: Tensor, cameras: Sequence[slice]) -> bool:
    """Whether a CHW image is finite, and the channels of each camera show something."""
    if image.is_floating_point() and not image.abs().max() <= LIMIT:
        return False
    return not any(_is_blank(image[camera, ::_STRIDE, ::_STRIDE].float()) for camera in cameras)


def made_finite(image: Tensor) -> Tensor:
    """Return a CHW image that the network can take, with black for what is not a number."""
    return image.float().nan_to_num().clamp(-LIMIT, LIMIT)


def _is_blank(pixels: Tensor) -> bool:
    """Black or white up to sensor noise, or one flat colour, but for a caption or a hot pixel."""
    flat = pixels == pixels.flatten(1).median(dim=1).values[:, None, None]
    kinds = torch.stack([pixels <= _NOISE, pixels >= 255 - _NOISE, flat])
    return bool(kinds.all(dim=1).float().mean((1, 2)).max() >= _BLANK_SHARE)
