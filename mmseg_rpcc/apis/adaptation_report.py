"""Measures what an adaptation changed, without a label."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from mmengine.model import revert_sync_batchnorm
from mmengine.runner import Runner

from ..datasets import preprocess_target
from ..datasets.frame_reader import FrameReader
from ..engine.unwrap import bare_model
from ..models.logits import whole_logits
from ..prediction.tiling import class_map
from ..visualization.report import SURE, ClassChange, save_report

_MEASURED_IMAGES = 24
_PICTURED_IMAGES = 3
_PICTURE_WIDTH = 480
_LABELLED_BATCHES = 8


@torch.no_grad()
def write_report(
    path: Path, method: str, runner: Runner, before: Any, images: Any
) -> dict[str, ClassChange]:
    """Compare the runner's model with the one ``before``, on images spread over the target."""
    model, meta = bare_model(runner).eval(), runner.train_dataloader.dataset.metainfo
    before.to(next(model.parameters()).device)
    reader = FrameReader(runner.cfg.test_pipeline)
    chosen = _spread(len(images), _MEASURED_IMAGES)
    pictured = [chosen[index] for index in _spread(len(chosen), _PICTURED_IMAGES)]
    counts = np.zeros((2, len(meta['classes'])))
    pictures: list[list[np.ndarray]] = [[], [], []]
    for index in chosen:
        pixels = reader.load(images.get_data_info(index)['img_path'])
        maps = [class_map(each.test_step, reader.pack(pixels)) for each in (before, model)]
        counts += [
            np.bincount(each.ravel(), minlength=counts.shape[1]) / each.size for each in maps
        ]
        if index in pictured:
            for column, picture in zip(pictures, (pixels[..., ::-1], *maps)):
                column.append(_thumbnail(picture))
    shares = (100 * counts / len(chosen)).tolist()
    changes = dict(
        zip(meta['classes'], map(ClassChange, *shares, _sure_shares(runner, len(meta['classes']))))
    )
    measured = f'measured on {len(chosen)} of {len(images)} images'
    title = f'{runner.max_iters} iterations of {method}, {measured}'
    save_report(
        path, title, pictures[0], dict(Before=pictures[1], After=pictures[2]), changes, meta
    )
    return changes


def _thumbnail(picture: np.ndarray) -> np.ndarray:
    size = _PICTURE_WIDTH, max(_PICTURE_WIDTH * picture.shape[0] // picture.shape[1], 1)
    smooth = cv2.INTER_AREA if picture.ndim == 3 else cv2.INTER_NEAREST
    return cv2.resize(picture, size, interpolation=smooth)


def _spread(count: int, wanted: int) -> list[int]:
    """Return the middles of equal parts of a range."""
    parts = min(count, wanted)
    return [(2 * part + 1) * count // (2 * parts) for part in range(parts)]


def _sure_shares(runner: Runner, classes: int) -> list[float | None]:
    """Return the percentage of each class's pseudo-labels that the teacher is sure of."""
    # The other ranks have left, and SyncBN would wait for them.
    model = bare_model(runner)
    model.teacher = revert_sync_batchnorm(model.teacher)
    model.train()
    counts = torch.zeros(2, classes)
    for batch in itertools.islice(runner.train_loop.target.batches(runner.seed), _LABELLED_BATCHES):
        images, valid, _ = preprocess_target(model.data_preprocessor, batch)
        confidence, label = whole_logits(model.teacher, images).softmax(dim=1).max(dim=1)
        sure = valid & (confidence >= SURE)
        counts += torch.stack(
            [label[each].bincount(minlength=classes) for each in (sure, valid)]
        ).cpu()
    return [100 * sure / seen if seen else None for sure, seen in counts.T.tolist()]
