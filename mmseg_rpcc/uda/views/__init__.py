"""Views: batched changes to the images that the student sees, on the training device."""

from .block_mask import BlockMask, SourceBesideTarget
from .class_mix import ClassMix
from .colour import StrongAugmentation
from .fourier import FourierRestyle

__all__ = ['BlockMask', 'ClassMix', 'FourierRestyle', 'SourceBesideTarget', 'StrongAugmentation']
