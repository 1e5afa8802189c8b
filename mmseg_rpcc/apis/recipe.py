"""Turns a supervised config into one that adapts its model to a folder."""

from __future__ import annotations

import copy
import math
import os
from typing import Any

from mmengine.config import Config
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from torch import nn

from ..config_edits import imports_with_plugin, segmentor_config, without_downloads
from ..engine.fast_layers.source_loss import is_plain_cross_entropy
from ..errors import UsageError
from ..shipped_configs import find_config

METHODS = ('steady', 'rpcc', 'dacs')
_EPOCHS = 10
_ITERATIONS = (250, 10000)
_KEPT_KEYS = ('default_scope', 'env_cfg', 'visualizer', 'test_', 'tta_')
SOURCE_KEYS = (*_KEPT_KEYS, 'model', 'data_preprocessor', 'train_dataloader', 'custom_imports')
"""The starts of the keys that are read from the user's config. The recipe sets the rest."""


def adaptation_settings(
    cfg: Config,
    method: str,
    segmentor: Any,
    checkpoint: str,
    target: str,
    images: int,
    iterations: int | None,
) -> dict[str, Any]:
    """Return a shipped method on the config's own model, source data and augmentation.

    Args:
        segmentor: The built network.
        images: How many the ``target`` folder holds.
    """
    source = copy.deepcopy(cfg.train_dataloader)
    source.pop('batch_sampler', None)
    # At least two, which BatchNorm needs after global pooling.
    source.update(batch_size=min(max(source.get('batch_size', 1), 2), 4))
    source.update(num_workers=min(source.get('num_workers', 0), (os.cpu_count() or 2) // 2))
    if iterations is None:
        iterations = math.ceil(_EPOCHS * images / source.batch_size)
        iterations = min(max(iterations, _ITERATIONS[0]), _ITERATIONS[1])
    folder = dict(type='ImageFolderDataset', data_root=target, pipeline=_pipeline(source.dataset))

    model = without_downloads(segmentor_config(cfg))
    settings = {**_shipped('default_runtime'), **_shipped('adapt_250')}
    settings.update({key: cfg[key] for key in cfg if key.startswith(_KEPT_KEYS)})
    if cfg.get('test_dataloader') is None:
        settings.update(test_cfg=None)
    settings.update(
        custom_imports=imports_with_plugin(cfg),
        # The teacher averages over two fifths of a short run, and as in the paper in a long one.
        model=dict(
            _shipped(method)[method],
            segmentor=model,
            momentum=min(max(1 - 2.5 / iterations, 0.9), 0.999),
        ),
        load_from=checkpoint,
        train_dataloader=source,
        target_dataloader=dict(source, dataset=folder, sampler=dict(type='InfiniteSampler')),
        train_cfg=dict(type='StreamTrainLoop', max_iters=iterations),
        val_cfg=None,
    )
    heads = [each for each in segmentor.modules() if isinstance(each, BaseDecodeHead)]
    if not all(map(is_plain_cross_entropy, heads)):
        # A balanced cross-entropy cannot stand in for other losses.
        settings['model'].pop('source_passes', None)
    if any(isinstance(layer, nn.LayerNorm) for layer in segmentor.backbone.modules()):
        # SGD barely moves a transformer. This is DAFormer's optimiser, slowed for a trained model.
        settings['optim_wrapper'].update(optimizer=dict(type='AdamW', lr=1e-5, weight_decay=0.01))
    fifth = math.ceil(iterations / 5)
    settings['default_hooks']['checkpoint'].update(interval=min(fifth, 500))
    settings['default_hooks']['pictures'].update(interval=fifth)
    settings['default_hooks']['logger'].update(interval=min(fifth, 50))
    return settings


def _shipped(name: str) -> dict:
    return Config.fromfile(find_config(name)).to_dict()


def _pipeline(dataset: dict) -> list:
    """Return the pipeline of the first dataset inside any wrappers."""
    if 'dataset' in dataset and dataset.get('pipeline'):
        raise UsageError(
            f'{dataset["type"]} splits the pipeline in two, so the target cannot take it: give '
            'train_dataloader a plain dataset'
        )
    inner = dataset.get('dataset') or next(iter(dataset.get('datasets', ())), None)
    return dataset.get('pipeline', []) if inner is None else _pipeline(inner)
