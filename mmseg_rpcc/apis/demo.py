"""The fog demo: RPCC from start to end, on synthetic scenes."""

from __future__ import annotations

import io
import json
import os
import warnings
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, Iterator

import torch
from mmengine.dataset import pseudo_collate
from mmengine.runner import Runner, find_latest_checkpoint
from mmseg.registry import DATASETS
from rich.console import Console
from rich.progress import Progress

from ..datasets.street_scenes import write_street_scenes
from ..engine.hooks import ProgressHook
from ..visualization import save_comparison
from .running import load_config, test, train

_SCENES = {'source': 200, 'target': 200, 'test': 64}
_PICTURED_SCENES = 4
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
    root = Path(work_dir).resolve()
    with Progress(console=Console(stderr=True)) as progress, _quiet():
        demo = _Demo(root, seed, progress)
        demo.draw_scenes()
        source = demo.train(_SOURCE, 'source', 'Training on clear scenes', None)
        control = demo.train(_CONTROL, 'control', 'Training on, as a control', source)
        adapted = demo.train(_RPCC, 'rpcc', 'Adapting to fog with RPCC', source)
        runs = {'before': source, 'source_only': control, 'adapted': adapted}
        scores = {name: test(run.cfg, _checkpoint(run)) for name, run in runs.items()}
        _save_picture(root / 'comparison.png', source, adapted)

    results: dict[str, Any] = {'data': 'synthetic', 'seed': seed, 'class_iou': {}}
    classes = source.train_dataloader.dataset.metainfo['classes']
    for name, metrics in scores.items():
        results[name] = metrics['mIoU']
        results['class_iou'][name] = {label: metrics[f'IoU.{label}'] for label in classes}
    (root / 'results.json').write_text(json.dumps(results, indent=2) + '\n')
    return results


class _Demo:
    def __init__(self, root: Path, seed: int, progress: Progress) -> None:
        self.root = root
        self.seed = seed
        self.progress = progress

    def draw_scenes(self) -> None:
        for split in self.progress.track(_SCENES, description='Drawing synthetic scenes'):
            # The target gets no labels at all, so nothing could read them.
            labelled = split != 'target'
            write_street_scenes(self.root / 'data', split, _SCENES[split], self.seed, labelled)

    def train(self, config: str, folder: str, description: str, start: Runner | None) -> Runner:
        options = {'randomness.seed': self.seed, 'load_from': start and _checkpoint(start)}
        cfg = load_config(config, options, self.root / folder)
        for loader in (cfg.train_dataloader, cfg.target_dataloader, cfg.test_dataloader):
            if loader is not None:
                loader.dataset.data_root = str(self.root / 'data')
        task = self.progress.add_task(description)

        def report(done: int, total: int) -> None:
            self.progress.update(task, completed=done, total=total)
            # A pipe or a log file gets no live bar.
            if not self.progress.console.is_terminal and done % 100 == 0:
                self.progress.console.print(f'{description}: {done}/{total}')

        return train(cfg, hooks=[ProgressHook(report)])


@contextmanager
def _quiet() -> Iterator[None]:
    """Keep mmengine off the screen. Each run still has its log file."""
    with redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter('ignore')
        yield


def _checkpoint(run: Runner) -> str:
    return find_latest_checkpoint(run.work_dir)


@torch.no_grad()
def _save_picture(path: Path, before: Runner, after: Runner) -> None:
    dataset = DATASETS.build(after.cfg.test_dataloader.dataset)
    # Evenly spaced by contrast, whatever the predictions.
    scenes = sorted(dataset, key=lambda scene: -scene['inputs'].float().std())
    spacing = len(scenes) // _PICTURED_SCENES
    batch = pseudo_collate(scenes[spacing // 2 :: spacing])
    class_maps = {}
    for name, run in (('Before', before), ('After RPCC', after)):
        predictions = run.model.eval().test_step(batch)
        class_maps[name] = [each.pred_sem_seg.data[0].cpu().numpy() for each in predictions]
    class_maps['Truth'] = [each.gt_sem_seg.data[0].cpu().numpy() for each in batch['data_samples']]
    images = [bgr.flip(0).permute(1, 2, 0).numpy() for bgr in batch['inputs']]
    title = 'Unseen synthetic scenes in rendered fog'
    save_comparison(path, title, images, class_maps, dataset.metainfo)
