"""Each paper from start to end, on synthetic scenes."""

from .fog import run_fog_demo
from .night import run_night_demo

__all__ = ['run_fog_demo', 'run_night_demo']
