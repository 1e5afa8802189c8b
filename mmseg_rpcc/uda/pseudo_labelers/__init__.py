from .base import Progress, PseudoLabeler, PseudoLabels
from .confidence import ConfidenceLabeler
from .depl import DEPL

__all__ = ['DEPL', 'ConfidenceLabeler', 'Progress', 'PseudoLabeler', 'PseudoLabels']
