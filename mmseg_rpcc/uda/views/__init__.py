"""Views: batched changes to the images that the student sees, on the training device."""

from .balance_classes import BalanceClasses
from .block_mask import BlockMask, SourceBesideTarget
from .class_mix import ClassMix
from .colour import StrongAugmentation
from .fourier import FourierRestyle
from .measured_restyle import MeasuredRestyle

__all__ = [
    'BalanceClasses',
    'BlockMask',
    'ClassMix',
    'FourierRestyle',
    'MeasuredRestyle',
    'SourceBesideTarget',
    'StrongAugmentation',
]
