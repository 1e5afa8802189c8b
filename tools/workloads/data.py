"""Synthetic files of the real ones' sizes."""

from __future__ import annotations

from pathlib import Path

from mmseg_rpcc.datasets.street_scenes import Scene

import cv2
import numpy as np

IMAGES = 4
FOLDERS = dict(img_path='images', seg_map_path='labels')
CLASSES = dict(classes=[f'class_{index}' for index in range(19)])


def write_pairs(root: Path) -> None:
    """Write 2048x1024 PNG pairs. The noise makes an image 2.3 MB, as one of Cityscapes is."""
    generator = np.random.default_rng(0)
    for index in range(IMAGES):
        scene = Scene(generator)
        image = cv2.resize(np.asarray(scene.image), (2048, 1024))
        image = np.minimum(image, 253) + generator.integers(3, size=image.shape, dtype=np.uint8)
        label = cv2.resize(np.asarray(scene.label), (2048, 1024), interpolation=cv2.INTER_NEAREST)
        for folder, pixels in zip(FOLDERS.values(), (image, label)):
            (root / folder).mkdir(exist_ok=True)
            cv2.imwrite(
                str(root / folder / f'{index}.png'), pixels, [cv2.IMWRITE_PNG_COMPRESSION, 6]
            )


def pairs(root: Path, pipeline: list, kind: str = 'ImageFolderDataset') -> dict:
    """Return the config of those pairs as a dataset."""
    files = dict(data_root=str(root), data_prefix=FOLDERS, img_suffix='.png')
    return dict(files, type=kind, metainfo=CLASSES, pipeline=pipeline)
