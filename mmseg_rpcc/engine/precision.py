"""Chooses the training precision, and runs bfloat16 on CPUs too."""

from __future__ import annotations

import platform
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

import torch
from mmengine.optim import OptimWrapper
from mmseg.registry import OPTIM_WRAPPERS
from torch import nn

from ..datasets.pipelines import type_name
from ..errors import UsageError, require_choice

_WRAPPERS = {
    'float32': dict(type='OptimWrapper'),
    'bfloat16': dict(type='BFloat16OptimWrapper'),
    'float16': dict(type='AmpOptimWrapper', dtype='float16'),
}
_CPU_BFLOAT16_FLAGS = {'avx512_bf16', 'amx_bf16', 'bf16'}


@OPTIM_WRAPPERS.register_module()
class BFloat16OptimWrapper(OptimWrapper):
    """Autocast to bfloat16, which needs no loss scaling, on whichever device the model is."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        device = next(model.parameters()).device
        with super().optim_context(model), autocast(device):
            yield


def fastest_precision(device: torch.device) -> str:
    """Return the half precision that the hardware computes natively, or ``float32``."""
    if device.type == 'cuda':
        generation = torch.cuda.get_device_capability(device)[0]
        return 'bfloat16' if generation >= 8 else 'float16' if generation == 7 else 'float32'
    if device.type == 'cpu' and _cpu_has_bfloat16():
        return 'bfloat16'
    return 'float32'


def inference_precision(precision: str, device: torch.device) -> str:
    """Resolve ``auto``. Without a loss scale or a check for overflow, float16 is not safe."""
    require_choice('the precision', precision, ('auto', 'float32', 'bfloat16'))
    if precision != 'auto':
        return precision
    return 'bfloat16' if fastest_precision(device) == 'bfloat16' else 'float32'


def autocast(device: torch.device, half: bool = True) -> torch.autocast:
    """Compute in bfloat16, or in float32 even within another autocast.

    Cached copies of the weights would add to the peak, and outlive a test-time update.
    """
    return torch.autocast(device.type, torch.bfloat16 if half else None, half, cache_enabled=False)


def _cpu_has_bfloat16() -> bool:
    # Torch also says yes where it would emulate bfloat16, which is slower than float32.
    return (
        platform.system() == 'Linux'
        and not _CPU_BFLOAT16_FLAGS.isdisjoint(Path('/proc/cpuinfo').read_text().split())
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def with_precision(optim_wrapper: dict, precision: str, device: torch.device) -> dict:
    """Return an optimiser wrapper config that computes in ``precision``.

    Configs keep the type ``OptimWrapper``, because mmseg's ``--amp`` accepts no other. That flag
    leaves ``AmpOptimWrapper`` here, which is read as a request for the hardware's half precision.
    A wrapper of any other type is the user's own, and stays as it is.
    """
    if precision != 'auto' and precision not in _WRAPPERS:
        raise UsageError(f'precision is auto, {", ".join(_WRAPPERS)}; got {precision!r}')
    config = dict(optim_wrapper)
    kind = type_name(config) or 'OptimWrapper'
    if kind == 'AmpOptimWrapper':
        precision = config.pop('dtype', None) or ('auto' if precision == 'float32' else precision)
    elif kind != 'OptimWrapper':
        if precision != 'auto':
            raise UsageError(f'{kind} sets its own precision: leave train_cfg.precision at auto')
        return config
    if precision == 'auto':
        precision = fastest_precision(device)
    if precision != 'float16':
        config.pop('loss_scale', None)
    elif device.type == 'cpu':
        raise UsageError('float16 needs a GPU; on a CPU use bfloat16, float32 or auto')
    return {**config, **_WRAPPERS[precision]}
