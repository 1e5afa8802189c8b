"""Decides which checkpoint ``--resume`` continues from."""

from __future__ import annotations

from mmengine.runner import Runner, find_latest_checkpoint
from mmengine.runner.checkpoint import CheckpointLoader


def choose_resume_point(runner: Runner) -> None:
    """Make a resuming runner continue this run, and not the run that it started from.

    mmengine resumes from ``load_from`` whenever that is set. For adaptation it is the finished
    source run, whose iteration count would end training before it began.
    """
    if not runner._resume or runner._load_from is None:
        return
    meta = CheckpointLoader.load_checkpoint(runner._load_from, 'cpu').get('meta', {})
    if _config_name(meta.get('experiment_name', '')) == _config_name(runner.experiment_name):
        return
    latest = find_latest_checkpoint(runner.work_dir)
    if latest is None:
        runner.logger.info(f'Nothing to resume: starting from the weights in {runner._load_from}')
        runner._resume = False
    else:
        runner._load_from = latest


def _config_name(experiment_name: str) -> str:
    """mmengine names an experiment ``<config>_<date>_<time>``."""
    return experiment_name.rsplit('_', 2)[0]
