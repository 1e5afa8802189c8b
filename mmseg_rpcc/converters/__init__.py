"""Other authors' checkpoints, known by their keys."""

from .base import Converter, Network
from .feanet import FEANetConverter
from .refinenet_lw import RefineNetLWConverter

CONVERTERS = (RefineNetLWConverter(), FEANetConverter())

__all__ = ['CONVERTERS', 'Converter', 'Network']
