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
        for picture in (image, *([] if thermal is None else [thermal])):
            if not isinstance(picture, (np.ndarray, str, os.PathLike)):
                raise UsageError(
                    f'a frame is a file or a numpy array, not {type(picture).__name__}'
                )
        if self.thermal_loader is not None:
            pixels = self.thermal_loader.load(image, thermal)
        elif thermal is not None:
            raise UsageError("this model takes no thermal image: its config's pipeline loads none")
        else:
            pixels = read_colour(image)
        size = pixels.shape[:2]
        return self.steps(dict(img=pixels, img_shape=size, ori_shape=size))
