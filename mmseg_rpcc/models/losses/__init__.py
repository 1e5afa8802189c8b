from .depl_loss import DEPLLoss
from .dice_cross_entropy_loss import DiceCrossEntropyLoss
from .rcc_loss import RCCLoss

__all__ = ['DEPLLoss', 'DiceCrossEntropyLoss', 'RCCLoss']
