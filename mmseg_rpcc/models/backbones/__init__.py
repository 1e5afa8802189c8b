from .feanet_encoder import FEANetEncoder

__all__ = ['FEANetEncoder']
