"""Parts that read or change the backbone's features during a source pass."""

from .feature_distance import FeatureDistance
from .rank_matching import RankMatching

__all__ = ['FeatureDistance', 'RankMatching']
