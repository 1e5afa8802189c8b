"""Datasets, transforms, and the seeded streams that training reads."""

from .camvid import CamVidDataset
from .image_folder import ImageFolderDataset
from .stream import Stream
from .street_scenes import StreetScenesDataset
from .target_stream import UNLABELLED, TargetStream, preprocess_target
from .transforms import RenderFog

__all__ = [
    'UNLABELLED',
    'CamVidDataset',
    'ImageFolderDataset',
    'RenderFog',
    'Stream',
    'StreetScenesDataset',
    'TargetStream',
    'preprocess_target',
]
