"""Foggy Zurich and Foggy Driving (Sakaridis, Dai and colleagues, 2018)."""

from __future__ import annotations

import re

from mmseg.registry import DATASETS

from ..errors import UsageError
from .cityscapes import LABEL_IDS, CityscapesLikeDataset
from .download import Frame

_ZURICH_TESTS = ('testv1', 'testv2')


@DATASETS.register_module()
class FoggyZurichDataset(CityscapesLikeDataset):
    """``train`` is ``light`` and ``medium``, which have no labels and never hold a test frame."""

    SPLITS = ('train', 'light', 'medium', *_ZURICH_TESTS)
    TREE = """
        {RGB,gt_labelTrainIds}/<sequence>/<frame>.png
        lists_file_names/RGB_{light,medium,testv1,testv2}_filenames.txt
    """
    SOURCE = 'https://people.ee.ethz.ch/~csakarid/Model_adaptation_SFSU_dense'

    def frames(self) -> list[Frame]:
        if self.split in _ZURICH_TESTS:
            return [
                Frame(self.join('RGB', name), self.join('gt_labelTrainIds', name))
                for name in self._names(self.split)
            ]
        names = self._names('light', 'medium') if self.split == 'train' else self._names(self.split)
        tested = set(self._names(*_ZURICH_TESTS))
        return [Frame(self.join('RGB', name), None) for name in names if name not in tested]

    def _names(self, *splits: str) -> list[str]:
        listed = self.listed(*(f'lists_file_names/RGB_{split}_filenames.txt' for split in splits))
        return [f'{_parse(r"RGB/(.+)", name, source)[1]}.png' for name, source in listed.items()]


@DATASETS.register_module()
class FoggyDrivingDataset(CityscapesLikeDataset):
    """A test set: ``all`` 101 frames, the 33 with ``fine`` labels, or the 21 in ``dense`` fog."""

    STORED_IDS = LABEL_IDS
    SPLITS = ('all', 'fine', 'dense')
    TREE = """
        leftImg8bit/{test,test_extra}/<source>/*_leftImg8bit.png
        gtFine/test/<source>/*_gtFine_labelIds.png
        gtCoarse/test_extra/<source>/*_gtCoarse_labelIds.png
        lists_file_names/leftImg8bit_test{all,fine,dense}_filenames.txt
    """
    SOURCE = 'https://people.ee.ethz.ch/~csakarid/SFSU_synthetic'

    def frames(self) -> list[Frame]:
        frames = []
        listed = self.listed(f'lists_file_names/leftImg8bit_test{self.split}_filenames.txt')
        for name, source in listed.items():
            found = _parse(r'leftImg8bit/(test|test_extra)/(.+)_leftImg8bit', name, source)
            kind = 'gtFine' if found[1] == 'test' else 'gtCoarse'
            label = self.join(kind, found[1], f'{found[2]}_{kind}_labelIds.png')
            frames.append(Frame(self.join(f'{name}.png'), label))
        return frames


def _parse(pattern: str, name: str, source: str) -> re.Match:
    found = re.fullmatch(pattern, name)
    if not found:
        folder = pattern.partition('/')[0]
        raise UsageError(f'{source}: {name!r} is not the path of an image, starting at {folder}/')
    return found
