"""Several ranks on CPUs, for which mmengine's launcher and DDP wrapper assume CUDA."""

from __future__ import annotations

import torch
from mmengine.config import Config
from mmengine.device import get_device

from ..config_edits import rewritten


def prepare_cpu_ranks(cfg: Config) -> None:
    """Under torchrun without a GPU, join the ranks over gloo, and fit ``cfg`` to that."""
    if cfg.get('launcher') != 'pytorch' or get_device() != 'cpu':
        return
    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group('gloo')
    unused = cfg.get('find_unused_parameters', False)
    usual = dict(broadcast_buffers=False, find_unused_parameters=unused)
    cfg.model_wrapper_cfg = dict(cfg.get('model_wrapper_cfg') or usual, device_ids=None)
    cfg.model = rewritten(cfg.model, _unsynchronised)


def _unsynchronised(part: dict) -> dict:
    """SyncBN has no CPU kernel."""
    return dict(part, type='BN') if part.get('type') == 'SyncBN' else part
