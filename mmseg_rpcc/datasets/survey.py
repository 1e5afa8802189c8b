"""Reads every file of one dataset, and sums up what it found."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Callable, Iterator, NamedTuple

import numpy as np
from mmseg.registry import DATASETS, TRANSFORMS

from ..errors import UsageError
from .base import CheckedSegDataset
from .faults import gathering_faults
from .pipelines import replace_steps, type_name
from .transforms.checked_loading import CheckedLoadAnnotations, CheckedLoadImage, histogram

# Enough to keep every core busy, and few enough to bound the memory.
_CHUNK = 256
_THREADS = 8


@dataclass
class Survey:
    """What one dataset holds."""

    images: int = 0
    sizes: Counter[tuple[int, int]] = field(default_factory=Counter)
    """Images by width and height."""
    pixels: dict[str, int] = field(default_factory=dict)
    """Labelled pixels by class; empty if no label is read."""
    faults: list[str] = field(default_factory=list)
    fingerprints: dict[bytes, str] = field(default_factory=dict)
    """A path for each distinct image, to find copies by."""


class _Reading(NamedTuple):
    path: str
    faults: list[str]
    size: tuple[int, int] | None
    fingerprint: bytes | None
    counts: np.ndarray | None


def survey(config: dict, report: Callable[[int, int], None]) -> Survey:
    """Load each file as the dataset would, without augmentation. Calls ``report(done, total)``."""
    found = Survey()
    try:
        with gathering_faults(found.faults):
            dataset = DATASETS.build(config)
    except (UsageError, OSError) as error:
        found.faults.append(str(error))
        return found
    found.images, counts = len(dataset), np.zeros(256, dtype=np.int64)
    if not found.images:
        found.faults.append(f'{type_name(config)} at {config.get("data_root")} has no images')
    for done, reading in enumerate(_Reader(dataset, config.get('pipeline', [])), 1):
        found.faults += reading.faults
        if reading.size is not None:
            found.sizes[reading.size] += 1
        if reading.fingerprint is not None:
            found.fingerprints.setdefault(reading.fingerprint, reading.path)
        if reading.counts is not None:
            counts += reading.counts
        report(done, found.images)
    if counts.any():
        found.pixels = dict(zip(dataset.metainfo['classes'], counts.tolist()))
    found.faults = list(dict.fromkeys(found.faults))
    return found


class _Reader:
    """The pipeline's loaders alone. Those of mmseg's own datasets are checked as ours are."""

    def __init__(self, dataset: Any, pipeline: list) -> None:
        self.dataset = dataset
        self.load_image: Callable = CheckedLoadImage()
        self.load_label: Callable | None = None
        replace_steps(pipeline, self._take_loader)
        self.defaults = dict(ignore_index=getattr(dataset, 'ignore_index', 255))
        self.classes = {index: index for index in range(len(dataset.metainfo.get('classes', ())))}

    def __iter__(self) -> Iterator[_Reading]:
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

    def _read(self, index: int) -> _Reading:
        entry = {**self.defaults, **self.dataset.get_data_info(index)}
        if not isinstance(self.dataset, CheckedSegDataset):
            entry['label_map'] = {**self.classes, **(entry.get('label_map') or {})}
        faults, size, fingerprint, counts = [], None, None, None
        try:
            entry = self.load_image(entry)
            size, fingerprint = entry['img'].shape[1::-1], _fingerprint(entry)
        except UsageError as error:
            faults.append(str(error))
        try:
            if self.load_label is not None and 'seg_map_path' in entry:
                counts = histogram(self.load_label(entry)['gt_seg_map'])
        except UsageError as error:
            faults.append(str(error))
        return _Reading(entry['img_path'], faults, size, fingerprint, counts)


def _fingerprint(entry: dict) -> bytes:
    image = np.ascontiguousarray(entry['img'])
    # Blank frames are alike by chance, so only their paths can show that they are one.
    if (image[::4, ::4] == image[0, 0]).all():
        return os.fsencode(os.path.realpath(entry['img_path']))
    return hashlib.sha256(image.data).digest()
