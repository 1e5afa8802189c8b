"""A grid of images beside their class maps."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

_COLUMN_INCHES = 2.6


def save_comparison(
    path: Path,
    title: str,
    images: Mapping[str, Sequence[np.ndarray]],
    class_maps: Mapping[str, Sequence[np.ndarray]],
    dataset_meta: dict,
) -> None:
    """Save a titled column for each list of RGB images and of HW class maps, and a legend."""
    colours = np.zeros((256, 3), dtype=np.uint8)
    colours[: len(dataset_meta['palette'])] = dataset_meta['palette']
    columns = dict(images)
    columns.update({name: [colours[ids] for ids in maps] for name, maps in class_maps.items()})

    first = next(iter(images.values()))
    row_inches = _COLUMN_INCHES * first[0].shape[0] / first[0].shape[1]
    size = (_COLUMN_INCHES * len(columns), row_inches * len(first) + 1)
    figure = Figure(figsize=size, layout='constrained')
    grid = figure.subplots(len(first), len(columns), squeeze=False)
    for column, (name, pictures) in zip(grid.T, columns.items()):
        column[0].set_title(name)
        for axes, picture in zip(column, pictures):
            axes.imshow(picture, interpolation='nearest')
            axes.set_axis_off()
    legend = [
        Patch(color=tuple(colour / 255), label=name)
        for name, colour in zip(dataset_meta['classes'], colours)
    ]
    figure.legend(handles=legend, loc='outside lower center', ncols=7, frameon=False)
    figure.suptitle(title)
    figure.savefig(path, dpi=110)
