"""Datasets, transforms, and the seeded streams that training reads."""

from .camvid import CamVidDataset
from .image_folder import ImageFolderDataset
from .kp import KPDataset
from .mfnet import MFNetDataset, MSRSDataset
from .stream import Stream
from .street_scenes import StreetScenesDataset
from .target_stream import UNLABELLED, TargetStream, preprocess_target
from .thermal_scenes import ThermalScenesDataset
from .transforms import ColourOnly, LoadColourThermal, RandomTrim, RenderFog

__all__ = [
    'UNLABELLED',
    'CamVidDataset',
    'ColourOnly',
    'ImageFolderDataset',
    'KPDataset',
    'LoadColourThermal',
    'MFNetDataset',
    'MSRSDataset',
    'RandomTrim',
    'RenderFog',
    'Stream',
    'StreetScenesDataset',
    'TargetStream',
    'ThermalScenesDataset',
    'preprocess_target',
]
