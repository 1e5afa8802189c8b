"""The crop of FEANet's training recipe."""

from __future__ import annotations

import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS


@TRANSFORMS.register_module()
class RandomTrim(BaseTransform):
    """Cut a random margin, of up to ``share`` of the height or width, off each side."""

    def __init__(self, share: float = 0.1) -> None:
        self.share = share

    def transform(self, results: dict) -> dict:
        height, width = results['img'].shape[:2]
        sides = np.array([height, height, width, width])
        top, bottom, left, right = np.random.randint(0, (sides * self.share).astype(int) + 1)
        for key in ('img', *results.get('seg_fields', [])):
            results[key] = results[key][top : height - bottom, left : width - right]
        results['img_shape'] = results['img'].shape[:2]
        return results
