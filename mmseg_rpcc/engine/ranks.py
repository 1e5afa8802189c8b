"""Several ranks on CPUs, for which mmengine's launcher and DDP wrapper assume CUDA."""

from __future__ import annotations

from typing import Any

import torch
from mmengine.config import Config
from mmengine.device import get_device


def prepare_cpu_ranks(cfg: Config) -> None:
    """Under torchrun without a GPU, join the ranks over gloo, and fit ``cfg`` to that."""
    if cfg.get('launcher') != 'pytorch' or get_device() != 'cpu':
        return
    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group('gloo')
    unused = cfg.get('find_unused_parameters', False)
    usual = dict(broadcast_buffers=False, find_unused_parameters=unused)
    cfg.model_wrapper_cfg = dict(cfg.get('model_wrapper_cfg') or usual, device_ids=None)
    cfg.model = _unsynchronised(cfg.model)


def _unsynchronised(config: Any) -> Any:
    """SyncBN has no CPU kernel."""
    if isinstance(config, dict):
        return {key: _unsynchronised(value) for key, value in config.items()}
    if isinstance(config, (list, tuple)):
        return type(config)(map(_unsynchronised, config))
    return 'BN' if config == 'SyncBN' else config
