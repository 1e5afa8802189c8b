"""Reads any dataset as an unlabelled target."""

from __future__ import annotations

import copy
from typing import Iterator

import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS
from torch import Tensor, nn

from ..errors import UsageError
from .pipelines import type_name, without_annotations
from .stream import Stream

UNLABELLED = 254
"""The label of every real pixel of a target image. Any other value is padding."""
_MARGIN = 253
"""A real pixel too, but one whose pseudo-label is never used."""


class MarkUnlabelled(BaseTransform):
    """Give the image a blank label, on which later transforms record what they pad."""

    def transform(self, results: dict) -> dict:
        results['gt_seg_map'] = np.full(results['img'].shape[:2], UNLABELLED, dtype=np.uint8)
        results['seg_fields'] = ['gt_seg_map']
        return results


@TRANSFORMS.register_module()
class IgnoreMargins(BaseTransform):
    """Give the target's pseudo-labels no weight near the borders of the image as it is here.

    Before a crop, these are the whole frame's borders, where the bonnet and rectification lie.
    """

    def __init__(self, top: int = 0, bottom: int = 0, left: int = 0, right: int = 0) -> None:
        self.top, self.bottom, self.left, self.right = top, bottom, left, right

    def transform(self, results: dict) -> dict:
        label = results['gt_seg_map']
        if not (label >= _MARGIN).all():
            raise UsageError("IgnoreMargins belongs in target_dataloader's pipeline only")
        height, width = label.shape
        if self.top + self.bottom >= height or self.left + self.right >= width:
            raise UsageError(f'IgnoreMargins leaves nothing of an image of {width}x{height}')
        rows, columns = slice(self.top, height - self.bottom), slice(self.left, width - self.right)
        results['gt_seg_map'] = np.where(label == UNLABELLED, np.uint8(_MARGIN), label)
        results['gt_seg_map'][rows, columns] = label[rows, columns]
        return results


class TargetStream(Stream):
    """The stream of a dataloader config, with its labels left unread."""

    def __init__(self, config: dict) -> None:
        super().__init__({**config, 'dataset': without_labels(config['dataset'])}, 'target')
        self.crop_size = _crop_size(config['dataset'])

    def batches(self, seed: int, start: int = 0) -> Iterator[dict]:
        """Yield the batches from step ``start`` on, for ``preprocess_target``."""
        for batch in self.loader(seed, start):
            yield dict(batch, crop_size=self.crop_size)


def preprocess_target(preprocessor: nn.Module, batch: dict) -> tuple[Tensor, Tensor, Tensor]:
    """Return BCHW images, a BHW mask that is false on padding, and one also false on margins.

    The batch is padded to the target's own crop. The preprocessor's size is the source's: too
    small a one cannot stack mixed sizes, and too large a one would dilute the target's losses.
    """
    if getattr(preprocessor, 'size', None) is not None:
        preprocessor = copy.copy(preprocessor)
        sizes = [batch['crop_size'], *(image.shape[-2:] for image in batch['inputs'])]
        preprocessor.size = np.max(sizes, axis=0).tolist()
    data = preprocessor(dict(inputs=batch['inputs'], data_samples=batch['data_samples']), True)
    label = stack_labels(data)
    return data['inputs'], (label == UNLABELLED) | (label == _MARGIN), label == UNLABELLED


def stack_labels(data: dict) -> Tensor:
    """Return the BHW labels of a preprocessed batch."""
    return torch.cat([sample.gt_sem_seg.data for sample in data['data_samples']])


def _crop_size(dataset: dict) -> tuple[int, int]:
    """Return the size that the pipelines end by cropping to, or zeros."""
    parts = [dataset['dataset']] if 'dataset' in dataset else dataset.get('datasets', [])
    height, width = np.max([(0, 0), *map(_crop_size, parts)], axis=0)
    for step in dataset.get('pipeline', []):
        if type_name(step) == 'RandomCrop':
            height, width = np.broadcast_to(step['crop_size'], 2)
        elif 'Resize' in type_name(step):
            height = width = 0
    return int(height), int(width)


def without_labels(dataset: dict) -> dict:
    """Return a dataset config whose pipelines load no annotation, but a blank label instead.

    A source pipeline can thus serve a target as it is. Dataset wrappers are searched too.
    """
    dataset = dict(dataset)
    if 'pipeline' in dataset:
        dataset['pipeline'] = without_annotations(dataset['pipeline'])
    if 'datasets' in dataset:
        dataset['datasets'] = [without_labels(part) for part in dataset['datasets']]
        if type_name(dataset) == 'ConcatDataset':
            # With no labels, the parts need not agree on classes.
            dataset['ignore_keys'] = ['classes', 'palette', 'label_map', 'reduce_zero_label']
    elif 'dataset' in dataset:
        dataset['dataset'] = without_labels(dataset['dataset'])
    elif dataset.get('pipeline'):
        dataset['pipeline'].insert(1, dict(type=MarkUnlabelled))
    else:
        raise UsageError('each target dataset needs a pipeline that loads and packs an image')
    return dataset
