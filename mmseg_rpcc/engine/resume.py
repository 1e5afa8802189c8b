"""What ``--resume`` needs beyond mmengine's own handling."""

from __future__ import annotations

import re
import warnings
from pathlib import Path
from typing import NamedTuple

from mmengine.runner import Runner, find_latest_checkpoint
from mmengine.runner.checkpoint import CheckpointLoader

from ..errors import UsageError


class _Origin(NamedTuple):
    config: str
    has_teacher: bool
    iteration: int


def choose_resume_point(runner: Runner, max_iters: int, adapting: bool) -> None:
    """Make a resuming runner continue this run, and not the run that it started from.

    mmengine resumes from ``load_from`` whenever that is set. For adaptation it is the finished
    source run, whose iteration count would end training before it began.
    """
    if not runner._resume:
        return
    named = runner._load_from
    latest = find_latest_checkpoint(runner.work_dir)
    if named is not None:
        rolls_back = Path(runner.work_dir).resolve() in Path(named).resolve().parents
        if (latest is None or rolls_back) and _is_unfinished(named, runner, max_iters, adapting):
            return  # mmengine resumes from load_from by itself.
    if latest is None:
        runner.logger.info('There is nothing to resume, so training starts at iteration 0')
        runner._resume = False
    elif adapting and not _origin(latest).has_teacher:
        raise UsageError(f'{latest} has no teacher to resume: adapt in another work directory')
    else:
        runner._load_from = latest


def fit_schedules_to_new_length(runner: Runner) -> None:
    """Replay the config's schedules up to the resumed iteration.

    mmengine restores the old ones, which would train an extended run at a rate of 0.
    """
    for group in runner.optim_wrapper.param_groups:
        for key in [key for key in group if key.startswith('initial_')]:
            group[key[len('initial_') :]] = group.pop(key)
    runner.param_schedulers = runner.build_param_scheduler(runner.cfg.param_scheduler)
    with warnings.catch_warnings():
        warnings.simplefilter('ignore')  # They expect an optimiser step between their own.
        for _ in range(runner.iter):
            for scheduler in runner.param_schedulers:
                if not scheduler.by_epoch:
                    scheduler.step()


def _is_unfinished(filename: str, runner: Runner, max_iters: int, adapting: bool) -> bool:
    """Whether this config wrote the checkpoint on the way to ``max_iters``."""
    origin = _origin(filename)
    return (
        origin.config == _config_name(runner.experiment_name)
        and origin.has_teacher == adapting
        and origin.iteration < max_iters
    )


def _origin(filename: str) -> _Origin:
    checkpoint = CheckpointLoader.load_checkpoint(filename, 'cpu')
    meta = checkpoint.get('meta', {})
    has_teacher = any(key.startswith('teacher.') for key in checkpoint.get('state_dict', ()))
    return _Origin(_config_name(meta.get('experiment_name', '')), has_teacher, meta.get('iter', 0))


def _config_name(experiment_name: str) -> str:
    """mmengine names an experiment ``<config>_<date>_<time>``."""
    return re.sub(r'\d{8}_\d{6}$', '', experiment_name)
