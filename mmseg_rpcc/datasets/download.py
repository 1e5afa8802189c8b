"""A public dataset, read as it was unpacked."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from ..errors import UsageError, require_choice
from .base import CheckedSegDataset
from .faults import report_fault
from .files import list_images, read_stems


class Frame(NamedTuple):
    """The files of one frame. ``label`` is ``None`` in a split that has none."""

    image: str
    label: str | None
    thermal: str | None = None


class DownloadedDataset(CheckedSegDataset):
    """Built from ``data_root`` and a ``split``. Every file that it will read must exist."""

    SPLITS: tuple[str, ...]
    """The first is the default."""
    TREE: str
    """What the download holds, an entry to a line."""
    SOURCE: str
    """Where to get it."""

    def __init__(self, data_root: str, split: str | None = None, **kwargs: Any) -> None:
        name = type(self).__name__
        self.split = split or self.SPLITS[0]
        require_choice(f"{name}'s split", self.split, self.SPLITS)
        for option in ('ann_file', 'data_prefix', 'img_suffix', 'seg_map_suffix'):
            if kwargs.get(option):
                raise UsageError(f'{name} finds its files by data_root and split: drop {option}')
        super().__init__(data_root=os.fspath(data_root), **kwargs)

    def frames(self) -> list[Frame]:
        raise NotImplementedError

    def join(self, *names: str) -> str:
        return os.path.join(self.data_root, *names)

    def existing(self, *names: str) -> str:
        """Return the path of something that the download must hold."""
        path = self.join(*names)
        if not os.path.exists(path):
            raise UsageError(f'{path} is missing. {self._layout()}')
        return path

    def images_in(self, folder: str, suffix: str = '') -> list[str]:
        return list_images(self.existing(folder), suffix)

    def listed(self, *lists: str) -> dict[str, str]:
        """Return each name in these list files, without its suffix, and the list that has it."""
        return {name: path for path in map(self.existing, lists) for name in read_stems(path)}

    def load_data_list(self) -> list[dict]:
        frames = self.frames()
        if not frames:
            raise UsageError(
                f'{self.data_root} holds no frame of the split {self.split}. {self._layout()}'
            )
        if self.reads_labels and frames[0].label is None:
            raise UsageError(
                f"{type(self).__name__}'s split {self.split} has no labels: use it as a target, "
                'or take LoadAnnotations out of its pipeline'
            )
        layout = self._layout()
        for image, label, thermal in frames:
            for path in (image, self.reads_labels and label, self.reads_thermal and thermal):
                if path and not os.path.isfile(path):
                    report_fault(f'{path}: No such file or directory', layout)
        return [self.describe(*frame) for frame in frames]

    def _layout(self) -> str:
        tree = ''.join(f'    {line.strip()}\n' for line in self.TREE.strip().splitlines())
        return (
            f'{type(self).__name__} expects, in {self.data_root}:\n{tree}'
            f'Download it from {self.SOURCE}. Shipped configs look in $RPCC_DATA, or else in data/'
        )
