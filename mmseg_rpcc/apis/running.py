"""Training and testing from a config."""

from __future__ import annotations

import io
import os
import uuid
import warnings
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.visualization import Visualizer
from mmseg.registry import RUNNERS

from ..engine.config_checks import override
from ..engine.hooks.match_checkpoint import ensure_match_hook
from ..engine.ranks import prepare_cpu_ranks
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
    override(cfg, options or {})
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
    ensure_match_hook(runner)
    if any(getattr(metric, 'output_dir', None) for metric in runner.test_evaluator.metrics):
        _require_distinct_outputs(runner.test_dataloader.dataset)
    return runner.test()


class _Discard(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def quiet() -> Iterator[None]:
    """Keep mmengine off the screen. A run still has its log file."""
    with redirect_stdout(_Discard()), warnings.catch_warnings():
        warnings.simplefilter('ignore')
        yield


def _require_distinct_outputs(dataset: Any) -> None:
    """mmseg saves each prediction under its image's stem, in one folder."""
    images: dict[str, str] = {}
    for index in range(len(dataset)):
        path = dataset.get_data_info(index)['img_path']
        first = images.setdefault(Path(path).stem, path)
        if first != path:
            raise UsageError(f'the predictions for {first} and {path} would overwrite each other')


def _build_runner(cfg: Config) -> Runner:
    cfg = cfg.copy()
    prepare_cpu_ranks(cfg)
    # Visualisers are shared by name, so a second run would write into the first run's folder.
    visualizer = cfg.get('visualizer') or {}
    if Visualizer.check_instance_created(visualizer.get('name', 'visualizer')):
        cfg.visualizer = dict(visualizer, name=f'visualizer_{uuid.uuid4().hex}')
    return RUNNERS.build(cfg) if 'runner_type' in cfg else Runner.from_cfg(cfg)
