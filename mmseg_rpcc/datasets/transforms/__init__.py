from .fog import RenderFog

__all__ = ['RenderFog']
