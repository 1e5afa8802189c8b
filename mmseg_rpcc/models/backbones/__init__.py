from .feanet_encoder import FEANetEncoder
from .mit import MiT

__all__ = ['FEANetEncoder', 'MiT']
