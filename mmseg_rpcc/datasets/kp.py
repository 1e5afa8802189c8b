"""KAIST's pedestrian frames (Hwang et al., 2015) with the labels of MS-UDA (Kim et al., 2021)."""

from __future__ import annotations

import os
import re

from mmseg.datasets import CityscapesDataset
from mmseg.registry import DATASETS

from ..errors import UsageError
from .day_night import DayNightDataset, Frame
from .files import list_images, read_stems

_DAY_SETS = (0, 1, 2, 6, 7, 8)
_CAMERAS = ('visible', 'lwir')


@DATASETS.register_module()
class KPDataset(DayNightDataset):
    """Reads MS-UDA's layout or CRM's, whichever ``data_root`` holds.

    ``day`` and ``night`` are the same frames in both. Only CRM's has ``train`` and ``test`` parts;
    in MS-UDA's, every labelled frame is ``val``.
    """

    METAINFO = CityscapesDataset.METAINFO
    VOID = 19
    LAYOUT = (
        "KP holds labels/ and either MS-UDA's pseudo_KP/{val_day,val_night}/, or CRM's "
        'images/set00/V000/{visible,lwir}/ with train.txt, val.txt and test.txt. Shipped configs '
        'look for it in $RPCC_DATA/KPdataset (by default data/KPdataset)'
    )

    def frames(self, part: str | None) -> list[Frame]:
        if os.path.isdir(os.path.join(self.data_root, 'pseudo_KP')):
            return self._msuda_frames(part)
        lists = [self.path(f'{each}.txt') for each in ([part] if part else self.PARTS)]
        names = {name: path for path in lists for name in read_stems(path)}
        # Sorted, so that a seed gives one order in both layouts.
        return [self._crm_frame(name, names[name]) for name in sorted(names)]

    def _crm_frame(self, name: str, source: str) -> Frame:
        found = re.fullmatch(r'(set(\d\d))_(V\d+)_(I\d+)', name)
        if not found:
            raise UsageError(
                f'{source}: {name!r} is not the name of a frame, such as set00_V000_I00050.png'
            )
        image, thermal = (
            os.path.join(self.data_root, 'images', found[1], found[3], camera, f'{found[4]}.jpg')
            for camera in _CAMERAS
        )
        label = os.path.join(self.data_root, 'labels', f'{name}.png')
        return Frame(image, thermal, label, at_night=int(found[2]) not in _DAY_SETS)

    def _msuda_frames(self, part: str | None) -> list[Frame]:
        if part not in (None, 'val'):
            raise UsageError(
                f"{self.data_root} has MS-UDA's layout, whose splits are day and night"
            )
        frames = []
        for time in [each for each in ('day', 'night') if each in self.split] or ('day', 'night'):
            images = self.path('pseudo_KP', f'val_{time}')
            labels = os.path.join(self.data_root, 'labels', f'val_{time}')
            frames += [
                Frame(
                    image=os.path.join(images, name),
                    thermal=os.path.join(images, name.replace('_visible_', '_lwir_')),
                    label=os.path.join(labels, name.replace('_visible_', '_')),
                    at_night=time == 'night',
                )
                for name in list_images(images)
                if '_visible_' in name
            ]
        return frames
