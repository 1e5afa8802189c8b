"""Other authors' checkpoints, known by their keys."""

from .base import Converter, Network
from .daformer import DAFormerConverter, MiTConverter
from .feanet import FEANetConverter
from .refinenet_lw import RefineNetLWConverter

CONVERTERS = (RefineNetLWConverter(), FEANetConverter(), DAFormerConverter(), MiTConverter())

__all__ = ['CONVERTERS', 'Converter', 'Network']
