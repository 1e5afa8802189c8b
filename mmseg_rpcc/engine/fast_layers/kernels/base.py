"""Compiles kernels, hands them tensors, and runs them on torch's threads."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Callable

import numba
import numpy as np
import torch
from numba.extending import overload
from torch import Tensor


def run_on_torchs_threads() -> bool:
    """Start Numba's threads. Any but OpenMP's would compete with torch's, which spin in wait."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return False
    threads = torch.get_num_threads()
    try:
        numba.get_num_threads()
    except ValueError:  # The threading layer that the environment asks for is missing.
        return False
    torch.set_num_threads(threads)  # Numba has just set OpenMP to every core.
    return numba.threading_layer() == 'omp'


def compiled(function: Callable) -> Callable:
    kernel = numba.njit(parallel=True, error_model='numpy')(function)
    with suppress(RuntimeError, AttributeError):  # No folder is writable, or Numba is turned off.
        kernel.enable_caching()

    def run(*arguments: Any) -> None:
        most = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        numba.set_num_threads(min(torch.get_num_threads(), most))
        kernel(*arguments)

    return run


def as_pixels(maps: Tensor) -> np.ndarray:
    """View channels-last BCHW maps as (pixels, channels), and bfloat16 as the int16 of its bits."""
    pixels = maps.detach().permute(0, 2, 3, 1).view(-1, maps.shape[1])
    return (pixels.view(torch.int16) if maps.dtype == torch.bfloat16 else pixels).numpy()


def number(element: Any) -> Any:
    """Return the value of an element of such an array."""
    raise NotImplementedError('this exists only inside kernels')


def stored(value: Any, array: Any) -> Any:
    """Return a value as such an array holds it."""
    raise NotImplementedError('this exists only inside kernels')


@overload(number, strict=False)
def _(element: Any) -> Callable:
    if element == numba.int16:
        return lambda element: np.int32(element << 16).view(np.float32)
    return lambda element: element


@overload(stored, strict=False)
def _(value: Any, array: Any) -> Callable:
    def rounded(value: Any, array: Any) -> Any:
        bits = np.float32(value).view(np.int32)
        return np.int32(bits + 0x7FFF + (bits >> 16 & 1)) >> 16

    return rounded if array.dtype == numba.int16 else lambda value, array: value
