"""Takes single frames, from files or from memory, through a test pipeline."""

from __future__ import annotations

import os
from typing import Sequence, Union

import numpy as np
from mmengine.dataset import Compose
from mmseg.registry import TRANSFORMS

from ..errors import UsageError
from .pipelines import replace_steps, type_name, without_annotations
from .transforms.checked_loading import CheckedLoadImage
from .transforms.colour_only import spare_thermal
from .transforms.colour_thermal import as_bytes, read_channels, read_thermal

Picture = Union[np.ndarray, str, os.PathLike]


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
            pixels = self.thermal_loader.stack(*_colour_and_thermal(image, thermal))
        elif thermal is not None:
            raise UsageError("this model takes no thermal image: its config's pipeline loads none")
        else:
            pixels = _colour(image)
        size = pixels.shape[:2]
        return self.steps(dict(img=pixels, img_shape=size, ori_shape=size))


def _colour(image: Picture) -> np.ndarray:
    if not isinstance(image, np.ndarray):
        return CheckedLoadImage()(dict(img_path=os.fspath(image)))['img']
    image = _checked(image, 'the image', (1, 3, 4))
    colour = image[..., :3] if image.shape[2] > 1 else image.repeat(3, axis=2)
    return as_bytes(colour)


def _colour_and_thermal(
    image: Picture, thermal: Picture | None
) -> tuple[np.ndarray, np.ndarray, str]:
    """Return the two, and what a message should call the thermal one."""
    if isinstance(thermal, np.ndarray):
        return _colour(image), _checked(thermal, 'thermal', (1, 3)), 'the thermal array'
    if thermal is not None:
        return _colour(image), read_thermal(os.fspath(thermal)), os.fspath(thermal)
    if isinstance(image, np.ndarray):
        pixels = _checked(image, 'with no thermal image beside it, the image', (4,))
    else:
        pixels = read_channels(os.fspath(image))
    return pixels[..., :3], pixels[..., 3], 'the fourth channel'


def _checked(array: np.ndarray, name: str, channels: tuple[int, ...]) -> np.ndarray:
    """Return an HWC array of a type that OpenCV can resize."""
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] not in channels or not pixels.size:
        counts = ' or '.join(map(str, channels))
        raise UsageError(f'{name} must be height x width x {counts}; got the shape {array.shape}')
    return pixels if pixels.dtype in (np.uint8, np.uint16) else pixels.astype(np.float32)
