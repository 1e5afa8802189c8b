"""From a model and a folder of unlabelled images to an adapted model."""

from __future__ import annotations

import copy
import hashlib
import os
import shutil
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple

from mmengine.config import Config
from mmengine.dist import is_main_process
from mmengine.runner import find_latest_checkpoint
from mmseg.registry import DATASETS

from ..config_edits import LiteralConfig
from ..converters.model_folder import CONFIG
from ..datasets import ImageFolderDataset
from ..engine.config_checks import override, require_class_count
from ..engine.hooks import ProgressHook
from ..engine.saving import file_digest
from ..engine.unwrap import scored_network
from ..errors import UsageError, require_choice
from ..models import ThreeBranchSegmentor
from ..visualization.report import ClassChange
from .adaptation_report import write_report
from .exporting import export
from .loading import as_config, load_model, test_pipeline
from .recipe import METHODS, SOURCE_KEYS, adaptation_settings
from .running import train

_WITHOUT_SOURCE = 'To adapt without source data, use `mmseg-rpcc predict ... --adapt`'
_RESULT_KEYS = ('model', 'train_cfg', 'optim_wrapper', 'param_scheduler', 'randomness')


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
    options: Mapping[str, Any] | None = None,
    method: str = 'steady',
) -> Adaptation:
    """Self-train on the config's source data and the images below ``target``.

    Called again with the same arguments, it goes on from its last checkpoint.

    Args:
        iterations: By default, ten passes over the target, and from 250 to 10,000.
        report: Called after each iteration.
        options: Dotted overrides: of the config's model and data, or of the run's settings.
        method: ``steady``, ``rpcc`` or ``dacs``.
    """
    require_choice('the method', method, METHODS)
    cfg, options = copy.deepcopy(as_config(config)), dict(options or {})
    root, start = Path(work_dir).resolve(), os.fspath(checkpoint)
    override(cfg, {key: options[key] for key in options if key.startswith(SOURCE_KEYS)})
    if iterations is not None and iterations < 1:
        raise UsageError(f'the iterations are at least 1; got {iterations}')
    before = load_model(cfg, start, 'cpu')
    segmentor = scored_network(before)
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
    settings = adaptation_settings(cfg, method, segmentor, start, folder, len(images), iterations)
    settings.update(work_dir=str(root), launcher='none', resume=True)
    settings.update(test_pipeline=pipeline)
    # With this name, the runner saves the config there.
    run = LiteralConfig(settings, cfg_text=' ', filename=str(root / CONFIG))
    override(
        run,
        {
            key: options[key]
            for key in options
            if not key.startswith(('model', 'data_preprocessor'))
        },
    )
    run.adaptation_id = _identity(run, images)
    _require_own_folder(root, run)

    runner = train(run, [ProgressHook(report)])
    done = Adaptation(root / CONFIG, root / 'adapted', root / 'report.png', {})
    if not is_main_process():
        return done
    partial = root / '.partial.adapted'
    shutil.rmtree(partial, ignore_errors=True)
    export(run, find_latest_checkpoint(root), partial)
    done.model.mkdir(exist_ok=True)
    for path in list(partial.iterdir()):
        path.replace(done.model / path.name)
    partial.rmdir()
    return done._replace(changes=write_report(done.report, method, runner, before, images))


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


def _identity(run: Config, images: ImageFolderDataset) -> str:
    """Sum up what the result depends on, and nothing of the machine."""
    paths = (images.get_data_info(index)['img_path'] for index in range(len(images)))
    settings = {key: run[key] for key in _RESULT_KEYS}
    start = file_digest(run.load_from) if os.path.isfile(run.load_from) else run.load_from
    loaders = [
        (each.batch_size, each.dataset) for each in (run.train_dataloader, run.target_dataloader)
    ]
    described = settings, start, loaders, [(path, os.path.getsize(path)) for path in paths]
    return hashlib.sha256(ascii(described).encode()).hexdigest()[:16]


def _require_own_folder(root: Path, run: Config) -> None:
    """Refuse a work directory that holds another run or model, which this one would mix with."""
    has_config = (root / CONFIG).exists()
    earlier = Config.fromfile(root / CONFIG).get('adaptation_id') if has_config else None
    # One of ours that stopped before its first checkpoint left nothing to lose.
    has_results = any((root / name).exists() for name in ('last_checkpoint', 'adapted'))
    if (has_config and earlier is None) or (has_results and earlier != run.adaptation_id):
        raise UsageError(
            f'{root} holds another run or model, or this one with other images, weights or '
            'settings: choose another work directory'
        )
