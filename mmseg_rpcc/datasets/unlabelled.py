"""Turns any dataset config into one that cannot read a label."""

from __future__ import annotations

import numpy as np
from mmcv.transforms import BaseTransform

from ..errors import UsageError
from .pipelines import replace_steps, type_name
from .stream import Stream

UNLABELLED = 254
"""The label of every real pixel of a target image. Any other value is padding."""


class MarkUnlabelled(BaseTransform):
    """Give the image a blank label, on which later transforms record what they pad."""

    def transform(self, results: dict) -> dict:
        results['gt_seg_map'] = np.full(results['img'].shape[:2], UNLABELLED, dtype=np.uint8)
        results['seg_fields'] = ['gt_seg_map']
        return results


def target_stream(dataloader: dict) -> Stream:
    """Return the stream of a dataloader config, with its labels left unread."""
    return Stream({**dataloader, 'dataset': _without_labels(dataloader['dataset'])}, 'target')


def _without_labels(dataset: dict) -> dict:
    """Return a dataset config whose pipelines load no annotation, but a blank label instead.

    A source pipeline can thus serve a target as it is. Dataset wrappers are searched too.
    """
    dataset = dict(dataset)
    if 'pipeline' in dataset:
        dataset['pipeline'] = replace_steps(
            dataset['pipeline'], lambda step: [] if 'Annotation' in type_name(step) else None
        )
    if 'datasets' in dataset:
        dataset['datasets'] = [_without_labels(part) for part in dataset['datasets']]
        if type_name(dataset) == 'ConcatDataset':
            # With no labels, the parts need not agree on classes.
            dataset['ignore_keys'] = ['classes', 'palette', 'label_map', 'reduce_zero_label']
    elif 'dataset' in dataset:
        dataset['dataset'] = _without_labels(dataset['dataset'])
    elif dataset.get('pipeline'):
        dataset['pipeline'].insert(1, dict(type=MarkUnlabelled))
    else:
        raise UsageError('each target dataset needs a pipeline that loads and packs an image')
    return dataset
