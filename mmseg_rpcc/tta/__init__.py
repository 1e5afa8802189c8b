"""Test-time adaptation: one adapter, a small method each, and the hooks that drive them."""

from . import methods
from .adapter import Adapter
from .hooks import (
    AdaptationHook,
    BatchStatisticsHook,
    CoTTAHook,
    MMTTAHook,
    NightTTAHook,
    SteadyTTAHook,
    TentHook,
    XMUDAHook,
    XMUDAPLHook,
)

__all__ = [
    'AdaptationHook',
    'Adapter',
    'BatchStatisticsHook',
    'CoTTAHook',
    'MMTTAHook',
    'NightTTAHook',
    'SteadyTTAHook',
    'TentHook',
    'XMUDAHook',
    'XMUDAPLHook',
    'methods',
]
