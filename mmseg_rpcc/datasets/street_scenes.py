"""Draws simple street scenes with their labels, so that the demo and the tests need no data."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import numpy as np
from mmseg.registry import DATASETS
from PIL import Image, ImageDraw

from .image_folder import ImageFolderDataset
from .stream import derive_seed

WIDTH, HEIGHT = 128, 96
HORIZON = HEIGHT // 2
_PALETTE = {
    'sky': [70, 130, 180],
    'building': [70, 70, 70],
    'road': [128, 64, 128],
    'pavement': [244, 35, 232],
    'tree': [107, 142, 35],
    'car': [0, 0, 142],
}
_WALLS = [(165, 95, 70), (190, 165, 125), (135, 115, 105), (150, 140, 130)]
_CAR_PAINT = [(190, 35, 35), (35, 65, 180), (215, 185, 40), (30, 140, 150)]


@DATASETS.register_module()
class StreetScenesDataset(ImageFolderDataset):
    """One split of the synthetic scenes that ``write_street_scenes`` saved."""

    METAINFO = dict(classes=tuple(_PALETTE), palette=list(_PALETTE.values()))

    def __init__(self, data_root: str, split: str, **kwargs: Any) -> None:
        folders = dict(img_path=f'{split}/images', seg_map_path=f'{split}/labels')
        super().__init__(data_root, folders, **kwargs)


def write_street_scenes(root: Path, split: str, count: int, seed: int, labelled: bool) -> None:
    """Save ``count`` scenes, different for each split and seed, below ``root/split``."""
    for index in range(count):
        scene = Scene(np.random.default_rng(derive_seed(seed, split, index)))
        scene.save(root / split, f'{split}_{index:04}', labelled)


class Scene:
    """A street seen from a car, painted from back to front on an image and its label."""

    CLASSES: tuple[str, ...] = tuple(_PALETTE)

    def __init__(self, generator: np.random.Generator) -> None:
        self.generator = generator
        self.between = generator.uniform
        self.image = Image.new('RGB', (WIDTH, HEIGHT))
        self.label = Image.new('L', (WIDTH, HEIGHT))
        self.vanishing_x = self.between(0.35, 0.65) * WIDTH
        self._paint('sky', (135, 180, 230), 'rectangle', [0, 0, WIDTH, HORIZON])
        self._ground()
        self._buildings()
        for _ in range(generator.integers(2, 5)):
            self._tree()
        for distance in sorted(self.between(0.2, 0.9, generator.integers(2, 5))):
            self._car(distance)
        self._expose()

    def save(self, folder: Path, name: str, labelled: bool) -> None:
        pictures = {'images': self.image, 'labels': self.label}
        for kind in pictures if labelled else ['images']:
            (folder / kind).mkdir(parents=True, exist_ok=True)
            pictures[kind].save(folder / kind / f'{name}.png')

    def _paint(self, name: str, colour: Sequence[float], shape: str, points: list) -> None:
        fill = np.array(colour) * self.between(0.85, 1.15) + self.generator.normal(0, 6, 3)
        getattr(ImageDraw.Draw(self.image), shape)(points, tuple(fill.clip(0, 255).astype(int)))
        getattr(ImageDraw.Draw(self.label), shape)(points, self.CLASSES.index(name))

    def _ground(self) -> None:
        self._paint('pavement', (170, 160, 150), 'rectangle', [0, HORIZON, WIDTH, HEIGHT])
        x = self.vanishing_x
        left, right = (self.between(0.4, 0.8) * WIDTH * side + x for side in (-1, 1))
        road = [(x - 8, HORIZON), (x + 8, HORIZON), (right, HEIGHT), (left, HEIGHT)]
        self._paint('road', (75, 75, 82), 'polygon', road)
        for top in range(HORIZON + 4, HEIGHT, 12):
            self._paint('road', (220, 220, 210), 'line', [x, top, x, top + 5])

    def _buildings(self) -> None:
        left = self.between(-10, 0)
        while left < WIDTH:
            right = left + self.between(16, 30)
            top = HORIZON - self.between(10, 20) - abs(left - self.vanishing_x) * 0.3
            wall = self.generator.choice(_WALLS)
            self._paint('building', wall, 'rectangle', [left, top, right, HORIZON])
            for y in np.arange(top + 3, HORIZON - 4, 7):
                for x in np.arange(left + 3, right - 4, 6):
                    self._paint('building', wall * 0.45, 'rectangle', [x, y, x + 2, y + 3])
            left = right + self.between(0, 6)

    def _tree(self) -> None:
        x = self.vanishing_x + self.generator.choice([-1, 1]) * self.between(28, 65)
        radius, foot = self.between(7, 13), HORIZON + self.between(2, 9)
        self._paint('tree', (85, 60, 35), 'rectangle', [x - 1, foot - 14, x + 1, foot])
        for _ in range(5):
            dx, dy = self.between(-0.5, 0.5, 2) * radius + (x, foot - 10 - radius)
            half = 0.7 * radius
            self._paint(
                'tree', (55, 120, 45), 'ellipse', [dx - half, dy - half, dx + half, dy + half]
            )

    def _car(self, nearness: float) -> None:
        x = self.vanishing_x + self.between(-0.4, 0.4) * WIDTH * nearness
        foot, unit = HORIZON + nearness * (HEIGHT - HORIZON), 4 + 12 * nearness
        paint = self.generator.choice(_CAR_PAINT)
        for colour, half_width, top, bottom in (
            (paint, 0.7, 1.4, 0.8),
            ((45, 55, 70), 0.55, 1.25, 0.85),
            ((25, 25, 25), 0.85, 0.2, 0.0),
            (paint, 1.0, 0.8, 0.2),
        ):
            box = [
                x - half_width * unit,
                foot - top * unit,
                x + half_width * unit,
                foot - bottom * unit,
            ]
            self._paint('car', colour, 'rectangle', box)

    def _expose(self) -> None:
        pixels = np.asarray(self.image) * self.between(0.85, 1.15)
        pixels += self.generator.normal(0, 5, pixels.shape)
        self.image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
