"""Augments colour-thermal day frames towards other light and other weather."""

from __future__ import annotations

import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ...errors import UsageError, require_share


@TRANSFORMS.register_module()
class RandomExposure(BaseTransform):
    """Darken the colours, and change the thermal contrast about its mean, each with ``prob``.

    Args:
        colour: The range of the colours' factor, which is drawn on a logarithmic scale.
        thermal: The same for the thermal contrast.
    """

    def __init__(
        self,
        colour: tuple[float, float] = (0.1, 1.0),
        thermal: tuple[float, float] = (0.3, 1.5),
        prob: float = 0.7,
    ) -> None:
        require_share("RandomExposure's prob", prob)
        if min(*colour, *thermal) <= 0:
            raise UsageError(f"RandomExposure's factors are above 0; got {colour} and {thermal}")
        self.colour = colour
        self.thermal = thermal
        self.prob = prob

    def transform(self, results: dict) -> dict:
        given = results['img']
        image = given.astype(np.float32)
        image[..., :3] *= self._factor(self.colour)
        if image.shape[2] > 3:
            mean = image[..., 3].mean()
            image[..., 3] = mean + (image[..., 3] - mean) * self._factor(self.thermal)
        image = image.clip(0, 255)
        results['img'] = (image.round() if given.dtype == np.uint8 else image).astype(given.dtype)
        return results

    def _factor(self, limits: tuple[float, float]) -> float:
        return np.exp(np.random.uniform(*np.log(limits))) if np.random.rand() < self.prob else 1.0
