"""What all of our datasets share: loading that names a bad file and its fault."""

from __future__ import annotations

from typing import Any, Callable, Sequence

import numpy as np
from mmcv.transforms import LoadImageFromFile
from mmengine.dataset import Compose
from mmseg.datasets import BaseSegDataset, LoadAnnotations

from ..errors import UsageError


class CheckedSegDataset(BaseSegDataset):
    """A dataset that checks each file as mmseg's own transforms load it.

    Args:
        after_load: Transforms that belong to the data, such as rendered fog. They run straight
            after ``LoadImageFromFile``. In the pipeline they would be dropped by ``--tta``, and
            applied to a user's own images by ``MMSegInferencer``.
    """

    def __init__(
        self, *, after_load: Sequence[dict] = (), lazy_init: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(lazy_init=True, **kwargs)
        steps = self.pipeline.transforms
        self.reads_labels = any(isinstance(step, LoadAnnotations) for step in steps)
        if after_load and not any(isinstance(step, LoadImageFromFile) for step in steps):
            raise UsageError('after_load needs LoadImageFromFile in the pipeline')
        for index, step in enumerate(steps):
            if isinstance(step, LoadImageFromFile):
                steps[index] = Compose([_ImageLoader(step), *after_load])
            elif isinstance(step, LoadAnnotations):
                steps[index] = _LabelLoader(step, self._allowed_label_values())
        if not lazy_init:
            self.full_init()

    def describe(self, image: str, label: str | None = None) -> dict:
        """Return the entry of the data list for one image."""
        entry = dict(
            img_path=image,
            label_map=self.label_map,
            reduce_zero_label=self.reduce_zero_label,
            seg_fields=[],
        )
        return entry if label is None else {**entry, 'seg_map_path': label}

    def _allowed_label_values(self) -> list[int]:
        if not self._metainfo.get('classes'):
            raise UsageError(
                f'{type(self).__name__} needs class names to read labels: '
                'give it metainfo=dict(classes=[...])'
            )
        return [*range(len(self._metainfo['classes'])), self.ignore_index]


class _ImageLoader:
    def __init__(self, load: Callable[[dict], dict | None]) -> None:
        self.load = load

    def __call__(self, results: dict) -> dict | None:
        try:
            return self.load(results)
        except Exception as error:
            raise _unreadable(results['img_path'], error) from error


class _LabelLoader:
    def __init__(self, load: Callable[[dict], dict], allowed: list[int]) -> None:
        self.load = load
        self.allowed = allowed

    def __call__(self, results: dict) -> dict:
        path = results['seg_map_path']
        try:
            results = self.load(results)
        except Exception as error:
            raise _unreadable(path, error) from error
        label = results['gt_seg_map']
        if label.ndim == 3:
            label = results['gt_seg_map'] = _grey_channel(label, path)
        height, width = results.get('ori_shape', label.shape)
        if label.shape != (height, width):
            raise UsageError(
                f'{path}: the label is {label.shape[-1]}x{label.shape[0]}, '
                f'but its image is {width}x{height}'
            )
        strays = np.setdiff1d(np.flatnonzero(np.bincount(label.ravel())), self.allowed)
        if strays.size:
            raise UsageError(
                f'{path}: the label values {strays.tolist()} are outside the classes '
                f'(0-{self.allowed[-2]}, and {self.allowed[-1]} for ignored pixels)'
            )
        return results


def _grey_channel(label: np.ndarray, path: str) -> np.ndarray:
    """Return the class ids of a label that an editor saved as RGB or with alpha."""
    if label.shape[2] >= 3 and (label[..., :3] != label[..., :1]).any():
        raise UsageError(f'{path}: the label is colour-coded; each pixel must hold a class id')
    return np.ascontiguousarray(label[..., 0])


def _unreadable(path: str, error: Exception) -> UsageError:
    cause = getattr(error, 'strerror', None) or 'the file is truncated, damaged or not an image'
    return UsageError(f'{path}: {cause}')
