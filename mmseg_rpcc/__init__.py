"""Domain adaptation for MMSegmentation. Importing the package registers all of its parts."""

import sys

from . import compat
from .errors import UsageError
from .shipped_configs import find_config

if not (sys.argv[-1:] in (['-h'], ['--help']) and sys.argv[0].endswith('mmseg-rpcc')):
    compat.prepare_stack()
    from . import datasets, engine, evaluation, models, tta, uda, visualization

__all__ = [
    'UsageError',
    'datasets',
    'engine',
    'evaluation',
    'find_config',
    'models',
    'tta',
    'uda',
    'visualization',
]
