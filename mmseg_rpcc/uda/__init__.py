"""Self-training with an EMA teacher: one wrapper, and the parts that make it a method."""

from . import features, views
from .batch import Batch
from .ema_teacher_uda import EMATeacherUDA
from .pseudo_labelers import (
    DEPL,
    ConfidenceLabeler,
    ConfidentShareLabeler,
    Progress,
    PseudoLabeler,
    PseudoLabels,
)

__all__ = [
    'DEPL',
    'Batch',
    'ConfidenceLabeler',
    'ConfidentShareLabeler',
    'EMATeacherUDA',
    'Progress',
    'PseudoLabeler',
    'PseudoLabels',
    'features',
    'views',
]
