"""Writes a file whole or not at all."""

from __future__ import annotations

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator


@contextmanager
def written_whole(path: Path, durable: bool = False) -> Iterator[Path]:
    """Yield a hidden path to write to, which then takes the place of ``path``.

    Its name is fixed, so that what a killed process left is written over the next time.

    Args:
        durable: Wait for the disk, so that the file also outlasts a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f'.partial.{path.name}')
    try:
        yield partial
        if durable:
            with open(partial, 'rb+') as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def shared_whole(path: Path) -> Iterator[Path]:
    """``written_whole`` for a cache, whose file several processes may write at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as own:
        yield Path(own, path.name)
        Path(own, path.name).replace(path)
