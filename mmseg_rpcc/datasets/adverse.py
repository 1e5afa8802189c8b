"""ACDC (Sakaridis, Dai and Van Gool, 2021) and Dark Zurich (2019), which are laid out alike."""

from __future__ import annotations

import os
from pathlib import PurePath
from typing import Any, Sequence

from mmseg.registry import DATASETS

from ..errors import UsageError, require_choice
from .cityscapes import CityscapesLikeDataset
from .download import Frame

_SUFFIX = '_rgb_anon.png'
_CONDITIONS = ('fog', 'night', 'rain', 'snow')


class _AdverseDataset(CityscapesLikeDataset):
    SPLITS = ('train', 'val', 'test')
    LABELLED: tuple[str, ...]

    def _frames_in(self, folder: str) -> list[Frame]:
        """Return the frames below ``rgb_anon/folder``, less the clear-weather references."""
        frames = []
        for name in self.images_in(f'rgb_anon/{folder}', _SUFFIX):
            stem = name[: -len(_SUFFIX)]
            if not any(part.endswith('_ref') for part in PurePath(stem).parts):
                label = self.join('gt', folder, f'{stem}_gt_labelTrainIds.png')
                image = self.join('rgb_anon', folder, name)
                frames.append(Frame(image, label if self.split in self.LABELLED else None))
        return frames

    def _has(self, folder: str) -> bool:
        return os.path.isdir(self.join('rgb_anon', folder))


@DATASETS.register_module()
class ACDCDataset(_AdverseDataset):
    """Reads the download, or DAFormer's flattened ``rgb_anon/<split>``.

    Args:
        conditions: Any of fog, night, rain and snow; by default all.
    """

    LABELLED = ('train', 'val')
    TREE = """
        rgb_anon/{fog,night,rain,snow}/{train,val,test}/<sequence>/*_rgb_anon.png
        gt/{fog,night,rain,snow}/{train,val}/<sequence>/*_gt_labelTrainIds.png
    """
    SOURCE = 'https://acdc.vision.ee.ethz.ch (rgb_anon_trainvaltest, gt_trainval)'

    def __init__(
        self,
        data_root: str,
        split: str | None = None,
        conditions: str | Sequence[str] | None = None,
        **kwargs: Any,
    ) -> None:
        chosen = [conditions] if isinstance(conditions, str) else conditions or _CONDITIONS
        for condition in chosen:
            require_choice('each of conditions', condition, _CONDITIONS)
        self.conditions = [condition for condition in _CONDITIONS if condition in chosen]
        super().__init__(data_root, split, **kwargs)

    def frames(self) -> list[Frame]:
        folders = [f'{condition}/{self.split}' for condition in self.conditions]
        if not all(map(self._has, folders)) and self._has(self.split):
            folders = [f'{self.split}/{condition}' for condition in self.conditions]
            if len(self.conditions) == len(_CONDITIONS):
                folders = [self.split]
            elif not all(map(self._has, folders)):
                raise UsageError(
                    f'{self.join("rgb_anon", self.split)} is flattened, so it does not tell the '
                    'conditions apart: keep the downloaded rgb_anon/<condition>/ folders beside it'
                )
        return [frame for folder in folders for frame in self._frames_in(folder)]


@DATASETS.register_module()
class DarkZurichNightDataset(_AdverseDataset):
    """The night frames, without the day references that mmseg's class would take for them."""

    LABELLED = ('val',)
    TREE = """
        rgb_anon/{train,val,test}/night/<sequence>/*_rgb_anon.png
        gt/val/night/<sequence>/*_gt_labelTrainIds.png
    """
    SOURCE = 'https://www.trace.ethz.ch/publications/2019/GCMA_UIoU'

    def frames(self) -> list[Frame]:
        night = f'{self.split}/night'
        # DAFormer's users flatten val. The training folder also holds day and twilight.
        flattened = self.split != 'train' and not self._has(night) and self._has(self.split)
        return self._frames_in(self.split if flattened else night)
