"""Reads every file of one dataset, and sums up what it found."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Callable

import numpy as np
from mmseg.registry import DATASETS

from ..errors import UsageError
from .faults import gathering_faults
from .file_reader import FileReader
from .pipelines import type_name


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
    for done, reading in enumerate(FileReader(dataset, config.get('pipeline', [])), 1):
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
