"""What Python users call."""

from .adapting import adapt
from .camera import CameraStream
from .checking import check_data
from .comparing import compare
from .converting import convert
from .demos import run_fog_demo, run_night_demo
from .exporting import export
from .predicting import predict
from .running import load_config, test, train

__all__ = [
    'CameraStream',
    'adapt',
    'check_data',
    'compare',
    'convert',
    'export',
    'load_config',
    'predict',
    'run_fog_demo',
    'run_night_demo',
    'test',
    'train',
]
