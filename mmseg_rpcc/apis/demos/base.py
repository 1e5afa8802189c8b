"""What the demos share: quiet runs with a progress bar, the results file and the picture."""

from __future__ import annotations

import json
import os
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Sequence

import numpy as np
from mmengine.config import Config
from mmengine.runner import Runner, find_latest_checkpoint
from mmseg.structures import SegDataSample
from rich.console import Console
from rich.progress import Progress

from ...engine.hooks import ProgressHook
from ..running import load_config, quiet, train

PICTURED_SCENES = 4


class Demo:
    def __init__(self, root: Path, seed: int, progress: Progress) -> None:
        self.root = root
        self.data = root / 'data'
        self.seed = seed
        self.progress = progress

    def config(self, name: str, folder: str, load_from: str | None = None) -> Config:
        options = {'randomness.seed': self.seed, 'load_from': load_from}
        cfg = load_config(name, options, self.root / folder)
        for loader in (cfg.train_dataloader, cfg.get('target_dataloader'), cfg.test_dataloader):
            if loader is not None:
                loader.dataset.data_root = str(self.data)
        return cfg

    def train(self, config: str, folder: str, description: str, start: Runner | None) -> Runner:
        task = self.progress.add_task(description)

        def report(done: int, total: int) -> None:
            self.progress.update(task, completed=done, total=total)
            # A pipe or a log file gets no live bar.
            if not self.progress.console.is_terminal and done % 100 == 0:
                self.progress.console.print(f'{description}: {done}/{total}')

        cfg = self.config(config, folder, start and checkpoint_of(start))
        return train(cfg, hooks=[ProgressHook(report)])

    def write_results(self, scores: dict[str, dict], classes: Sequence[str]) -> dict[str, Any]:
        """Save each run's mIoU under its name, and its IoU by class under ``class_iou``."""
        results: dict[str, Any] = {'data': 'synthetic', 'seed': self.seed, 'class_iou': {}}
        for name, metrics in scores.items():
            results[name] = metrics['mIoU']
            results['class_iou'][name] = {label: metrics[f'IoU.{label}'] for label in classes}
        (self.root / 'results.json').write_text(json.dumps(results, indent=2) + '\n')
        return results


@contextmanager
def running_demo(work_dir: str | os.PathLike[str], seed: int) -> Iterator[Demo]:
    progress = Progress(console=Console(stderr=True))
    with progress, quiet():
        yield Demo(Path(work_dir).resolve(), seed, progress)


def checkpoint_of(run: Runner) -> str:
    return find_latest_checkpoint(run.work_dir)


def class_maps(samples: Sequence[SegDataSample], field: str = 'pred_sem_seg') -> list[np.ndarray]:
    return [sample.get(field).data[0].cpu().numpy() for sample in samples]


def rgb_pictures(batch: dict) -> list[np.ndarray]:
    return [image[:3].flip(0).permute(1, 2, 0).numpy() for image in batch['inputs']]
