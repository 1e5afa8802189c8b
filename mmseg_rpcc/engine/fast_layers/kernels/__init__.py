"""Training kernels for a CPU, compiled by Numba. Reach them through ``choice``."""

from .base import run_on_torchs_threads
from .batch_norm import NormAddRectify
from .pooling import MaxPool5x5

__all__ = ['MaxPool5x5', 'NormAddRectify', 'run_on_torchs_threads']
