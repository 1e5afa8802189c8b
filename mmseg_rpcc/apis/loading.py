"""Opens a checkpoint for prediction."""

from __future__ import annotations

import copy
from typing import Any

import torch
from mmengine.config import Config
from mmengine.model import revert_sync_batchnorm
from mmengine.runner.checkpoint import CheckpointLoader, _load_checkpoint_to_model
from mmseg.apis import init_model

from ..engine.checkpoint_match import require_checkpoint_match
from ..engine.layout import use_channels_last


def load_model(cfg: Config, checkpoint: str, device: str | None = None) -> Any:
    """mmseg's ``init_model``, but weights of another network are an error, and not a warning."""
    device = device or ('cuda' if torch.cuda.is_available() else 'cpu')
    model = revert_sync_batchnorm(init_model(copy.deepcopy(cfg), device='cpu'))
    contents = CheckpointLoader.load_checkpoint(checkpoint, 'cpu')
    require_checkpoint_match(model, contents)
    _load_checkpoint_to_model(model, contents)
    model.dataset_meta = contents.get('meta', {}).get('dataset_meta', {})
    if (cfg.get('train_cfg') or {}).get('channels_last', True):
        use_channels_last(model)
    return model.to(device).eval()
