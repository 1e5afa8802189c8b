"""MFNet (Ha et al., IROS 2017), and MSRS (Tang et al., 2022), which reworks its frames."""

from __future__ import annotations

import os
import re
from typing import Iterator

from mmseg.registry import DATASETS

from ..errors import UsageError
from .day_night import DayNightDataset, splits_of
from .download import Frame

_COLOURS = {
    'unlabelled': [0, 0, 0],
    'car': [64, 0, 128],
    'person': [64, 64, 0],
    'bike': [0, 128, 192],
    'curve': [0, 0, 192],
    'car_stop': [128, 128, 0],
    'guardrail': [64, 64, 128],
    'color_cone': [192, 128, 128],
    'bump': [192, 64, 0],
}


@DATASETS.register_module()
class MFNetDataset(DayNightDataset):
    """MF-1 is ``train_day``, ``val_day`` and ``test_night``; MF-2 is ``day`` and ``night``.

    The lists' ``_flip`` names are left out, whether or not their files were made.
    """

    METAINFO = dict(classes=tuple(_COLOURS), palette=list(_COLOURS.values()))
    TREE = """
        images/00001D.png
        labels/00001D.png
        {train,val,test}.txt
    """
    SOURCE = 'https://www.mi.t.u-tokyo.ac.jp/static/projects/mil_multispectral'

    def timed_frames(self, parts: list[str]) -> Iterator[tuple[str, Frame]]:
        for name, source in self.listed(*(f'{part}.txt' for part in parts)).items():
            if not name.endswith('_flip'):
                image, label = (self.join(kind, f'{name}.png') for kind in ('images', 'labels'))
                yield _time(name, source), Frame(image, label)


@DATASETS.register_module()
class MSRSDataset(DayNightDataset):
    """MFNet's classes, with colour and thermal in separate files."""

    METAINFO = MFNetDataset.METAINFO
    PARTS = ('train', 'test')
    SPLITS = splits_of(PARTS)
    TREE = '{train,test}/{vi,ir,Segmentation_labels}/00537D.png'
    SOURCE = 'https://github.com/Linfeng-Tang/MSRS'

    def timed_frames(self, parts: list[str]) -> Iterator[tuple[str, Frame]]:
        for part in parts:
            for name in self.images_in(f'{part}/vi'):
                files = (
                    self.join(part, kind, name) for kind in ('vi', 'Segmentation_labels', 'ir')
                )
                yield _time(os.path.splitext(name)[0], self.join(part, 'vi')), Frame(*files)


def _time(name: str, source: str) -> str:
    if not re.fullmatch(r'\w+[DN]', name):
        raise UsageError(f'{source}: {name!r} is not the name of a frame, such as 00001D or 00701N')
    return 'night' if name.endswith('N') else 'day'
