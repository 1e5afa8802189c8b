"""Turns any dataset config into one that cannot read a label."""

from __future__ import annotations

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform

from ..errors import UsageError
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
    if 'datasets' in dataset:
        dataset['datasets'] = [_without_labels(part) for part in dataset['datasets']]
    elif 'dataset' in dataset:
        dataset['dataset'] = _without_labels(dataset['dataset'])
    else:
        steps = [step for step in dataset.get('pipeline', []) if 'Annotation' not in _name(step)]
        if not steps:
            raise UsageError('each target dataset needs a pipeline that loads and packs an image')
        dataset['pipeline'] = [steps[0], dict(type=MarkUnlabelled), *steps[1:]]
    return dataset


def _name(step: Any) -> str:
    return str(step['type'] if isinstance(step, dict) else type(step))
