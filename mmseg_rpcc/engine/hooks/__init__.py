from .match_checkpoint import MatchCheckpointHook
from .reestimate_batch_norm import ReestimateBatchNormHook

__all__ = ['MatchCheckpointHook', 'ReestimateBatchNormHook']
