"""What Python users call."""

from .demo import run_fog_demo
from .running import load_config, test, train

__all__ = ['load_config', 'run_fog_demo', 'test', 'train']
