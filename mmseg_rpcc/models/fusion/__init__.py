from .cmsa import CMSA
from .eef import EEF

__all__ = ['CMSA', 'EEF']
