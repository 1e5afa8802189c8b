"""A model folder: ``config.py`` and ``model.pth``."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

from ..atomic import written_whole
from ..config_edits import LiteralConfig
from ..engine.saving import save_weights
from ..errors import UsageError
from ..models import ThreeBranchSegmentor

CONFIG, WEIGHTS, ONNX = 'config.py', 'model.pth', 'model.onnx'


def require_vacant(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f'{folder} is a file, not a folder')
    for path in (folder / CONFIG, folder / WEIGHTS, folder / ONNX):
        if path.exists():
            raise UsageError(f'{path} exists, and is never overwritten: choose another folder')


def write_model_folder(
    folder: Path, settings: dict, network: Any, dataset_meta: dict, bases: Sequence[str] = ()
) -> None:
    """Save a network, and a config of ``settings`` on top of these shipped ones."""
    found = ''.join(f"    __import__('mmseg_rpcc').find_config({name!r}),\n" for name in bases)
    text = (f'_base_ = [\n{found}]\n' if bases else '') + LiteralConfig(settings).pretty_text
    save_weights(folder / WEIGHTS, network, dataset_meta)
    with written_whole(folder / CONFIG) as partial:
        partial.write_text(text, encoding='utf-8')


def write_converted_folder(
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
    bases = ['street_runtime', *filter(None, [protocol])]
    write_model_folder(folder, settings, segmentor, dataset_meta, bases)


def write_backbone_folder(folder: Path, config: dict, backbone: Any) -> None:
    """Save a backbone, and a config whose ``backbone`` starts from it."""
    start = dict(type='Pretrained', checkpoint=str(folder.resolve() / WEIGHTS))
    write_model_folder(folder, dict(backbone=dict(config, init_cfg=start)), backbone, {})
