"""DAFormer's rare class sampling (Hoyer, Dai and Van Gool, CVPR 2022)."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from mmengine.dataset import Compose
from mmseg.registry import DATASETS

from ..errors import UsageError
from .class_counts import class_counts

_MIN_PIXELS = 3000
# SYNTHIA's, the smallest labels that the 3,000 was set for.
_SMALLEST_USUAL_AREA = 1280 * 760
_CROPS = 10


@DATASETS.register_module()
class RareClassDataset:
    """Draws a class, the rarer the likelier, then an image of it, and a crop that shows it.

    An index only stands for a draw, which numpy's generator makes.

    Args:
        temperature: In P(c) = softmax((1 - the class's share of all labelled pixels) / this).
        min_pixels: An image is one of a class if its label holds more. By default 3,000, and less
            in proportion for labels smaller than 1280x760.
        crop_ratio: Up to 10 crops are tried, until one holds this many times ``min_pixels``.
    """

    def __init__(
        self,
        dataset: dict,
        temperature: float = 0.01,
        min_pixels: float | None = None,
        crop_ratio: float = 0.5,
    ) -> None:
        if not dataset.get('pipeline') or not temperature > 0:
            raise UsageError(
                'RareClassDataset needs one dataset with a pipeline, and a positive temperature'
            )
        self.dataset = DATASETS.build(dataset)
        counts = class_counts(self.dataset, dataset['pipeline'])
        if min_pixels is None:
            area = np.median(counts.sum(axis=1))
            min_pixels = _MIN_PIXELS * min(area / _SMALLEST_USUAL_AREA, 1)
        self.crop_pixels = crop_ratio * min_pixels
        counts = counts[:, : len(self.metainfo['classes'])]
        self.images_of = [np.flatnonzero(column > min_pixels) for column in counts.T]
        drawable = np.array([len(images) > 0 for images in self.images_of])
        if not drawable.any():
            raise UsageError(
                f'no label has over {min_pixels:g} pixels of a class: lower min_pixels'
            )
        scores = np.where(drawable, (1 - counts.sum(axis=0) / counts.sum()) / temperature, -np.inf)
        odds = np.exp(scores - scores.max())
        self.probabilities = odds / odds.sum()

        # What comes before the first crop or random step is done once for all the tries.
        steps = self.dataset.pipeline.transforms
        first = next((n for n, step in enumerate(steps) if _may_vary(step)), len(steps))
        self.load, self.crop = Compose(steps[:first]), Compose(steps[first:])

    @property
    def metainfo(self) -> dict:
        return self.dataset.metainfo

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:
        wanted = np.random.choice(len(self.probabilities), p=self.probabilities)
        loaded = self.load(
            self.dataset.get_data_info(int(np.random.choice(self.images_of[wanted])))
        )
        for _ in range(_CROPS):
            sample = self.crop(copy.deepcopy(loaded))
            if (sample['data_samples'].gt_sem_seg.data == wanted).sum() >= self.crop_pixels:
                break
        return sample


def _may_vary(step: Any) -> bool:
    name = type(step).__name__
    return 'Load' not in name and name != 'Resize'
