from .feanet_head import FEANetHead
from .refinenet_lw_head import RefineNetLWHead

__all__ = ['FEANetHead', 'RefineNetLWHead']
