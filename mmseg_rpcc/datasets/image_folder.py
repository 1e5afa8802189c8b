"""A user's own folder of images, with or without labels and thermal images."""

from __future__ import annotations

import os
import re
from typing import Any

import numpy as np
from mmseg.registry import DATASETS

from ..errors import UsageError, require_choice
from .base import CheckedSegDataset
from .faults import report_fault
from .files import IMAGE_SUFFIXES, list_images, match_by_stem, read_stems, stem_of
from .transforms.pictures import read_channels

_PARTNERS = dict(seg_map_path='labels', thermal_path='thermal images')
_LABEL_FOLDER = re.compile(
    r'labels?|masks?|annotations?|ann_dir|.*annot|gt(_.*|fine|coarse)?', re.I
)


@DATASETS.register_module()
class ImageFolderDataset(CheckedSegDataset):
    """Every image below a folder, with any labels and thermal images matched to it by stem.

    Args:
        data_root: The folder.
        data_prefix: As in mmseg, ``img_path`` and ``seg_map_path`` below ``data_root``, and
            also ``thermal_path``. By default all of ``data_root`` is images.
        img_suffix: Take only the images whose names end so. By default, any format.
        seg_map_suffix: The same for labels.
        thermal_suffix: The same for thermal images.
        ann_file: Take only the images in this list.
    """

    def __init__(
        self,
        data_root: str | None = None,
        data_prefix: dict | None = None,
        img_suffix: str = '',
        seg_map_suffix: str = '',
        thermal_suffix: str = '',
        **kwargs: Any,
    ) -> None:
        kwargs.update(img_suffix=img_suffix, seg_map_suffix=seg_map_suffix)
        self.thermal_suffix = thermal_suffix
        folders = {'img_path': '', **(data_prefix or {})}
        for key in folders:
            require_choice('each key of data_prefix', key, ('img_path', *_PARTNERS))
        if not data_root and not folders['img_path']:
            raise UsageError('ImageFolderDataset needs data_root, the folder of images')
        super().__init__(
            data_root=data_root and os.fspath(data_root), data_prefix=folders, **kwargs
        )

    def load_data_list(self) -> list[dict]:
        image_folder = self.data_prefix['img_path']
        images = list_images(image_folder, self.img_suffix)
        for key in _PARTNERS.keys() & self.data_prefix.keys():
            # Partners kept below the image folder are not images.
            inside = os.path.join(os.path.relpath(self.data_prefix[key], image_folder), '')
            images = [image for image in images if not image.startswith(inside)]
        if self.ann_file:
            images = self._listed(images, image_folder)
        if not images:
            suffixes = self.img_suffix or ', '.join(IMAGE_SUFFIXES)
            raise UsageError(f'{image_folder} holds no images ({suffixes})')
        _refuse_label_folders(images, image_folder)
        paths = [os.path.join(image_folder, image) for image in images]
        labels = thermals = [None] * len(images)
        if self.reads_labels:
            labels = self._partners(images, 'seg_map_path', self.seg_map_suffix)
        if self.reads_thermal and 'thermal_path' in self.data_prefix:
            thermals = self._partners(images, 'thermal_path', self.thermal_suffix)
        elif self.reads_thermal:
            _refuse_opaque_images(paths)
        return [self.describe(*files) for files in zip(paths, labels, thermals)]

    def _listed(self, images: list[str], image_folder: str) -> list[str]:
        """Return the images that ``ann_file`` names, with or without their suffixes."""
        known: dict[str, list[str]] = {}
        for image in images:
            for name in {stem_of(image, ''), stem_of(image, self.img_suffix)}:
                known.setdefault(name.replace(os.sep, '/'), []).append(image)
        listed = []
        for name in read_stems(self.ann_file):
            found = known.get(name, [])
            if len(found) != 1:
                report_fault(f'{self.ann_file}: {name} names {len(found)} images in {image_folder}')
            listed += found
        return list(dict.fromkeys(listed))

    def _partners(self, images: list[str], key: str, suffix: str) -> list:
        image_folder, folder = self.data_prefix['img_path'], self.data_prefix.get(key)
        beside = folder is not None and os.path.realpath(folder) == os.path.realpath(image_folder)
        if folder is None or (beside and not _differ(self.img_suffix, suffix)):
            raise UsageError(
                f'the pipeline loads {_PARTNERS[key]} for {image_folder}, so they need a folder '
                f"of their own: set data_prefix=dict(img_path='images', {key}=...)"
            )
        return match_by_stem(images, image_folder, folder, self.img_suffix, suffix)


def _differ(first: str, second: str) -> bool:
    """Whether no file name can have both suffixes."""
    first, second = first.lower(), second.lower()
    return not first.endswith(second) and not second.endswith(first)


def _refuse_opaque_images(paths: list[str]) -> None:
    """An editor's RGBA has a fourth channel too, and would pass for a white-hot scene."""
    for path in paths[:: max(len(paths) // 8, 1)]:
        if np.ptp(read_channels(path)[..., 3]) != 0:
            return
    raise UsageError(
        f'{paths[0]} and the images beside it have a blank fourth channel, so it is not thermal. '
        'Name the folder of thermal images in data_prefix=dict(thermal_path=...)'
    )


def _refuse_label_folders(images: list[str], root: str) -> None:
    """Labels are image files too, and would be trained on as photographs."""
    for folder in sorted({os.path.dirname(image) for image in images}):
        if any(_LABEL_FOLDER.fullmatch(part) for part in folder.split(os.sep)):
            raise UsageError(
                f'{os.path.join(root, folder)} looks like a folder of labels, not of images. '
                "Name the images' folder in data_prefix=dict(img_path=...), or set img_suffix"
            )
