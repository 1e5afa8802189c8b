"""mmseg's loaders, naming a bad file and its fault."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Iterator

import cv2
import numpy as np
from mmcv.transforms import LoadImageFromFile
from mmseg.datasets import LoadAnnotations
from PIL import Image

from ...errors import UsageError
from .decoded_cache import decoded
from .fast_png import png_colour, png_ids

MAX_PIXELS = 80_000_000


class CheckedLoadImage(LoadImageFromFile):
    def __init__(self, cache: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cache = cache

    def transform(self, results: dict) -> dict | None:
        if self.cache is None or self.ignore_empty:
            return self._load(results)
        image = decoded(
            self.cache, results['img_path'], repr(self), lambda: self._load(results)['img']
        )
        return _with_image(results, image)

    def _load(self, results: dict) -> Any:
        path = results['img_path']
        with naming(path):
            if self.color_type == 'color' and _is_tiff_with_alpha(path):
                # OpenCV would multiply the colours by the alpha.
                return LoadImageFromFile(self.to_float32, imdecode_backend='pillow')(results)
            if (self.color_type, self.imdecode_backend) == ('color', 'cv2'):
                image = png_colour(path)
                if image is not None:
                    return _with_image(results, np.float32(image) if self.to_float32 else image)
            return super().transform(results)


def _with_image(results: dict, image: Any) -> dict:
    results.update(img=image, img_shape=image.shape[:2], ori_shape=image.shape[:2])
    return results


class CheckedLoadAnnotations(LoadAnnotations):
    """Needs ``ignore_index`` in the dataset's entries, and a ``label_map`` of every legal value.

    Args:
        from_red: The class is the first of three 16-bit channels, which Pillow cannot read.
        resize: Fit a label of another size to its image, where that would be an error.
    """

    def __init__(
        self, from_red: bool = False, resize: bool = False, cache: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**{**kwargs, **({'imdecode_backend': 'cv2'} if from_red else {})})
        self.from_red = from_red
        self.resize = resize
        self.cache = cache

    def transform(self, results: dict) -> dict:
        keys = ('ignore_index', 'label_map', 'reduce_zero_label', 'ori_shape')
        options = (
            [results.get(key) for key in keys],
            self.from_red,
            self.resize,
            self.reduce_zero_label,
        )
        label = decoded(self.cache, results['seg_map_path'], options, lambda: self._load(results))
        results.update(gt_seg_map=label, seg_fields=[*results['seg_fields'], 'gt_seg_map'])
        return results

    def _load(self, results: dict) -> np.ndarray:
        path, ignored = results['seg_map_path'], results['ignore_index']
        with naming(path):
            shifts = self.reduce_zero_label or results['reduce_zero_label']
            label = png_ids(path) if self.imdecode_backend == 'pillow' and not shifts else None
            if label is None:
                # mmseg would apply the map with a pass over the label for each value.
                unmapped: dict = {**results, 'label_map': None, 'seg_fields': []}
                label = super().transform(unmapped)['gt_seg_map']
            wrapped = _values_past_a_byte(path)
        if label.ndim == 3:
            label = label[..., 2] if self.from_red else _grey_channel(label, path)
        height, width = results.get('ori_shape', label.shape)
        if label.shape != (height, width):
            if not self.resize:
                raise UsageError(
                    f'{path}: the label is {label.shape[-1]}x{label.shape[0]}, '
                    f'but its image is {width}x{height}'
                )
            label = cv2.resize(label, (width, height), interpolation=cv2.INTER_NEAREST)
        legal = {ignored: ignored, **results['label_map']}
        strays = wrapped or sorted(set(np.flatnonzero(histogram(label)).tolist()) - legal.keys())
        if strays:
            raise UsageError(
                f'{path}: the label values {strays[:20]} are outside the classes '
                f'(0-{max(legal.keys() - {ignored})}, and {ignored} for ignored pixels)'
            )
        table = np.array([legal.get(value, 0) for value in range(256)], dtype=np.uint8)
        return cv2.LUT(label, table)


def histogram(label: np.ndarray) -> np.ndarray:
    """Count the pixels of each of the 256 values of a label."""
    return cv2.calcHist([label], [0], None, [256], [0, 256]).ravel().astype(np.int64)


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
    """Refuse a file past the limit, and name it in any failure to read it."""
    if _is_too_large(path):
        raise UsageError(f'{path}: the image has more than the limit of {MAX_PIXELS:,} pixels')
    try:
        yield
    except Exception as error:
        cause = getattr(error, 'strerror', None) or 'the file is truncated, damaged or not an image'
        raise UsageError(f'{path}: {cause}') from error


def _is_too_large(path: str) -> bool:
    """Read the header alone. If that fails, the decoder will say why."""
    try:
        with Image.open(path) as image:
            return image.width * image.height > MAX_PIXELS
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError, SyntaxError):
        return False
