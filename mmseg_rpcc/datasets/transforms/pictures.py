"""Reads colour and thermal pictures, from files or from arrays in OpenCV's BGR order."""

from __future__ import annotations

import os
from typing import Union

import cv2
import mmcv
import numpy as np
from PIL import Image

from ...errors import UsageError
from .checked_loading import CheckedLoadImage, is_tiff, naming

Picture = Union[np.ndarray, str, os.PathLike]

_EXIF_ORIENTATION = 0x0112


def as_bytes(colour: np.ndarray) -> np.ndarray:
    """Bring colour to the scale 0-255: as 8 bits, or as floats if that is what it is."""
    if fits_bytes(colour):
        return colour.astype(np.uint8, copy=False)
    if is_16_bit(colour):
        return (colour >> 8).astype(np.uint8)
    if colour.dtype.kind != 'f' or is_unit_scaled(colour):
        raise UsageError(
            f'colour must be on the scale 0-255, or have 16 bits; got {colour.dtype} values from '
            f'{colour.min()} to {colour.max()}'
        )
    return colour.astype(np.float32)


def fits_bytes(pixels: np.ndarray) -> bool:
    """Also true of 8-bit values in a wider type, as stacking them with deeper ones leaves them."""
    if pixels.dtype == np.uint8:
        return True
    return pixels.dtype.kind in 'iu' and pixels.min() >= 0 and pixels.max() <= 255


def is_16_bit(pixels: np.ndarray) -> bool:
    return pixels.dtype.kind == 'u' and pixels.itemsize == 2


def is_unit_scaled(pixels: np.ndarray) -> bool:
    return 0 <= pixels.min() < pixels.max() <= 1


def read_colour(picture: Picture) -> np.ndarray:
    """Return HW3 on the scale 0-255."""
    if not isinstance(picture, np.ndarray):
        return CheckedLoadImage()(dict(img_path=os.fspath(picture)))['img']
    pixels = _checked(picture, 'the image', (1, 3, 4))
    return as_bytes(pixels[..., :3] if pixels.shape[2] > 1 else pixels.repeat(3, axis=2))


def read_channels(picture: Picture) -> np.ndarray:
    """Return four channels as stored."""
    if isinstance(picture, np.ndarray):
        return _checked(picture, 'with no thermal image beside it, the image', (4,))
    path = os.fspath(picture)
    with naming(path):
        pixels = _decode(path, cv2.IMREAD_UNCHANGED)
        if pixels.dtype == np.uint8 and is_tiff(path):
            # OpenCV multiplies such a file's colours by its fourth channel.
            exact = mmcv.imread(path, 'unchanged', backend='pillow')
            # Pillow drops a channel that is not marked as alpha, which OpenCV leaves alone.
            pixels = exact if exact.shape[2:] == pixels.shape[2:] else pixels
        elif not is_tiff(path):
            pixels = _upright(pixels, path)
    if pixels.ndim != 3 or pixels.shape[2] != 4:
        raise UsageError(
            f'{path}: there is no fourth channel to hold thermal. For separate files, give '
            'ImageFolderDataset data_prefix=dict(img_path=..., thermal_path=...)'
        )
    return pixels


def read_thermal(picture: Picture) -> np.ndarray:
    """Return one channel or three, at their own depth."""
    if isinstance(picture, np.ndarray):
        return _checked(picture, 'thermal', (1, 3))
    path = os.fspath(picture)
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


def _checked(array: np.ndarray, name: str, channels: tuple[int, ...]) -> np.ndarray:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] not in channels or not pixels.size:
        counts = ' or '.join(map(str, channels))
        raise UsageError(f'{name} must be height x width x {counts}; got the shape {array.shape}')
    return pixels
