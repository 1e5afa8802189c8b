"""Reads ordinary 8-bit PNGs with Rust's decoder, which is twice as fast as libpng.

Any other file, or one that it cannot decode, gives ``None`` and is left to mmseg's loaders.
"""

from __future__ import annotations

import os
import re
import struct
from pathlib import Path

import cv2
import kornia_rs
import numpy as np

_START = b'\x89PNG\r\n\x1a\n\0\0\0\rIHDR'
_GREY, _RGB, _PALETTE = 0, 2, 3
# Rust allocates what a damaged header claims, and panics if it cannot.
_MOST_PIXELS = 2**27
# OpenCV turns a picture as its EXIF says, and has its own idea of an animation's first frame.
_SPECIAL = re.compile(b'eXIf|acTL|..XtRaw profile')


def png_colour(path: str) -> np.ndarray | None:
    """Return HW3 in BGR order."""
    pixels = _decode(path, 'rgb', (_RGB,))
    return None if pixels is None else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR, dst=pixels)


def png_ids(path: str) -> np.ndarray | None:
    """Return a label's HW grey values, or its indices into a palette."""
    pixels = _decode(path, 'mono', (_GREY, _PALETTE))
    return None if pixels is None else pixels[..., 0]


def _decode(path: str, mode: str, kinds: tuple[int, ...]) -> np.ndarray | None:
    if Path(path).suffix.lower() != '.png' or not os.path.isfile(path):
        return None
    data = Path(path).read_bytes()
    try:
        start, width, height, depth, kind, interlaced = struct.unpack_from('>16sIIBBxx?', data)
        ordinary = (start, depth, interlaced) == (_START, 8, False) and kind in kinds
        if not (ordinary and 0 < width * height <= _MOST_PIXELS) or _has_special_chunk(data):
            return None
        return kornia_rs.io.decode_image_png_u8(data, (height, width), mode)
    except Exception:  # It has no class of its own.
        return None


def _has_special_chunk(data: bytes) -> bool:
    place = 8
    while place < len(data) and not _SPECIAL.match(data, place + 4):
        place += 12 + int.from_bytes(data[place : place + 4], 'big')
    return place < len(data)
