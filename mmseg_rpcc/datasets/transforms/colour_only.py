"""Keeps colour augmentation off the thermal channel."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
from mmcv.transforms import BaseTransform
from mmengine.dataset import Compose
from mmseg.registry import TRANSFORMS

from ...errors import UsageError
from ..pipelines import type_name

_COLOUR_TRANSFORMS = (
    'AdjustGamma',
    'CLAHE',
    'PhotoMetricDistortion',
    'RGB2Gray',
    'RandomGrayscale',
    'RenderFog',
    'Rerange',
)


@TRANSFORMS.register_module()
class ColourOnly(BaseTransform):
    """Run transforms on the three colour channels, as 8-bit. They must not move any pixel."""

    def __init__(self, transforms: Sequence[Any]) -> None:
        self.transforms = Compose(transforms)

    def transform(self, results: dict) -> dict:
        image = results['img']
        colour = image[..., :3]
        if colour.dtype != np.uint8:
            colour = colour.round().clip(0, 255).astype(np.uint8)
        changed = self.transforms({**results, 'img': np.ascontiguousarray(colour)})
        moved = any(
            not np.array_equal(changed[key], results[key]) for key in results.get('seg_fields', [])
        )
        if moved or changed['img'].shape != colour.shape:
            raise UsageError(
                f'{self.transforms} would part colour from thermal: inside ColourOnly, a '
                'transform keeps the size, the three channels and the label'
            )
        return {**results, 'img': np.dstack([changed['img'], image[..., 3:]])}


def spare_thermal(step: dict) -> list[dict] | None:
    """For ``replace_steps``: make a step that was written for three channels safe on four."""
    if step.get('backend') == 'pillow':
        raise UsageError(
            f"{type_name(step)} cannot use backend='pillow', which takes thermal for transparency "
            'and lets it alter the colours'
        )
    if type_name(step) in _COLOUR_TRANSFORMS:
        return [dict(type=ColourOnly, transforms=[step])]
    return [step] if type_name(step) == 'ColourOnly' else None
