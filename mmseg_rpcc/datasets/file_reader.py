"""Loads all the files of a dataset, on several threads and without augmentation."""

from __future__ import annotations

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Iterator, NamedTuple

import numpy as np
from mmseg.registry import TRANSFORMS
from PIL import Image

from ..errors import UsageError
from .base import CheckedSegDataset
from .pipelines import replace_steps, type_name
from .transforms.checked_loading import CheckedLoadAnnotations, CheckedLoadImage, histogram

# Enough to keep every core busy, and few enough to bound the memory.
_CHUNK = 256
_THREADS = 8


class Reading(NamedTuple):
    path: str
    faults: list[str]
    size: tuple[int, int] | None
    fingerprint: bytes | None
    counts: np.ndarray | None


class FileReader:
    """The pipeline's loaders alone. Those of mmseg's own datasets are checked as ours are."""

    def __init__(self, dataset: Any, pipeline: list, images: bool = True) -> None:
        self.dataset = dataset
        self.reads_images = images
        self.load_image: Callable = CheckedLoadImage()
        self.load_label: Callable | None = None
        replace_steps(pipeline, self._take_loader)
        self.defaults = dict(ignore_index=getattr(dataset, 'ignore_index', 255))
        self.classes = {index: index for index in range(len(dataset.metainfo.get('classes', ())))}

    def __iter__(self) -> Iterator[Reading]:
        total = len(self.dataset)
        with ThreadPoolExecutor(_THREADS) as pool:
            for start in range(0, total, _CHUNK):
                yield from pool.map(self._read, range(start, min(start + _CHUNK, total)))

    def _take_loader(self, step: dict) -> None:
        if type_name(step) == 'LoadImageFromFile':
            self.load_image = TRANSFORMS.build(dict(step, type=CheckedLoadImage))
        elif type_name(step) == 'LoadAnnotations':
            options = getattr(self.dataset, 'LABEL_READING', {})
            self.load_label = TRANSFORMS.build(dict(step, type=CheckedLoadAnnotations, **options))
        elif type_name(step) == 'LoadColourThermal':
            self.load_image = TRANSFORMS.build(step)

    def _read(self, index: int) -> Reading:
        entry = {**self.defaults, **self.dataset.get_data_info(index)}
        if not isinstance(self.dataset, CheckedSegDataset):
            entry['label_map'] = {**self.classes, **(entry.get('label_map') or {})}
        faults, size, fingerprint, counts = [], None, None, None
        try:
            if self.reads_images:
                entry = self.load_image(entry)
                size, fingerprint = entry['img'].shape[1::-1], _fingerprint(entry)
        except UsageError as error:
            faults.append(str(error))
        try:
            if self.load_label is not None and 'seg_map_path' in entry:
                counts = histogram(self.load_label(entry)['gt_seg_map'])
                if not isinstance(self.dataset, CheckedSegDataset):
                    _require_one_channel(entry['seg_map_path'])
        except UsageError as error:
            faults.append(str(error))
        return Reading(entry['img_path'], faults, size, fingerprint, counts)


def _require_one_channel(path: str) -> None:
    with Image.open(path) as label:
        if len(label.getbands()) > 1:
            raise UsageError(f"{path}: the label is {label.mode}, but mmseg's datasets need grey")


def _fingerprint(entry: dict) -> bytes:
    image = np.ascontiguousarray(entry['img'])
    # Blank frames are alike by chance, so only their paths can show that they are one.
    if (image[::4, ::4] == image[0, 0]).all():
        return os.fsencode(os.path.realpath(entry['img_path']))
    return hashlib.sha256(image.data).digest()
