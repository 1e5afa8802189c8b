"""Datasets, transforms, and the seeded streams that training reads."""

from .adverse import ACDCDataset, DarkZurichNightDataset
from .camvid import CamVidDataset
from .cityscapes import FoggyCityscapesDataset, RawCityscapesDataset
from .image_folder import ImageFolderDataset
from .kp import KPDataset
from .mfnet import MFNetDataset, MSRSDataset
from .multi_set import MultiSetDataset
from .rare_classes import RareClassDataset
from .real_fog import FoggyDrivingDataset, FoggyZurichDataset
from .rendered import GTA5Dataset, SynthiaDataset
from .stream import Stream
from .street_scenes import StreetScenesDataset
from .target_stream import UNLABELLED, IgnoreMargins, TargetStream, preprocess_target
from .thermal_scenes import ThermalScenesDataset
from .transforms import ColourOnly, LoadColourThermal, RandomTrim, RenderFog

__all__ = [
    'UNLABELLED',
    'ACDCDataset',
    'CamVidDataset',
    'ColourOnly',
    'DarkZurichNightDataset',
    'FoggyCityscapesDataset',
    'FoggyDrivingDataset',
    'FoggyZurichDataset',
    'GTA5Dataset',
    'IgnoreMargins',
    'ImageFolderDataset',
    'KPDataset',
    'LoadColourThermal',
    'MFNetDataset',
    'MSRSDataset',
    'MultiSetDataset',
    'RandomTrim',
    'RareClassDataset',
    'RawCityscapesDataset',
    'RenderFog',
    'Stream',
    'StreetScenesDataset',
    'SynthiaDataset',
    'TargetStream',
    'ThermalScenesDataset',
    'preprocess_target',
]
