"""mmseg's loaders, naming a bad file and its fault."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Iterator

import numpy as np
from mmcv.transforms import LoadImageFromFile
from mmseg.datasets import LoadAnnotations
from PIL import Image

from ...errors import UsageError


class CheckedLoadImage(LoadImageFromFile):
    def transform(self, results: dict) -> dict | None:
        path = results['img_path']
        with naming(path):
            if self.color_type == 'color' and _is_tiff_with_alpha(path):
                # OpenCV would multiply the colours by the alpha.
                return LoadImageFromFile(self.to_float32, imdecode_backend='pillow')(results)
            return super().transform(results)


class CheckedLoadAnnotations(LoadAnnotations):
    """Needs ``num_classes`` and ``ignore_index`` in the dataset's entries."""

    def transform(self, results: dict) -> dict:
        path = results['seg_map_path']
        with naming(path):
            results = super().transform(results)
            wrapped = _values_past_a_byte(path)
        label = results['gt_seg_map']
        if label.ndim == 3:
            label = results['gt_seg_map'] = _grey_channel(label, path)
        height, width = results.get('ori_shape', label.shape)
        if label.shape != (height, width):
            raise UsageError(
                f'{path}: the label is {label.shape[-1]}x{label.shape[0]}, '
                f'but its image is {width}x{height}'
            )
        classes, ignored = results['num_classes'], results['ignore_index']
        strays = wrapped or np.unique(label[(label >= classes) & (label != ignored)]).tolist()
        if strays:
            raise UsageError(
                f'{path}: the label values {strays[:20]} are outside the classes '
                f'(0-{classes - 1}, and {ignored} for ignored pixels)'
            )
        return results


def is_tiff(path: str) -> bool:
    return path.lower().endswith(('.tif', '.tiff'))


def _is_tiff_with_alpha(path: str) -> bool:
    if not is_tiff(path):
        return False
    with Image.open(path) as image:
        return image.mode == 'RGBA'


def _values_past_a_byte(path: str) -> list[int]:
    """mmseg casts labels to bytes, which would turn these into other classes."""
    with Image.open(path) as label:
        if not label.mode.startswith('I'):
            return []
        return [value for value in np.unique(np.array(label)).tolist() if not 0 <= value <= 255]


def _grey_channel(label: np.ndarray, path: str) -> np.ndarray:
    """Return the class ids of a label that an editor saved as RGB or with alpha."""
    if label.shape[2] >= 3 and (label[..., :3] != label[..., :1]).any():
        raise UsageError(f'{path}: the label is colour-coded; each pixel must hold a class id')
    return np.ascontiguousarray(label[..., 0])


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Turn any failure to read a file into a message that names it."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, 'strerror', None) or 'the file is truncated, damaged or not an image'
        raise UsageError(f'{path}: {cause}') from error
