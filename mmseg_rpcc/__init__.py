"""Domain adaptation for MMSegmentation. Importing the package registers all of its parts."""

from . import compat

compat.prepare_stack()

from . import datasets, engine, evaluation, models, tta, uda, visualization  # noqa: E402
from .errors import UsageError  # noqa: E402
from .shipped_configs import find_config  # noqa: E402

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
