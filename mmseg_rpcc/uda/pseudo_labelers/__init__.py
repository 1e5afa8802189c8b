from .base import Progress, PseudoLabeler, PseudoLabels
from .confidence import ConfidenceLabeler
from .confident_share import ConfidentShareLabeler
from .depl import DEPL

__all__ = [
    'DEPL',
    'ConfidenceLabeler',
    'ConfidentShareLabeler',
    'Progress',
    'PseudoLabeler',
    'PseudoLabels',
]
