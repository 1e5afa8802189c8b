"""A model folder: ``config.py`` and ``model.pth``."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from mmengine.config import Config

from ..engine.saving import save_weights
from ..errors import UsageError
from ..models import ThreeBranchSegmentor

CONFIG, WEIGHTS = 'config.py', 'model.pth'


def require_vacant(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f'{folder} is a file, not a folder')
    for path in (folder / CONFIG, folder / WEIGHTS):
        if path.exists():
            raise UsageError(f'{path} exists, and is never overwritten: choose another folder')


def write_model_folder(
    folder: Path, config: dict, segmentor: Any, dataset_meta: dict, protocol: str | None
) -> None:
    """Save a segmentor and its config. ``protocol`` is the shipped config of its test sets."""
    settings: dict[str, Any] = dict(model=config)
    if protocol is None:
        thermal = isinstance(segmentor, ThreeBranchSegmentor)
        loader = 'LoadColourThermal' if thermal else 'LoadImageFromFile'
        settings.update(test_pipeline=[dict(type=loader), dict(type='PackSegInputs')])
    else:
        settings.update(dict.fromkeys(['train_dataloader', 'val_dataloader', 'val_evaluator']))
        settings.update(test_cfg=dict(type='ChannelsLastTestLoop'))
    # Inherited, so that the folder finds the datasets of whichever machine it is on.
    bases = ''.join(
        f"    __import__('mmseg_rpcc').find_config({name!r}),\n"
        for name in filter(None, ('street_runtime', protocol))
    )
    folder.mkdir(parents=True, exist_ok=True)
    save_weights(folder / WEIGHTS, segmentor, dataset_meta)
    (folder / CONFIG).write_text(f'_base_ = [\n{bases}]\n{Config(settings).pretty_text}')


def write_backbone_folder(folder: Path, config: dict, backbone: Any) -> None:
    """Save a backbone, and a config whose ``backbone`` starts from it."""
    folder.mkdir(parents=True, exist_ok=True)
    save_weights(folder / WEIGHTS, backbone, {})
    start = dict(type='Pretrained', checkpoint=str(folder.resolve() / WEIGHTS))
    Config(dict(backbone=dict(config, init_cfg=start))).dump(folder / CONFIG)
