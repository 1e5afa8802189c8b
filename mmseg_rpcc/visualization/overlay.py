"""A prediction over its image, with a legend below."""

from __future__ import annotations

from functools import lru_cache
from typing import Sequence

import cv2
import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from .figures import colour_table

_OPACITY = 0.5


class Overlay:
    def __init__(self, dataset_meta: dict) -> None:
        self.classes = dataset_meta['classes']
        self.colours = colour_table(dataset_meta)
        self.legend = lru_cache(maxsize=8)(self._legend)

    def __call__(self, bgr: np.ndarray, classes: np.ndarray, whole_legend: bool) -> np.ndarray:
        """Return BGR pixels. The legend has every class, or only those in the picture."""
        tint = self.colours[:, ::-1].take(classes, axis=0)
        tinted = cv2.addWeighted(bgr, 1 - _OPACITY, tint, _OPACITY, 0)
        ids = range(len(self.classes)) if whole_legend else np.unique(classes[::2, ::2]).tolist()
        return np.vstack([tinted, self.legend(tuple(ids), bgr.shape[1])])

    def _legend(self, ids: Sequence[int], width: int) -> np.ndarray:
        size = max(width // 70, 11)
        font = ImageFont.truetype(findfont('DejaVu Sans'), size)
        places: list[tuple[int, int]] = []
        left = top = size // 2
        for each in ids:
            length = int(font.getlength(self.classes[each])) + 3 * size
            if places and left + length > width:
                left, top = size // 2, top + 3 * size // 2
            places.append((left, top))
            left += length
        legend = Image.new('RGB', (width, top + 3 * size // 2 + 2), 'white')
        draw = ImageDraw.Draw(legend)
        for each, (left, top) in zip(ids, places):
            draw.rectangle((left, top, left + size, top + size), tuple(self.colours[each]), 'black')
            draw.text((left + 3 * size // 2, top), self.classes[each], 'black', font)
        return np.asarray(legend)[..., ::-1]
