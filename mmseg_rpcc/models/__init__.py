"""Plain networks and losses, which know nothing of adaptation."""

from .backbones import FEANetEncoder, MiT
from .colour_thermal_preprocessor import ColourThermalPreProcessor
from .decode_heads import DAFormerHead, FEANetHead, RefineNetLWHead
from .fusion import CMSA, EEF
from .losses import DEPLLoss, DiceCrossEntropyLoss, RCCLoss
from .segmentors import HRDA, AutoEncoderDecoder, ThreeBranchSegmentor

__all__ = [
    'CMSA',
    'EEF',
    'HRDA',
    'AutoEncoderDecoder',
    'ColourThermalPreProcessor',
    'DAFormerHead',
    'DEPLLoss',
    'DiceCrossEntropyLoss',
    'FEANetEncoder',
    'FEANetHead',
    'MiT',
    'RCCLoss',
    'RefineNetLWHead',
    'ThreeBranchSegmentor',
]
