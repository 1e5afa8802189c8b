"""What Python users call."""

from .camera import CameraStream
from .demos import run_fog_demo, run_night_demo
from .running import load_config, test, train

__all__ = ['CameraStream', 'load_config', 'run_fog_demo', 'run_night_demo', 'test', 'train']
