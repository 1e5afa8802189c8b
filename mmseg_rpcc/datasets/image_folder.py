"""A user's own folder of images, with or without labels."""

from __future__ import annotations

import os
import re
from typing import Any

from mmseg.registry import DATASETS

from ..errors import UsageError
from .base import CheckedSegDataset
from .files import IMAGE_SUFFIXES, list_images, match_by_stem

_LABEL_FOLDER = re.compile(
    r'labels?|masks?|annotations?|ann_dir|.*annot|gt(_.*|fine|coarse)?', re.I
)


@DATASETS.register_module()
class ImageFolderDataset(CheckedSegDataset):
    """Every image below a folder, with optional labels in a parallel tree, matched by stem.

    Args:
        data_root: The folder.
        data_prefix: As in mmseg, ``img_path`` and ``seg_map_path`` below ``data_root``. By
            default all of ``data_root`` is images.
        img_suffix: Take only the images whose names end so. By default, any format.
        seg_map_suffix: The same for labels.
    """

    def __init__(
        self,
        data_root: str | None = None,
        data_prefix: dict | None = None,
        img_suffix: str = '',
        seg_map_suffix: str = '',
        **kwargs: Any,
    ) -> None:
        kwargs.update(img_suffix=img_suffix, seg_map_suffix=seg_map_suffix)
        folders = {'img_path': '', **(data_prefix or {})}
        if not data_root and not folders['img_path']:
            raise UsageError('ImageFolderDataset needs data_root, the folder of images')
        super().__init__(
            data_root=data_root and os.fspath(data_root), data_prefix=folders, **kwargs
        )

    def load_data_list(self) -> list[dict]:
        if self.ann_file:
            raise UsageError('ImageFolderDataset takes a whole folder, and no ann_file')
        image_folder = self.data_prefix['img_path']
        label_folder = self.data_prefix.get('seg_map_path')
        images = list_images(image_folder, self.img_suffix)
        if label_folder is not None:
            # Labels kept below the image folder are not images.
            inside = os.path.join(os.path.relpath(label_folder, image_folder), '')
            images = [image for image in images if not image.startswith(inside)]
        if not images:
            suffixes = self.img_suffix or ', '.join(IMAGE_SUFFIXES)
            raise UsageError(f'{image_folder} holds no images ({suffixes})')
        _refuse_label_folders(images, image_folder)
        paths = [os.path.join(image_folder, image) for image in images]
        if not self.reads_labels:
            return [self.describe(path) for path in paths]
        if label_folder is None or os.path.realpath(label_folder) == os.path.realpath(image_folder):
            raise UsageError(
                f'the pipeline loads labels for {image_folder}, so they need a folder of their '
                "own: set data_prefix=dict(img_path='images', seg_map_path='labels')"
            )
        labels = match_by_stem(
            images, image_folder, label_folder, self.img_suffix, self.seg_map_suffix
        )
        return [self.describe(path, label) for path, label in zip(paths, labels)]


def _refuse_label_folders(images: list[str], root: str) -> None:
    """Labels are image files too, and would be trained on as photographs."""
    for folder in sorted({os.path.dirname(image) for image in images}):
        if any(_LABEL_FOLDER.fullmatch(part) for part in folder.split(os.sep)):
            raise UsageError(
                f'{os.path.join(root, folder)} looks like a folder of labels, not of images. '
                "Name the images' folder in data_prefix=dict(img_path=...), or set img_suffix"
            )
