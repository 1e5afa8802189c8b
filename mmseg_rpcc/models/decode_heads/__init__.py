from .refinenet_lw_head import RefineNetLWHead

__all__ = ['RefineNetLWHead']
