"""Cityscapes (Cordts et al., 2016) as downloaded, and its foggy copy (Sakaridis et al., 2018)."""

from __future__ import annotations

import os
from typing import Any

from mmseg.datasets import CityscapesDataset
from mmseg.registry import DATASETS

from ..errors import UsageError, require_choice
from .download import DownloadedDataset, Frame

_EVALUATED = (7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33)
LABEL_IDS: dict[int, int | None] = {
    # 34 is GTA5's licence plate.
    **dict.fromkeys(range(35)),
    **{label_id: train_id for train_id, label_id in enumerate(_EVALUATED)},
}
"""The class of each of Cityscapes' labelIds."""


class CityscapesLikeDataset(DownloadedDataset):
    """Has Cityscapes' 19 classes."""

    METAINFO = CityscapesDataset.METAINFO


@DATASETS.register_module()
class RawCityscapesDataset(CityscapesLikeDataset):
    """Reads the download's ``_labelIds.png``, or a converter's ``_labelTrainIds.png``."""

    SPLITS = ('train', 'val', 'test')
    TREE = """
        leftImg8bit/{train,val,test}/<city>/*_leftImg8bit.png
        gtFine/{train,val}/<city>/*_gtFine_labelIds.png
    """
    SOURCE = 'https://www.cityscapes-dataset.com (leftImg8bit_trainvaltest, gtFine_trainvaltest)'

    def frames(self) -> list[Frame]:
        return self._frames('leftImg8bit', '_leftImg8bit.png')

    def stored_ids(self, label: str) -> dict[int, int | None] | None:
        return LABEL_IDS if label.endswith('_labelIds.png') else None

    def _frames(self, images: str, suffix: str) -> list[Frame]:
        folder = f'{images}/{self.split}'
        return [
            Frame(self.join(folder, name), self._label(name[: -len(suffix)]))
            for name in self.images_in(folder, suffix)
        ]

    def _label(self, stem: str) -> str | None:
        # The test split's label files hold nothing but the ignored regions.
        if self.split == 'test':
            return None
        downloaded, converted = (
            self.join('gtFine', self.split, f'{stem}_gtFine_{kind}.png')
            for kind in ('labelIds', 'labelTrainIds')
        )
        only_converted = not os.path.exists(downloaded) and os.path.exists(converted)
        return converted if only_converted else downloaded


@DATASETS.register_module()
class FoggyCityscapesDataset(RawCityscapesDataset):
    """One density of Foggy Cityscapes, unpacked beside Cityscapes' ``gtFine``.

    Args:
        beta: The attenuation: 0.005, 0.01 or 0.02.
        images: ``leftImg8bit_foggy`` or ``leftImg8bit_foggyDBF``; needed only if both are there.
    """

    TREE = """
        leftImg8bit_foggy[DBF]/{train,val,test}/<city>/*_leftImg8bit_foggy_beta_0.02.png
        gtFine/{train,val}/<city>/*_gtFine_labelIds.png
    """
    SOURCE = (
        'https://www.cityscapes-dataset.com (leftImg8bit_trainvaltest_foggy, gtFine_trainvaltest)'
    )
    _RENDERINGS = ('leftImg8bit_foggy', 'leftImg8bit_foggyDBF')

    def __init__(
        self,
        data_root: str,
        split: str | None = None,
        beta: float = 0.02,
        images: str | None = None,
        **kwargs: Any,
    ) -> None:
        require_choice('beta', str(beta), ('0.005', '0.01', '0.02'))
        self.beta = beta
        self.images = images
        super().__init__(data_root, split, **kwargs)

    def frames(self) -> list[Frame]:
        present = [folder for folder in self._RENDERINGS if os.path.isdir(self.join(folder))]
        if len(present) > 1 and self.images is None:
            raise UsageError(f'{self.data_root} holds {" and ".join(present)}: choose with images=')
        images = self.images or (present or self._RENDERINGS)[0]
        return self._frames(images, f'_leftImg8bit_foggy_beta_{self.beta}.png')
