"""GTA5 (Richter et al., 2016) and SYNTHIA (Ros et al., 2016), in Cityscapes' classes."""

from __future__ import annotations

from mmseg.registry import DATASETS

from .cityscapes import LABEL_IDS, CityscapesLikeDataset
from .download import Frame

_SYNTHIA_IDS = (3, 4, 2, 21, 5, 7, 15, 9, 6, 16, 1, 10, 17, 8, 18, 19, 20, 12, 11)


class _RenderedDataset(CityscapesLikeDataset):
    SPLITS = ('train', 'all')
    FOLDERS: tuple[str, str]

    def frames(self) -> list[Frame]:
        images, labels = self.FOLDERS
        return [
            Frame(self.join(images, name), self.join(labels, name))
            for name in self.images_in(images, '.png')
        ]


@DATASETS.register_module()
class GTA5Dataset(_RenderedDataset):
    """All 24,966 frames. The few labels of another size are resized to their images."""

    STORED_IDS = LABEL_IDS
    LABEL_READING = dict(resize=True)
    FOLDERS = ('images', 'labels')
    TREE = '{images,labels}/00001.png'
    SOURCE = 'https://download.visinf.tu-darmstadt.de/data/from_games'


@DATASETS.register_module()
class SynthiaDataset(_RenderedDataset):
    """The 9,400 frames of SYNTHIA-RAND-CITYSCAPES. They hold no terrain, truck or train."""

    STORED_IDS = {
        **dict.fromkeys(range(23)),
        **{stored: train_id for train_id, stored in enumerate(_SYNTHIA_IDS)},
    }
    LABEL_READING = dict(from_red=True)
    FOLDERS = ('RGB', 'GT/LABELS')
    TREE = """
        RGB/0000000.png
        GT/LABELS/0000000.png
    """
    SOURCE = 'https://synthia-dataset.net (SYNTHIA-RAND-CITYSCAPES)'
