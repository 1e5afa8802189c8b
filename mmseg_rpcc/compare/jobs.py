"""Turns the cells of a plan into training and test jobs, each known by what it depends on."""

from __future__ import annotations

import copy
import hashlib
import json
import os
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mmengine.config import Config

from ..config_edits import LiteralConfig
from ..datasets.pipelines import type_name
from ..engine.config_checks import override
from ..engine.saving import file_digest
from ..errors import UsageError
from ..shipped_configs import find_config
from ..tta.hooks import adaptation_hook
from .plan import Cell

RESULT = 'result.json'
_NOT_TRAINING = ('test_', 'tta_')
_NOT_TESTING = ('train_', 'optim_wrapper', 'param_scheduler')


@dataclass(eq=False)
class Job:
    """A config to train or to test, starting from the checkpoint of ``parent`` if there is one."""

    kind: str
    name: str
    cfg: Config
    parent: Job | None
    folder: Path

    def result(self) -> dict | None:
        return result_in(self.folder)

    def checkpoint(self) -> Path | None:
        return checkpoint_in(self.folder)


def result_in(folder: Path) -> dict | None:
    """Return what a finished job recorded."""
    path = folder / RESULT
    return json.loads(path.read_text()) if path.exists() else None


def checkpoint_in(folder: Path) -> Path | None:
    """Return a finished training's checkpoint, if it is still there."""
    result = result_in(folder)
    path = result and folder / result['checkpoint']
    return path if path and path.exists() else None


class Jobs:
    """Gives equal work one job, and so one folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.known: dict[str, Job] = {}
        self.configs: dict[str, Config] = {}
        self.digests: dict[str, str] = {}
        self.settings: dict[tuple[str, Job], str] = {}

    def of(self, cell: Cell) -> tuple[Job | None, Job]:
        """Return the training that a cell is charged with, if any, and its test."""
        name = ' '.join(filter(None, (cell.method, cell.backbone, cell.setting, cell.shift)))
        name = f'{name}, seed {cell.seed}'
        source = None
        if cell.source is not None:
            if 'load_from' in cell.options:
                raise UsageError(f'{name} has both a source and load_from: set source to null')
            cfg = self._config(cell.source, cell, cell.source_options)
            source = self._job('train', f'{Path(cell.source).stem}, seed {cell.seed}', cfg, None)
        is_source = cell.source is not None and find_config(cell.source) == find_config(cell.config)
        options = {**cell.source_options, **cell.options} if is_source else cell.options
        cfg = self._config(cell.config, cell, options)
        trains = cell.train
        if trains is None:
            only_tests = not cfg.get('train_dataloader') or (source and adaptation_hook(cfg))
            trains = not only_tests
        if not trains and source is None and not cfg.get('load_from'):
            raise UsageError(f'{name} is not trained, so it needs a source or a load_from')
        # The source's own row is that same training, unless its options make it another.
        training = self._job('train', name, cfg, None if is_source else source) if trains else None
        test = self._job('test', name, cfg, training or source)
        if self.settings.setdefault((cell.method, test), cell.setting) != cell.setting:
            raise UsageError(f'{name} is the same run as another of its sweep')
        return training, test

    def _config(self, name: str, cell: Cell, options: dict[str, Any]) -> Config:
        path = find_config(name)
        if path not in self.configs:
            self.configs[path] = Config.fromfile(path)
        cfg = copy.deepcopy(self.configs[path])
        options = {'randomness.seed': cell.seed, **options}
        backbone = 'model.segmentor.backbone' if 'segmentor' in cfg.model else 'model.backbone'
        for key in options:
            if cell.backbone and key.startswith(backbone):
                raise UsageError(f'{key} would do nothing, since backbones replaces the backbone')
        if cell.backbone:
            options[backbone] = cell.backbone
            if type_name(cfg.model.get('segmentor', cfg.model)) == 'EncoderDecoder':
                raise UsageError(f"{name} needs type='AutoEncoderDecoder' to swap its backbone")
        try:
            override(cfg, options)
        except (KeyError, TypeError) as error:
            raise UsageError(f'{name} cannot take the options {options}: {error}') from error
        return cfg

    def _job(self, kind: str, name: str, cfg: Config, parent: Job | None) -> Job:
        # Nothing is validated: the last checkpoint is scored, whatever the others would get.
        unused = (
            '_',
            'val_',
            'work_dir',
            'resume',
            *(_NOT_TRAINING if kind == 'train' else _NOT_TESTING),
        )
        settings = {
            key: value for key, value in cfg.to_dict().items() if not key.startswith(unused)
        }
        if parent is not None:
            settings.pop('load_from', None)
        if kind == 'test' and type_name(settings.get('test_evaluator')) == 'IoUMetric':
            settings['test_evaluator'] = dict(settings['test_evaluator'], type='ClassIoUMetric')
        start = parent.folder.name if parent else None
        described = [version('mmseg-rpcc'), kind, self._with_files(settings), start]
        key = hashlib.sha256(
            json.dumps(described, sort_keys=True, default=repr).encode()
        ).hexdigest()
        job = Job(kind, name, LiteralConfig(settings), parent, self.root / f'{kind}-{key[:16]}')
        return self.known.setdefault(key, job)

    def _with_files(self, value: Any, key: Any = None) -> Any:
        """Stand each local checkpoint's contents beside its name, and make all keys text."""
        if isinstance(value, dict):
            return {str(name): self._with_files(each, name) for name, each in value.items()}
        if isinstance(value, (list, tuple)):
            return [self._with_files(each) for each in value]
        if key in ('load_from', 'checkpoint', 'pretrained') and os.path.isfile(str(value)):
            if value not in self.digests:
                self.digests[value] = file_digest(value)
            return [value, self.digests[value]]
        return value
