"""From a model and a folder of unlabelled images to an adapted model."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any, Callable, NamedTuple

from mmengine.config import Config
from mmengine.dist import is_main_process
from mmengine.runner import find_latest_checkpoint
from mmseg.registry import DATASETS

from ..converters.model_folder import CONFIG
from ..datasets import ImageFolderDataset
from ..engine.config_checks import require_class_count
from ..engine.hooks import ProgressHook
from ..errors import UsageError
from ..models import ThreeBranchSegmentor
from ..visualization.report import ClassChange
from .adaptation_report import write_report
from .exporting import export
from .loading import as_config, load_model, test_pipeline
from .recipe import adaptation_settings
from .running import train

_WITHOUT_SOURCE = 'To adapt without source data, use `mmseg-rpcc predict ... --adapt`'
_SAME_RUN_KEYS = ('model', 'load_from', 'train_dataloader', 'target_dataloader', 'train_cfg')


class Adaptation(NamedTuple):
    config: Path
    """The config that was trained, which ``train`` and ``test`` also run."""
    model: Path
    """A model folder."""
    report: Path
    changes: dict[str, ClassChange]
    """By class. Empty on all ranks but the first."""


def adapt(
    config: Config | str | os.PathLike[str],
    checkpoint: str | os.PathLike[str],
    target: str | os.PathLike[str],
    work_dir: str | os.PathLike[str],
    iterations: int | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Adaptation:
    """Self-train with RPCC on the config's source data and the images below ``target``.

    Called again with the same arguments, it goes on from its last checkpoint.

    Args:
        iterations: By default, ten passes over the target, and from 250 to 10,000.
        report: Called after each iteration.
    """
    cfg, root, start = as_config(config), Path(work_dir).resolve(), os.fspath(checkpoint)
    if iterations is not None and iterations < 1:
        raise UsageError(f'the iterations are at least 1; got {iterations}')
    before = load_model(cfg, start, 'cpu')
    segmentor = getattr(before, 'segmentor', before)
    if isinstance(segmentor, ThreeBranchSegmentor):
        raise UsageError(
            'a colour-thermal model adapts as it runs: use `mmseg-rpcc predict --adapt`'
        )
    require_class_count(segmentor, _source_dataset(cfg))
    pipeline, folder = test_pipeline(cfg), os.path.abspath(target)
    if Path(folder).resolve() in (root, *root.parents):
        raise UsageError(f'{root} lies in the target, so its pictures would be trained on')
    images = ImageFolderDataset(folder)
    start = os.path.abspath(start) if os.path.exists(start) else start
    settings = adaptation_settings(cfg, segmentor, start, folder, len(images), iterations)
    settings.update(work_dir=str(root), launcher=cfg.get('launcher', 'none'), resume=True)
    settings.update(test_pipeline=pipeline)
    # With this name, the runner saves the config there.
    run = Config(settings, cfg_text=' ', filename=str(root / CONFIG))
    _require_own_folder(root, run)

    runner = train(run, [ProgressHook(report)])
    done = Adaptation(root / CONFIG, root / 'adapted', root / 'report.png', {})
    if not is_main_process():
        return done
    if not done.model.exists():
        partial = root / '.partial.adapted'
        shutil.rmtree(partial, ignore_errors=True)
        export(run, find_latest_checkpoint(root), partial)
        partial.rename(done.model)
    return done._replace(changes=write_report(done.report, runner, before, images))


def _source_dataset(cfg: Config) -> Any:
    need = "adapt needs the labelled source data, the config's train_dataloader"
    if not cfg.get('train_dataloader'):
        raise UsageError(f'{need}, and it has none. {_WITHOUT_SOURCE}')
    try:
        dataset = DATASETS.build(cfg.train_dataloader.dataset)
        dataset[0]
    except (UsageError, OSError, ValueError, IndexError) as error:
        raise UsageError(f'{need}, which cannot be read: {error}\n{_WITHOUT_SOURCE}') from error
    return dataset


def _require_own_folder(root: Path, run: Config) -> None:
    """Refuse a work directory that holds another run or model, which this one would mix with."""
    if not (root / CONFIG).exists():
        is_ours = not any((root / name).exists() for name in ('last_checkpoint', 'adapted'))
    else:
        earlier = Config.fromfile(root / CONFIG)
        # A run that stopped before its first checkpoint left nothing to lose.
        is_ours = 'target_dataloader' in earlier and earlier.get('work_dir') == str(root)
        if (root / 'last_checkpoint').exists():
            is_ours = is_ours and all(earlier.get(key) == run.get(key) for key in _SAME_RUN_KEYS)
    if not is_ours:
        raise UsageError(f'{root} holds another run or model: choose another work directory')
