"""Plain networks and losses, which know nothing of adaptation."""

from .decode_heads import RefineNetLWHead
from .losses import DEPLLoss, RCCLoss

__all__ = ['DEPLLoss', 'RCCLoss', 'RefineNetLWHead']
