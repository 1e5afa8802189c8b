"""Takes single frames, from files or from memory, through a test pipeline."""

from __future__ import annotations

import os
from typing import Sequence

import numpy as np
from mmengine.dataset import Compose
from mmseg.registry import TRANSFORMS

from ..errors import UsageError
from .pipelines import replace_steps, type_name, without_annotations
from .transforms.colour_only import spare_thermal
from .transforms.pictures import Picture, read_colour


class FrameReader:
    """A pipeline whose first step, the loader, also takes arrays. No label is loaded."""

    def __init__(self, pipeline: Sequence[dict]) -> None:
        loader, *steps = without_annotations(pipeline)
        self.thermal_loader = None
        if type_name(loader) == 'LoadColourThermal':
            self.thermal_loader = TRANSFORMS.build(loader)
            steps = replace_steps(steps, spare_thermal)
        self.steps = Compose(steps)

    def __call__(self, image: Picture, thermal: Picture | None = None) -> dict:
        """Return the packed sample. Colour arrays are in OpenCV's BGR order."""
        return self.pack(self.load(image, thermal))

    def require_takes(self, thermal: object) -> None:
        if thermal is not None and self.thermal_loader is None:
            raise UsageError("this model takes no thermal image: its config's pipeline loads none")

    def load(self, image: Picture, thermal: Picture | None = None) -> np.ndarray:
        for picture in (image, *([] if thermal is None else [thermal])):
            if not isinstance(picture, (np.ndarray, str, os.PathLike)):
                kind = type(picture).__name__
                raise UsageError(f'a frame is a file or a numpy array, not {kind}')
        self.require_takes(thermal)
        if self.thermal_loader is None:
            return read_colour(image)
        return self.thermal_loader.load(image, thermal)

    def pack(self, pixels: np.ndarray) -> dict:
        size = pixels.shape[:2]
        return self.steps(dict(img=pixels, img_shape=size, ori_shape=size))
