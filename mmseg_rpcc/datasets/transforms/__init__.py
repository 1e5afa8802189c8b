from .colour_only import ColourOnly
from .colour_thermal import LoadColourThermal
from .fog import RenderFog
from .random_exposure import RandomExposure
from .random_trim import RandomTrim

__all__ = ['ColourOnly', 'LoadColourThermal', 'RandomExposure', 'RandomTrim', 'RenderFog']
