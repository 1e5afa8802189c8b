"""The synthetic street scenes, with people and a thermal camera, by day or at night."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

import numpy as np
from mmseg.registry import DATASETS
from PIL import Image, ImageDraw, ImageFilter

from .stream import derive_seed
from .street_scenes import HEIGHT, HORIZON, WIDTH, Scene, StreetScenesDataset

_WARMTH = dict(sky=35, building=110, road=135, pavement=120, tree=80, car=170, person=215)


@DATASETS.register_module()
class ThermalScenesDataset(StreetScenesDataset):
    """One split of the four-channel scenes that ``write_thermal_scenes`` saved."""

    METAINFO = dict(
        classes=tuple(_WARMTH), palette=[*StreetScenesDataset.METAINFO['palette'], [220, 20, 60]]
    )


def write_thermal_scenes(root: Path, split: str, count: int, seed: int) -> None:
    """Save ``count`` labelled scenes below ``root/split``. The split ``night`` is at night."""
    for index in range(count):
        generator = np.random.default_rng(derive_seed(seed, split, index))
        _ThermalScene(generator, split == 'night').save(root / split, f'{split}_{index:04}', True)


class _ThermalScene(Scene):
    CLASSES = tuple(_WARMTH)

    def __init__(self, generator: np.random.Generator, at_night: bool) -> None:
        self.at_night = at_night
        self.thermal = Image.new('L', (WIDTH, HEIGHT))
        super().__init__(generator)

    def _paint(self, name: str, colour: Sequence[float], shape: str, points: list) -> None:
        super()._paint(name, colour, shape, points)
        warmth = _WARMTH[name] + self.generator.normal(0, 8)
        getattr(ImageDraw.Draw(self.thermal), shape)(points, int(warmth))

    def _person(self, nearness: float) -> None:
        x = self.between(0.05, 0.95) * WIDTH
        foot, unit = HORIZON + nearness * (HEIGHT - HORIZON), 2 + 4 * nearness
        clothes = self.between(30, 220, 3).tolist()
        self._paint('person', clothes, 'rectangle', [x - unit, foot - 5 * unit, x + unit, foot])
        head = [x - 0.8 * unit, foot - 6.6 * unit, x + 0.8 * unit, foot - 5 * unit]
        self._paint('person', (205, 160, 130), 'ellipse', head)

    def _expose(self) -> None:
        for nearness in sorted(self.between(0.3, 0.9, self.generator.integers(1, 3))):
            self._person(nearness)
        super()._expose()
        colour = np.asarray(self.image, dtype=float)
        thermal = np.asarray(self.thermal.filter(ImageFilter.GaussianBlur(1)), dtype=float)
        if self.at_night:
            colour = colour * self._night_light() + self.generator.normal(0, 3, colour.shape)
            # Without the sun, everything is cooler and more alike.
            thermal = 20 + thermal * self.between(0.5, 0.65)
        thermal = thermal + self.generator.normal(0, 4, thermal.shape)
        self.image = Image.fromarray(np.dstack([colour, thermal]).clip(0, 255).astype(np.uint8))

    def _night_light(self) -> np.ndarray:
        """A dim blue everywhere, and headlights on the road."""
        rows, columns = np.mgrid[:HEIGHT, :WIDTH]
        beam = np.exp(-(((columns - self.vanishing_x) / 45) ** 2) - ((rows - HEIGHT) / 40) ** 2)
        ambient = self.between(0.12, 0.22) * np.array([0.8, 0.9, 1.2])
        return ambient + beam[..., None] * np.array([0.45, 0.4, 0.3])
