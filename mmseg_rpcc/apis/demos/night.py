"""The night demo: Night-TTA from start to end, on synthetic colour-thermal scenes."""

from __future__ import annotations

import os
from typing import Any

import torch
from mmengine.dataset import pseudo_collate
from mmengine.runner import Runner
from mmseg.registry import DATASETS

from ...datasets.thermal_scenes import write_thermal_scenes
from ...visualization import save_comparison
from ..loading import load_model
from ..running import test
from .base import PICTURED_SCENES, Demo, checkpoint_of, class_maps, rgb_pictures, running_demo

_SCENES = {'day': 200, 'night': 240}
_SOURCE = 'source-only_three-branch-tiny_streets'
_NIGHT_TTA = 'night-tta_three-branch-tiny_streets-to-night'
_WEIGHTS = 'adapted.pth'


def run_night_demo(
    work_dir: str | os.PathLike[str] = 'work_dirs/demo-night', seed: int = 0
) -> dict[str, Any]:
    """Train on day scenes, and adapt to night ones as they are scored.

    Returns what it writes to ``results.json``: the mIoU of the ``source_only`` model, of the
    ``batch_statistics`` control, and of the model as it is ``adapted``, with ``class_iou`` for
    each. ``comparison.png`` is saved beside it.
    """
    hooks = {
        'source_only': [],
        'batch_statistics': [dict(type='BatchStatisticsHook')],
    }
    with running_demo(work_dir, seed) as demo:
        for split in demo.progress.track(_SCENES, description='Drawing synthetic scenes'):
            write_thermal_scenes(demo.data, split, _SCENES[split], seed)
        source = demo.train(_SOURCE, 'source', 'Training on day scenes', None)
        scores = {}
        for name in demo.progress.track([*hooks, 'adapted'], description='Testing at night'):
            cfg = demo.config(_NIGHT_TTA, name)
            cfg.custom_hooks = hooks.get(name, [dict(cfg.custom_hooks[0], save_to=_WEIGHTS)])
            scores[name] = test(cfg, checkpoint_of(source))
        _save_picture(demo, source)
        return demo.write_results(scores, source.train_dataloader.dataset.metainfo['classes'])


@torch.no_grad()
def _save_picture(demo: Demo, source: Runner) -> None:
    dataset = DATASETS.build(source.cfg.test_dataloader.dataset)
    batch = pseudo_collate([dataset[index] for index in range(PICTURED_SCENES)])
    adapted = load_model(source.cfg, str(demo.root / 'adapted' / _WEIGHTS))
    images = {
        'Colour': rgb_pictures(batch),
        'Thermal': [image[3, ..., None].expand(-1, -1, 3).numpy() for image in batch['inputs']],
    }
    maps = {
        'Source only': class_maps(source.model.eval().test_step(batch)),
        'After Night-TTA': class_maps(adapted.test_step(batch)),
        'Truth': class_maps(batch['data_samples'], 'gt_sem_seg'),
    }
    title = 'Synthetic scenes at night'
    save_comparison(demo.root / 'comparison.png', title, images, maps, dataset.metainfo)
