"""What Python users call."""

from .camera import CameraStream
from .checking import check_data
from .comparing import compare
from .converting import convert
from .demos import run_fog_demo, run_night_demo
from .running import load_config, test, train

__all__ = [
    'CameraStream',
    'check_data',
    'compare',
    'convert',
    'load_config',
    'run_fog_demo',
    'run_night_demo',
    'test',
    'train',
]
