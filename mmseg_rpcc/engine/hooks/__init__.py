from .match_checkpoint import MatchCheckpointHook
from .progress import ProgressHook
from .reestimate_batch_norm import ReestimateBatchNormHook

__all__ = ['MatchCheckpointHook', 'ProgressHook', 'ReestimateBatchNormHook']
