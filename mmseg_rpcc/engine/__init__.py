"""The training loop, hooks, precision and checkpoint loading."""

from . import checkpoint_sources
from .hooks import MatchCheckpointHook, ReestimateBatchNormHook
from .test_loop import ChannelsLastTestLoop
from .train_loop import StreamTrainLoop
from .precision import BFloat16OptimWrapper

checkpoint_sources.register()

__all__ = [
    'BFloat16OptimWrapper',
    'ChannelsLastTestLoop',
    'MatchCheckpointHook',
    'ReestimateBatchNormHook',
    'StreamTrainLoop',
]
