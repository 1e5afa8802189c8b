"""Renders fog on a street scene."""

from __future__ import annotations

import os
import zlib
from pathlib import Path

import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

_HORIZON = 0.5
_FAR_BAND = 0.06


@TRANSFORMS.register_module()
class RenderFog(BaseTransform):
    """Blend an uncropped 0-255 image with airlight, taking the scene to be a flat road.

    ``I' = I t + 255 A (1 - t)`` with ``t = exp(-b d)``. The depth ``d`` is 1 down to just below
    the middle row, and falls from there. A frame always gets the same fog, which its file's
    stem seeds.

    Args:
        density: The range of ``b``.
        airlight: The range of ``A``.
        seed: Gives every frame another fog.
    """

    def __init__(
        self,
        density: tuple[float, float] = (1.4, 2.2),
        airlight: tuple[float, float] = (0.70, 0.85),
        seed: int = 0,
    ) -> None:
        self.density = density
        self.airlight = airlight
        self.seed = seed

    def transform(self, results: dict) -> dict:
        image = results['img']
        path = results.get('img_path')
        frame = os.fsencode(Path(path).stem) if path else image.tobytes()
        generator = np.random.default_rng([self.seed, zlib.crc32(frame)])
        density = generator.uniform(*self.density)
        airlight = 255 * generator.uniform(*self.airlight)

        rows = np.arange(len(image), dtype=np.float32) / len(image)
        depth = _FAR_BAND / np.maximum(rows - _HORIZON, _FAR_BAND)
        transmission = np.exp(-density * depth).reshape(-1, *[1] * (image.ndim - 1))
        foggy = image * transmission + airlight * (1 - transmission)
        results['img'] = (foggy.round() if image.dtype == np.uint8 else foggy).astype(image.dtype)
        return results
