"""Decides which checkpoint ``--resume`` continues from."""

from __future__ import annotations

import re

from mmengine.runner import Runner, find_latest_checkpoint
from mmengine.runner.checkpoint import CheckpointLoader

from ..errors import UsageError


def choose_resume_point(runner: Runner, adapting: bool) -> None:
    """Make a resuming runner continue this run, and not the run that it started from.

    mmengine resumes from ``load_from`` whenever that is set. For adaptation it is the finished
    source run, whose iteration count would end training before it began.
    """
    if not runner._resume:
        return
    own_run = (_config_name(runner.experiment_name), adapting)
    if runner._load_from is not None and _written_by(runner._load_from) == own_run:
        return
    latest = find_latest_checkpoint(runner.work_dir)
    if latest is None:
        runner.logger.info('There is nothing to resume, so training starts at iteration 0')
        runner._resume = False
    elif adapting and not _written_by(latest)[1]:
        raise UsageError(f'{latest} has no teacher to resume: adapt in another work directory')
    else:
        runner._load_from = latest


def _written_by(filename: str) -> tuple[str, bool]:
    """Return the name of a checkpoint's config, and whether that run had a teacher."""
    checkpoint = CheckpointLoader.load_checkpoint(filename, 'cpu')
    name = _config_name(checkpoint.get('meta', {}).get('experiment_name', ''))
    return name, any(key.startswith('teacher.') for key in checkpoint.get('state_dict', ()))


def _config_name(experiment_name: str) -> str:
    """mmengine names an experiment ``<config>_<date>_<time>``."""
    return re.sub(r'\d{8}_\d{6}$', '', experiment_name)
