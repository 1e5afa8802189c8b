"""Says where our own ways pay on a CPU, and loads the kernels only then."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

_FEWEST_VALUES = 2**17


def is_large_on_cpu(features: Tensor) -> bool:
    return features.is_cpu and features.numel() >= _FEWEST_VALUES


def is_unwatched(layer: nn.Module) -> bool:
    """Only such a layer may be passed over: neither its hooks nor a patch on it would run."""
    kinds = ('_forward_pre_hooks', '_forward_hooks', '_backward_pre_hooks', '_backward_hooks')
    return not any(getattr(layer, kind) for kind in kinds) and not is_patched(layer, 'forward')


def is_patched(layer: nn.Module, method: str) -> bool:
    """Say whether anybody but us has given this one layer a method of its own."""
    own = vars(layer).get(method)
    origin = getattr(getattr(own, 'func', None), '__module__', '')
    return own is not None and not origin.startswith(__package__)


def kernels_for(*features: Tensor) -> Any:
    """Return the module of kernels, or ``None`` if it cannot take these BCHW maps of a CPU."""
    suited = all(
        each.dtype != torch.float16 and each.is_contiguous(memory_format=torch.channels_last)
        for each in features
    )
    if not suited:
        return None
    kernels, process = _load()
    # Numba ends a forked process that goes on using its threads.
    return kernels if process == os.getpid() else None


@torch._disable_dynamo
@lru_cache(maxsize=None)
def _load() -> tuple[Any, int]:
    try:
        from . import kernels
    except ImportError:  # Numba is optional, since it limits NumPy's version.
        return None, 0
    return kernels if kernels.run_on_torchs_threads() else None, os.getpid()
