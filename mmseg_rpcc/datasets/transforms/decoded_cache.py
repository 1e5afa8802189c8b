"""Keeps decoded pixels on disk, since decoding a PNG takes most of a sample's time."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Callable

import numpy as np

from ...atomic import shared_whole


def decoded(
    folder: str | None, path: str, options: object, decode: Callable[[], np.ndarray]
) -> np.ndarray:
    """Return ``decode()``, from ``folder`` if it has seen this version of the file already."""
    if folder is None or not os.path.isfile(path):
        return decode()
    status = os.stat(path)
    described = os.path.realpath(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns
    name = hashlib.sha256(ascii((described, options)).encode()).hexdigest()[:32]
    cached = Path(folder, f'{name}.npy')
    try:
        # Copied on writing, so that a transform may work in place.
        return np.asarray(np.load(cached, mmap_mode='c'))
    except (FileNotFoundError, ValueError, EOFError):
        pixels = decode()
    with shared_whole(cached) as partial:
        np.save(partial, pixels)
    return pixels
