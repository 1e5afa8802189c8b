"""Training and testing from a config."""

from __future__ import annotations

import os
import uuid
from pathlib import Path
from typing import Any, Mapping, Sequence

from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.visualization import Visualizer
from mmseg.registry import RUNNERS

from ..errors import UsageError
from ..shipped_configs import find_config


def load_config(
    config: str | os.PathLike[str],
    options: Mapping[str, Any] | None = None,
    work_dir: str | os.PathLike[str] | None = None,
) -> Config:
    """Read a config file or a shipped config, and override dotted keys as ``--cfg-options`` does.

    The work directory defaults to the config's own, and then to ``work_dirs/<config's name>``.
    """
    path = find_config(config)
    cfg = Config.fromfile(path)
    cfg.merge_from_dict(dict(options or {}))
    cfg.work_dir = os.fspath(work_dir or cfg.get('work_dir') or Path('work_dirs', Path(path).stem))
    return cfg


def train(cfg: Config, hooks: Sequence[Hook] = ()) -> Runner:
    """Train as the config says, with any further hooks, and return the finished runner."""
    runner = _build_runner(cfg)
    for hook in hooks:
        runner.register_hook(hook)
    runner.train()
    return runner


def test(cfg: Config, checkpoint: str | os.PathLike[str]) -> dict[str, float]:
    """Score a checkpoint on the config's test set, and return the metrics."""
    if not all(cfg.get(key) for key in ('test_dataloader', 'test_evaluator')):
        raise UsageError('the config has no test set: it needs test_dataloader and test_evaluator')
    cfg = cfg.copy()
    cfg.merge_from_dict(dict(load_from=os.fspath(checkpoint), resume=False))
    # Drawing asks the runner for its iteration, which would open the training data.
    cfg.update(dict.fromkeys(['train_dataloader', 'train_cfg', 'optim_wrapper', 'param_scheduler']))
    runner = _build_runner(cfg)
    if any(getattr(metric, 'output_dir', None) for metric in runner.test_evaluator.metrics):
        _require_distinct_outputs(runner.test_dataloader.dataset)
    return runner.test()


def _require_distinct_outputs(dataset: Any) -> None:
    """mmseg saves each prediction under its image's stem, in one folder."""
    images: dict[str, str] = {}
    for index in range(len(dataset)):
        path = dataset.get_data_info(index)['img_path']
        first = images.setdefault(Path(path).stem, path)
        if first != path:
            raise UsageError(f'the predictions for {first} and {path} would overwrite each other')


def _build_runner(cfg: Config) -> Runner:
    # Visualisers are shared by name, so a second run would write into the first run's folder.
    visualizer = cfg.get('visualizer') or {}
    if Visualizer.check_instance_created(visualizer.get('name', 'visualizer')):
        cfg = cfg.copy()
        cfg.visualizer = dict(visualizer, name=f'visualizer_{uuid.uuid4().hex}')
    return RUNNERS.build(cfg) if 'runner_type' in cfg else Runner.from_cfg(cfg)
