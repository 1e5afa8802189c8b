"""What the colour-thermal datasets share: splits by list and by time of day."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from ..errors import UsageError, require_choice
from .base import CheckedSegDataset

_TIMES = ('day', 'night')


class Frame(NamedTuple):
    """The files of one frame. Without a thermal file, thermal is the image's fourth channel."""

    image: str
    thermal: str | None
    label: str
    at_night: bool


class DayNightDataset(CheckedSegDataset):
    """A download with named parts, such as ``train``, each of which has day and night frames.

    Args:
        split: A part, a time (``day`` or ``night``), both (``train_day``), or ``all``.
    """

    PARTS: tuple[str, ...] = ('train', 'val', 'test')
    LAYOUT: str
    """Ends the message about a file or folder that is missing."""

    def __init__(self, data_root: str, split: str = 'all', **kwargs: Any) -> None:
        combined = [f'{part}_{time}' for part in self.PARTS for time in _TIMES]
        choices = (*self.PARTS, *_TIMES, *combined, 'all')
        require_choice(f"{type(self).__name__}'s split", split, choices)
        if kwargs.get('ann_file'):
            raise UsageError(f'{type(self).__name__} takes a split, and no ann_file')
        self.split = split
        super().__init__(data_root=os.fspath(data_root), **kwargs)

    def frames(self, part: str | None) -> list[Frame]:
        """Return the frames of one part, or of all."""
        raise NotImplementedError

    def path(self, *names: str) -> str:
        """Return the path of something that the download must hold."""
        path = os.path.join(self.data_root, *names)
        if not os.path.exists(path):
            raise UsageError(f'{path} is missing. {self.LAYOUT}')
        return path

    def load_data_list(self) -> list[dict]:
        words = self.split.split('_')
        frames = self.frames(words[0] if words[0] in self.PARTS else None)
        if words[-1] in _TIMES:
            frames = [frame for frame in frames if frame.at_night == (words[-1] == 'night')]
        if not frames:
            raise UsageError(f'{self.data_root} holds no frame of the split {self.split}')
        for frame in frames:
            thermal = frame.thermal if self.reads_thermal else None
            for path in filter(None, (frame.image, thermal, self.reads_labels and frame.label)):
                if not os.path.isfile(path):
                    raise UsageError(f'{path} is missing. {self.LAYOUT}')
        return [self.describe(frame.image, frame.label, frame.thermal) for frame in frames]
