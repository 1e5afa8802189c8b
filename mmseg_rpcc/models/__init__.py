"""Plain networks and losses, which know nothing of adaptation."""

from .backbones import FEANetEncoder
from .colour_thermal_preprocessor import ColourThermalPreProcessor
from .decode_heads import FEANetHead, RefineNetLWHead
from .fusion import CMSA, EEF
from .losses import DEPLLoss, DiceCrossEntropyLoss, RCCLoss
from .segmentors import ThreeBranchSegmentor

__all__ = [
    'CMSA',
    'EEF',
    'ColourThermalPreProcessor',
    'DEPLLoss',
    'DiceCrossEntropyLoss',
    'FEANetEncoder',
    'FEANetHead',
    'RCCLoss',
    'RefineNetLWHead',
    'ThreeBranchSegmentor',
]
