"""Predicts an image of any size in bounded memory."""

from __future__ import annotations

from typing import Callable

import cv2
import numpy as np
from mmseg.structures import SegDataSample
from torch import Tensor

WHOLE_PIXELS = 2560 * 1664
"""The network takes up to this many at once."""
TILE, MARGIN = 1024, 128
"""A larger input goes in tiles of this side, each with this much of its surroundings."""

Step = Callable[[dict], list]


def class_map(step: Step, packed: dict) -> np.ndarray:
    """Return the HW class ids of a pipeline's output, at the size of the original image."""
    image, sample = packed['inputs'], packed['data_samples']
    height, width = sample.ori_shape
    if image[0].numel() > WHOLE_PIXELS:
        return cv2.resize(_tiled(step, image), (width, height), interpolation=cv2.INTER_NEAREST)
    if height * width <= WHOLE_PIXELS:
        return _classes(step(dict(inputs=[image], data_samples=[sample]))[0])
    prediction = _at_own_size(step, image)
    logits = prediction.seg_logits.data.float().cpu().numpy()
    if len(logits) == 1:
        return cv2.resize(_classes(prediction), (width, height), interpolation=cv2.INTER_NEAREST)
    # The pipeline has shrunk it. All classes at full size would not fit, so they come one by one.
    best = np.full((height, width), -np.inf, dtype=np.float32)
    classes = np.zeros((height, width), dtype=np.min_scalar_type(len(logits) - 1))
    for index, plane in enumerate(logits):
        scores = cv2.resize(plane, (width, height))
        classes[scores > best] = index
        np.maximum(best, scores, out=best)
    return classes


def _tiled(step: Step, image: Tensor) -> np.ndarray:
    height, width = image.shape[1:]
    rows = []
    for top in range(0, height, TILE):
        row = []
        for left in range(0, width, TILE):
            above, before = min(top, MARGIN), min(left, MARGIN)
            tile = image[:, top - above : top + TILE + MARGIN, left - before : left + TILE + MARGIN]
            row.append(
                _classes(_at_own_size(step, tile))[above : above + TILE, before : before + TILE]
            )
        rows.append(np.hstack(row))
    return np.vstack(rows)


def _at_own_size(step: Step, image: Tensor) -> SegDataSample:
    size = tuple(image.shape[1:])
    sample = SegDataSample(metainfo=dict(ori_shape=size, img_shape=size))
    return step(dict(inputs=[image], data_samples=[sample]))[0]


def _classes(prediction: SegDataSample) -> np.ndarray:
    kind = np.min_scalar_type(len(prediction.seg_logits.data) - 1)
    return prediction.pred_sem_seg.data[0].long().cpu().numpy().astype(kind)
