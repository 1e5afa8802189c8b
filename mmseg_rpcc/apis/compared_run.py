"""One training or test of a comparison, in a process of its own."""

from __future__ import annotations

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from filelock import FileLock
from mmengine.config import Config
from mmengine.runner import find_latest_checkpoint

from ..atomic import written_whole
from ..compare.jobs import RESULT, checkpoint_in, result_in
from ..engine.memory import peak_memory
from ..errors import UsageError
from .running import load_config, test, train


def run_job() -> None:
    """The process of one job, whose arguments are its kind and its config file."""
    kind, folder = sys.argv[1], Path(sys.argv[2]).parent
    # A killed comparison may have left this job's process running.
    with FileLock(folder / '.lock'):
        if not (checkpoint_in if kind == 'train' else result_in)(folder):
            _run(kind, load_config(sys.argv[2], work_dir=folder), folder)


def _run(kind: str, cfg: Config, folder: Path) -> None:
    (folder / RESULT).unlink(missing_ok=True)
    latest = find_latest_checkpoint(folder) if kind == 'train' else None
    resumed = latest is not None and os.path.exists(latest)
    if resumed:
        cfg.update(resume=True, load_from=latest)
    started = time.perf_counter()
    result: dict[str, Any] = {}
    if kind == 'train':
        train(cfg)
        last = find_latest_checkpoint(folder)
        if last is None:
            raise UsageError('training saved no checkpoint: check default_hooks.checkpoint')
        result['checkpoint'] = Path(last).name
    else:
        result['metrics'] = {key: float(value) for key, value in test(cfg, cfg.load_from).items()}
    # A resumed run's time would be only its last part.
    result['seconds'] = None if resumed else round(time.perf_counter() - started, 1)
    result['peak_gib'] = round(peak_memory() / 2**30, 2)
    with written_whole(folder / RESULT) as partial:
        partial.write_text(json.dumps(result, indent=2))
