"""What each method trains, and on which loss."""

from .base import BatchStatistics, Method
from .cotta import CoTTA
from .mm_tta import MMTTA
from .night_tta import NightTTA
from .steady import SteadyTTA
from .tent import Tent
from .xmuda import XMUDA, XMUDAPL

METHODS = {
    method.__name__: method
    for method in (SteadyTTA, NightTTA, BatchStatistics, Tent, CoTTA, XMUDA, XMUDAPL, MMTTA)
}

__all__ = [
    'METHODS',
    'MMTTA',
    'XMUDA',
    'XMUDAPL',
    'BatchStatistics',
    'CoTTA',
    'Method',
    'NightTTA',
    'SteadyTTA',
    'Tent',
]
