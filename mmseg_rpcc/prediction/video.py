"""Reads and writes videos."""

from __future__ import annotations

from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator

import cv2
import numpy as np

from ..errors import UsageError

_USUAL_RATE = 25.0
# Containers often state a frame or two more than they hold.
_SHORTFALL = 3


class Video:
    """The BGR frames of a file. One that ends early raises after its last sound frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Absolute, or a name such as rtsp:x would be taken for an address.
        self.capture = cv2.VideoCapture(str(path.resolve()))
        self.rate = self.capture.get(cv2.CAP_PROP_FPS) or _USUAL_RATE
        self.length = max(int(self.capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def __iter__(self) -> Iterator[np.ndarray]:
        count = 0
        while (frame := self.capture.read()[1]) is not None:
            count += 1
            yield frame
        if count == 0:
            raise UsageError(f'{self.path}: the file is truncated, damaged or not a video')
        if count + max(_SHORTFALL, self.length // 50) < self.length:
            raise UsageError(f'{self.path}: only {count} of its {self.length} frames can be read')


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that appends a frame. The first one sets the size."""
    writers: list[cv2.VideoWriter] = []

    def append(frame: np.ndarray) -> None:
        if not writers:
            codec = cv2.VideoWriter.fourcc(*'mp4v')
            writers.append(cv2.VideoWriter(str(path.resolve()), codec, rate, frame.shape[1::-1]))
            if not writers[0].isOpened():
                raise OSError(f'{path} could not be written')
        writers[0].write(frame)

    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield append
    finally:
        for writer in writers:
            writer.release()
