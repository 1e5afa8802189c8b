"""The fog demo: RPCC from start to end, on synthetic scenes."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import torch
from mmengine.dataset import pseudo_collate
from mmengine.runner import Runner
from mmseg.registry import DATASETS

from ...datasets.street_scenes import write_street_scenes
from ...visualization import save_comparison
from ..running import test
from .base import PICTURED_SCENES, checkpoint_of, class_maps, rgb_pictures, running_demo

_SCENES = {'source': 200, 'target': 200, 'test': 64}
_SOURCE = 'source-only_refinenet-lw-tiny_streets'
_CONTROL = 'continued_refinenet-lw-tiny_streets-to-fog'
_RPCC = 'rpcc_refinenet-lw-tiny_streets-to-fog'


def run_fog_demo(
    work_dir: str | os.PathLike[str] = 'work_dirs/demo-fog', seed: int = 0
) -> dict[str, Any]:
    """Train on clear scenes, adapt to fog, and score on unseen foggy ones.

    Returns what it writes to ``results.json``: the mIoU ``before`` adaptation, of a
    ``source_only`` control that trains as long as RPCC, and of the ``adapted`` model, with
    ``class_iou`` for each. ``comparison.png`` is saved beside it.
    """
    with running_demo(work_dir, seed) as demo:
        for split in demo.progress.track(_SCENES, description='Drawing synthetic scenes'):
            # The target gets no labels at all, so nothing could read them.
            write_street_scenes(demo.data, split, _SCENES[split], seed, labelled=split != 'target')
        source = demo.train(_SOURCE, 'source', 'Training on clear scenes', None)
        control = demo.train(_CONTROL, 'control', 'Training on, as a control', source)
        adapted = demo.train(_RPCC, 'rpcc', 'Adapting to fog with RPCC', source)
        runs = {'before': source, 'source_only': control, 'adapted': adapted}
        scores = {name: test(run.cfg, checkpoint_of(run)) for name, run in runs.items()}
        _save_picture(demo.root / 'comparison.png', source, adapted)
        return demo.write_results(scores, source.train_dataloader.dataset.metainfo['classes'])


@torch.no_grad()
def _save_picture(path: Path, before: Runner, after: Runner) -> None:
    dataset = DATASETS.build(after.cfg.test_dataloader.dataset)
    # Evenly spaced by contrast, whatever the predictions.
    scenes = sorted(dataset, key=lambda scene: -scene['inputs'].float().std())
    spacing = len(scenes) // PICTURED_SCENES
    batch = pseudo_collate(scenes[spacing // 2 :: spacing])
    maps = {
        'Before': class_maps(before.model.eval().test_step(batch)),
        'After RPCC': class_maps(after.model.eval().test_step(batch)),
        'Truth': class_maps(batch['data_samples'], 'gt_sem_seg'),
    }
    title = 'Unseen synthetic scenes in rendered fog'
    save_comparison(path, title, {'Input': rgb_pictures(batch)}, maps, dataset.metainfo)
