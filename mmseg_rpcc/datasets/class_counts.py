"""How many pixels of each class each label holds, counted once and then cached."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.logging import print_log

from ..atomic import shared_whole
from ..errors import UsageError
from .file_reader import FileReader

_LOGGED_EVERY = 2000


def class_counts(dataset: Any, pipeline: list) -> np.ndarray:
    """Return an array of images x 256 label values. A changed label or mapping is counted anew."""
    reader = FileReader(dataset, pipeline, images=False)
    if reader.load_label is None or not len(dataset):
        raise UsageError('rare class sampling needs labelled images, and LoadAnnotations')
    home = Path(os.getenv('XDG_CACHE_HOME') or Path.home() / '.cache')
    cached = home / 'mmseg-rpcc' / 'class-counts' / f'{_identity(dataset)}.npz'
    if cached.exists():
        return np.load(cached)['counts']
    counts: Any = np.zeros((len(dataset), 256), dtype=np.int64)
    for index, reading in enumerate(reader):
        if reading.faults:
            raise UsageError(reading.faults[0])
        if index % _LOGGED_EVERY == 0:
            print_log(f'Counting classes, once: {index}/{len(dataset)} labels', 'current')
        counts[index] = reading.counts
    try:
        with shared_whole(cached) as partial:
            np.savez_compressed(partial, counts=counts)
    except OSError as error:
        print_log(f'The class counts could not be cached: {error}', 'current')
    return counts


def _identity(dataset: Any) -> str:
    digest = hashlib.sha256(type(dataset).__name__.encode())
    for entry in map(dataset.get_data_info, range(len(dataset))):
        path = os.path.realpath(entry['seg_map_path'])
        status = os.stat(path)
        mapping = entry.get('label_map'), entry.get('reduce_zero_label')
        digest.update(ascii((path, status.st_size, status.st_mtime_ns, mapping)).encode())
    return digest.hexdigest()
