"""The training loop, hooks, precision and checkpoint loading."""

from . import checkpoint_sources
from .bgr_weights import PretrainedBGRInit
from .hooks import MatchCheckpointHook, ReestimateBatchNormHook
from .memory import request_huge_pages
from .norm_decay import NoNormDecayConstructor
from .precision import BFloat16OptimWrapper
from .test_loop import ChannelsLastTestLoop
from .train_loop import StreamTrainLoop

checkpoint_sources.register()
request_huge_pages()

__all__ = [
    'BFloat16OptimWrapper',
    'ChannelsLastTestLoop',
    'MatchCheckpointHook',
    'NoNormDecayConstructor',
    'PretrainedBGRInit',
    'ReestimateBatchNormHook',
    'StreamTrainLoop',
]
