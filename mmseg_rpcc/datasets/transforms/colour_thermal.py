"""Loads colour and thermal as one image, so that every geometric transform keeps them aligned."""

from __future__ import annotations

import os
from typing import Sequence

import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ...errors import UsageError
from .pictures import (
    Picture,
    as_bytes,
    fits_bytes,
    is_16_bit,
    is_unit_scaled,
    read_channels,
    read_colour,
    read_thermal,
)

# JPEG leaves a grey picture's channels a level or two apart; a palette leaves them far apart.
_GREY_TOLERANCE = 4


@TRANSFORMS.register_module()
class LoadColourThermal(BaseTransform):
    """Load an HW4 image: blue, green, red and thermal, all on the scale 0-255.

    Thermal comes from ``thermal_path`` if the dataset gives one, and otherwise from the image's
    fourth channel. The image is float32 where thermal has more than 8 bits.

    Args:
        thermal_range: The stored values that become 0 and 255; by default, the type's range.
    """

    def __init__(self, thermal_range: Sequence[float] | None = None) -> None:
        if thermal_range is not None and not thermal_range[0] < thermal_range[1]:
            raise UsageError(f'thermal_range is (low, high); got {thermal_range}')
        self.thermal_range = thermal_range

    def transform(self, results: dict) -> dict:
        image = self.load(results['img_path'], results.get('thermal_path'))
        return {**results, 'img': image, 'img_shape': image.shape[:2], 'ori_shape': image.shape[:2]}

    def load(self, image: Picture, thermal: Picture | None) -> np.ndarray:
        """Join two files or arrays, or take thermal from the first one's fourth channel."""
        source = image if thermal is None else thermal
        name = 'the array' if isinstance(source, np.ndarray) else os.fspath(source)
        if thermal is None:
            pixels = read_channels(image)
            colour, thermal = as_bytes(pixels[..., :3]), pixels[..., 3]
        else:
            colour, thermal = read_colour(image), read_thermal(thermal)
        thermal = _one_channel(thermal, name)
        if thermal.shape != colour.shape[:2]:
            raise UsageError(
                f'{name}: the thermal image is {thermal.shape[1]}x{thermal.shape[0]}, '
                f'but its colour image is {colour.shape[1]}x{colour.shape[0]}'
            )
        return np.dstack([colour, self._scaled(thermal, name)])

    def _scaled(self, thermal: np.ndarray, name: str) -> np.ndarray:
        if self.thermal_range is None and fits_bytes(thermal):
            return thermal.astype(np.uint8, copy=False)
        if self.thermal_range is None and not is_16_bit(thermal):
            if thermal.dtype.kind != 'f' or is_unit_scaled(thermal):
                raise UsageError(
                    f'{name}: the scale of {thermal.dtype} values from {thermal.min()} to '
                    f'{thermal.max()} is unknown: give LoadColourThermal a thermal_range'
                )
            return thermal.astype(np.float32)
        low, high = self.thermal_range or (0, 65535)
        scaled = (thermal.astype(np.float32) - low) / np.float32((high - low) / 255)
        # Clipping would hide an infinite reading from the adapter's check.
        return np.where(np.isfinite(scaled), scaled.clip(0, 255), scaled)


def _one_channel(thermal: np.ndarray, name: str) -> np.ndarray:
    if thermal.ndim == 2:
        return thermal
    channels = thermal[::4, ::4, :3]
    tolerance = _GREY_TOLERANCE * (257 if is_16_bit(thermal) else 1)
    if np.ptp(channels, axis=2).mean() > tolerance:
        raise UsageError(f'{name}: the thermal image is in false colour; save it as grey levels')
    return thermal[..., channels.shape[2] // 2]
