"""Datasets, transforms, and the seeded streams that training reads."""

from .camvid import CamVidDataset
from .image_folder import ImageFolderDataset
from .stream import Stream
from .street_scenes import StreetScenesDataset
from .transforms import RenderFog
from .unlabelled import UNLABELLED, target_stream

__all__ = [
    'UNLABELLED',
    'CamVidDataset',
    'ImageFolderDataset',
    'RenderFog',
    'Stream',
    'StreetScenesDataset',
    'target_stream',
]
