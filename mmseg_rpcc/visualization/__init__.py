"""Pictures of predictions and scores."""

from .comparison import save_comparison
from .scores import save_scores

__all__ = ['save_comparison', 'save_scores']
