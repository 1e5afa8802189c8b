"""Pictures of predictions and scores."""

from .comparison import save_comparison
from .hooks import BranchPicturesHook, SelfTrainingPicturesHook
from .scores import save_scores

__all__ = ['BranchPicturesHook', 'SelfTrainingPicturesHook', 'save_comparison', 'save_scores']
