from .depl_loss import DEPLLoss
from .rcc_loss import RCCLoss

__all__ = ['DEPLLoss', 'RCCLoss']
