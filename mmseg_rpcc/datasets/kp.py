"""KAIST's pedestrian frames (Hwang et al., 2015) with the labels of MS-UDA (Kim et al., 2021)."""

from __future__ import annotations

import os
import re
from typing import Iterator

from mmseg.datasets import CityscapesDataset
from mmseg.registry import DATASETS

from ..errors import UsageError
from .day_night import DayNightDataset
from .download import Frame

_DAY_SETS = (0, 1, 2, 6, 7, 8)


@DATASETS.register_module()
class KPDataset(DayNightDataset):
    """Reads MS-UDA's layout or CRM's, whichever ``data_root`` holds.

    ``day`` and ``night`` are the same frames in both. Only CRM's has ``train`` and ``test`` parts;
    in MS-UDA's, every labelled frame is ``val``.
    """

    METAINFO = CityscapesDataset.METAINFO
    STORED_IDS = {**{index: index for index in range(19)}, 19: None}
    TREE = """
        pseudo_KP/val_{day,night}/set00_V000_{visible,lwir}_I00050.png
        labels/val_{day,night}/set00_V000_I00050.png
        or, as CRM packs it:
        images/set00/V000/{visible,lwir}/I00050.jpg
        labels/set00_V000_I00050.png
        {train,val,test}.txt
    """
    SOURCE = 'https://github.com/yeong5366/MS-UDA or https://github.com/UkcheolShin/CRM_RGBTSeg'

    def timed_frames(self, parts: list[str]) -> Iterator[tuple[str, Frame]]:
        if not os.path.isdir(self.join('pseudo_KP')):
            return self._crm_frames(parts)
        if 'val' not in parts:
            raise UsageError(
                f"{self.data_root} has MS-UDA's layout, whose splits are day and night"
            )
        return self._msuda_frames()

    def _crm_frames(self, parts: list[str]) -> Iterator[tuple[str, Frame]]:
        # Sorted, so that a seed gives one order in both layouts.
        for name, source in sorted(self.listed(*(f'{part}.txt' for part in parts)).items()):
            found = re.fullmatch(r'(set(\d\d))_(V\d+)_(I\d+)', name)
            if not found:
                raise UsageError(
                    f'{source}: {name!r} is not the name of a frame, such as set00_V000_I00050.png'
                )
            image, thermal = (
                self.join('images', found[1], found[3], camera, f'{found[4]}.jpg')
                for camera in ('visible', 'lwir')
            )
            time = 'day' if int(found[2]) in _DAY_SETS else 'night'
            yield time, Frame(image, self.join('labels', f'{name}.png'), thermal)

    def _msuda_frames(self) -> Iterator[tuple[str, Frame]]:
        for time in self.times:
            folder = f'pseudo_KP/val_{time}'
            for name in self.images_in(folder):
                if '_visible_' in name:
                    label = self.join('labels', f'val_{time}', name.replace('_visible_', '_'))
                    thermal = self.join(folder, name.replace('_visible_', '_lwir_'))
                    yield time, Frame(self.join(folder, name), label, thermal)
