from .daformer_head import DAFormerHead
from .feanet_head import FEANetHead
from .refinenet_lw_head import RefineNetLWHead

__all__ = ['DAFormerHead', 'FEANetHead', 'RefineNetLWHead']
