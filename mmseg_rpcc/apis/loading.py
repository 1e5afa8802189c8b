"""Opens a checkpoint for prediction."""

from __future__ import annotations

import copy
import os
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import init_default_scope
from mmengine.runner.checkpoint import CheckpointLoader, _load_checkpoint_to_model
from mmseg.apis import init_model
from mmseg.datasets import BaseSegDataset
from mmseg.registry import DATASETS

from ..config_edits import registered_class, segmentor_config
from ..engine.checkpoint_match import require_checkpoint_match
from ..engine.layout import use_channels_last
from ..engine.unwrap import scored_network
from ..errors import UsageError
from .running import load_config


def as_config(config: Config | str | os.PathLike[str]) -> Config:
    """Load the config if need be, and enter its scope, in which its pipelines are built."""
    cfg = config if isinstance(config, Config) else load_config(config)
    init_default_scope(cfg.get('default_scope', 'mmseg'))
    return cfg


def load_model(cfg: Config, checkpoint: str, device: str | None = None) -> Any:
    """mmseg's ``init_model``, but weights of another network are an error, and not a warning."""
    device = device or ('cuda' if torch.cuda.is_available() else 'cpu')
    cfg = copy.deepcopy(cfg)
    if 'segmentor' not in cfg.model:
        cfg.model = segmentor_config(cfg)
    else:
        cfg.model.segmentor = segmentor_config(cfg)
    model = revert_sync_batchnorm(init_model(cfg, device='cpu'))
    contents = CheckpointLoader.load_checkpoint(checkpoint, 'cpu')
    require_checkpoint_match(model, contents)
    _load_checkpoint_to_model(model, contents)
    model.dataset_meta = _classes(contents.get('meta') or {}, cfg, scored_network(model))
    if allows(cfg, 'channels_last'):
        use_channels_last(model)
    return model.to(device).eval()


def allows(cfg: Config, speed_up: str) -> bool:
    """What a config turns off for training is off for prediction too."""
    return (cfg.get('train_cfg') or {}).get(speed_up, True)


def test_pipeline(cfg: Config) -> list[dict]:
    pipeline = _test_dataset(cfg).get('pipeline') or cfg.get('test_pipeline')
    if not pipeline:
        raise UsageError('the config needs test_dataloader.dataset.pipeline, or test_pipeline')
    return pipeline


def _test_dataset(cfg: Config) -> dict:
    return (cfg.get('test_dataloader') or {}).get('dataset', {})


def named_classes(classes: Any, palette: Any = None) -> dict[str, list]:
    """Return plain lists, with mmseg's default palette if there is none that fits."""
    if palette is None or len(palette) != len(classes):
        palette = BaseSegDataset(metainfo=dict(classes=list(classes)), lazy_init=True).metainfo[
            'palette'
        ]
    return dict(classes=list(map(str, classes)), palette=np.asarray(palette).tolist())


def _classes(meta: dict, cfg: Config, segmentor: Any) -> dict[str, list]:
    """Take the checkpoint's classes, or else the config's, or else number them."""
    count = max(segmentor.num_classes, 2)
    dataset = _test_dataset(cfg)
    kind = registered_class(dataset, DATASETS)
    known: Any
    for known in (
        meta.get('dataset_meta'),
        dict(classes=meta.get('CLASSES'), palette=meta.get('PALETTE')),
        dataset.get('metainfo'),
        getattr(kind, 'METAINFO', None),
    ):
        if known and known.get('classes') is not None and len(known['classes']) == count:
            return named_classes(known['classes'], known.get('palette'))
    return numbered_classes(count)


def numbered_classes(count: int) -> dict[str, list]:
    return named_classes([f'class_{index}' for index in range(count)])
