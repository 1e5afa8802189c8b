"""Tells a frame that a model can learn from from a camera's failure."""

from __future__ import annotations

from typing import Mapping

import torch
from torch import Tensor

LIMIT = 4096.0
"""Pixels are on the scale 0-255. A value this far outside it is as broken as an infinite one."""

_NOISE = 4.0
_BLANK_SHARE = 0.99
_STRIDE = 4


def fault_of(image: Tensor, cameras: Mapping[str, slice]) -> str | None:
    """Say why a CHW image cannot be learnt from, given the channels of each camera."""
    if image.dtype != torch.uint8 and not image.float().abs().max() <= LIMIT:
        return 'it has pixels that are not finite, or far outside 0-255'
    for name, channels in cameras.items():
        pixels = image[channels, ::_STRIDE, ::_STRIDE].float()
        # An image without thermal goes on to the preprocessor, which says so.
        if len(pixels) and _is_blank(pixels):
            return f'its {name} image is blank'
    return None


def made_finite(image: Tensor) -> Tensor:
    """Return a CHW image that the network can take, with black for what is not a number."""
    return image.float().nan_to_num().clamp(-LIMIT, LIMIT)


def _is_blank(pixels: Tensor) -> bool:
    """One colour up to sensor noise, but for a caption or a hot pixel."""
    median = pixels.flatten(1).median(dim=1).values[:, None, None]
    # Raw 16-bit thermal shows a whole scene within a level or two of the 255.
    fine = len(pixels) == 1 and 1 < median < 254 and not pixels.equal(pixels.round())
    flat = (pixels - median).abs() <= (_NOISE / 257 if fine else _NOISE)
    return bool(flat.all(dim=0).float().mean() >= _BLANK_SHARE)
