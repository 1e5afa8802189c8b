"""What the colour-thermal datasets share: splits by part and by time of day."""

from __future__ import annotations

from typing import Iterable, Sequence

from .download import DownloadedDataset, Frame

_TIMES = ('day', 'night')


def splits_of(parts: Sequence[str]) -> tuple[str, ...]:
    return ('all', *parts, *_TIMES, *(f'{part}_{time}' for part in parts for time in _TIMES))


class DayNightDataset(DownloadedDataset):
    """A split is a part (``train``), a time (``day``), both (``train_day``), or ``all``."""

    PARTS: tuple[str, ...] = ('train', 'val', 'test')
    SPLITS = splits_of(PARTS)

    def timed_frames(self, parts: list[str]) -> Iterable[tuple[str, Frame]]:
        """Yield the time and the files of each frame in these parts."""
        raise NotImplementedError

    def chosen(self, choices: Sequence[str]) -> list[str]:
        """Return the one that the split names, or else all."""
        return [each for each in choices if each in self.split.split('_')] or list(choices)

    @property
    def times(self) -> list[str]:
        return self.chosen(_TIMES)

    def frames(self) -> list[Frame]:
        frames = self.timed_frames(self.chosen(self.PARTS))
        return [frame for time, frame in frames if time in self.times]
