"""MFNet (Ha et al., IROS 2017), and MSRS (Tang et al., 2022), which reworks its frames."""

from __future__ import annotations

import os
import re

from mmseg.registry import DATASETS

from ..errors import UsageError
from .day_night import DayNightDataset, Frame
from .files import list_images, read_stems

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
    LAYOUT = (
        'MFNet holds images/, labels/, train.txt, val.txt and test.txt. Shipped configs look for '
        'it in $RPCC_DATA/ir_seg_dataset (by default data/ir_seg_dataset)'
    )

    def frames(self, part: str | None) -> list[Frame]:
        lists = [self.path(f'{each}.txt') for each in ([part] if part else self.PARTS)]
        names = {name: path for path in lists for name in read_stems(path)}
        return [
            Frame(
                image=os.path.join(self.data_root, 'images', f'{name}.png'),
                thermal=None,
                label=os.path.join(self.data_root, 'labels', f'{name}.png'),
                at_night=_at_night(name, source),
            )
            for name, source in names.items()
            if not name.endswith('_flip')
        ]


@DATASETS.register_module()
class MSRSDataset(DayNightDataset):
    """MFNet's classes, with colour and thermal in separate files."""

    METAINFO = MFNetDataset.METAINFO
    PARTS = ('train', 'test')
    LAYOUT = 'MSRS holds train/ and test/, each with vi/, ir/ and Segmentation_labels/'

    def frames(self, part: str | None) -> list[Frame]:
        return [
            Frame(
                image=os.path.join(self.data_root, each, 'vi', name),
                thermal=os.path.join(self.data_root, each, 'ir', name),
                label=os.path.join(self.data_root, each, 'Segmentation_labels', name),
                at_night=_at_night(os.path.splitext(name)[0], self.path(each, 'vi')),
            )
            for each in ([part] if part else self.PARTS)
            for name in list_images(self.path(each, 'vi'))
        ]


def _at_night(name: str, source: str) -> bool:
    if not re.fullmatch(r'\w+[DN]', name):
        raise UsageError(f'{source}: {name!r} is not the name of a frame, such as 00001D or 00701N')
    return name.endswith('N')
