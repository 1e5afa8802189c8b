"""Loads colour and thermal as one image, so that every geometric transform keeps them aligned."""

from __future__ import annotations

from typing import Sequence

import cv2
import mmcv
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS
from PIL import Image

from ...errors import UsageError
from .checked_loading import CheckedLoadImage, is_tiff, naming

# JPEG leaves a grey picture's channels a level or two apart; a palette leaves them far apart.
_GREY_TOLERANCE = 4
_EXIF_ORIENTATION = 0x0112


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
        path, thermal_path = results['img_path'], results.get('thermal_path')
        if thermal_path is None:
            pixels = read_channels(path)
            colour, thermal = pixels[..., :3], pixels[..., 3]
        else:
            colour = CheckedLoadImage()(dict(img_path=path))['img']
            thermal = read_thermal(thermal_path)
        image = self.stack(colour, thermal, thermal_path or path)
        return {**results, 'img': image, 'img_shape': image.shape[:2], 'ori_shape': image.shape[:2]}

    def stack(self, colour: np.ndarray, thermal: np.ndarray, name: str) -> np.ndarray:
        """Join an HW3 and an HW image. ``name`` is what a message calls the thermal one."""
        thermal = _one_channel(thermal, name)
        if thermal.shape != colour.shape[:2]:
            raise UsageError(
                f'{name}: the thermal image is {thermal.shape[1]}x{thermal.shape[0]}, '
                f'but its colour image is {colour.shape[1]}x{colour.shape[0]}'
            )
        if self.thermal_range is not None or thermal.dtype == np.uint16:
            low, high = self.thermal_range or (0, 65535)
            scaled = (thermal.astype(np.float32) - low) / np.float32((high - low) / 255)
            # Clipping would hide an infinite reading from the adapter's check.
            thermal = np.where(np.isfinite(scaled), scaled.clip(0, 255), scaled)
        return np.dstack([as_bytes(colour), thermal])


def as_bytes(colour: np.ndarray) -> np.ndarray:
    """Bring 16-bit colour down to 8 bits, as OpenCV does when it reads a colour file."""
    return (colour >> 8).astype(np.uint8) if colour.dtype == np.uint16 else colour


def read_channels(path: str) -> np.ndarray:
    """Return a four-channel file as stored, in BGR order."""
    with naming(path):
        pixels = _decode(path, cv2.IMREAD_UNCHANGED)
        if pixels.dtype == np.uint8 and is_tiff(path):
            # OpenCV multiplies such a file's colours by its fourth channel.
            pixels = mmcv.imread(path, 'unchanged', backend='pillow')
        elif not is_tiff(path):
            pixels = _upright(pixels, path)
    if pixels.ndim != 3 or pixels.shape[2] != 4:
        raise UsageError(
            f'{path}: there is no fourth channel to hold thermal. For separate files, give '
            'ImageFolderDataset data_prefix=dict(img_path=..., thermal_path=...)'
        )
    return pixels


def read_thermal(path: str) -> np.ndarray:
    """Return a thermal file at its own depth, with one channel or three."""
    with naming(path):
        return _decode(path, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)


def _decode(path: str, flags: int) -> np.ndarray:
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if pixels is None:
        raise ValueError(path)
    return pixels


def _upright(pixels: np.ndarray, path: str) -> np.ndarray:
    """Apply the EXIF orientation, which OpenCV ignores when it keeps a fourth channel."""
    with Image.open(path) as image:
        orientation = image.getexif().get(_EXIF_ORIENTATION) if 'exif' in image.info else 1
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return pixels[::rows, ::columns]


def _one_channel(thermal: np.ndarray, name: str) -> np.ndarray:
    if thermal.ndim == 2:
        return thermal
    channels = thermal[::4, ::4, :3]
    tolerance = _GREY_TOLERANCE * (257 if thermal.dtype == np.uint16 else 1)
    if np.ptp(channels, axis=2).mean() > tolerance:
        raise UsageError(f'{name}: the thermal image is in false colour; save it as grey levels')
    return thermal[..., channels.shape[2] // 2]
