"""A grid of images beside their class maps."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from .figures import DPI, add_legend, colour_table, plain_text, show

_COLUMN_INCHES = 2.6


@plain_text()
def save_comparison(
    path: Path,
    title: str,
    images: Mapping[str, Sequence[np.ndarray]],
    class_maps: Mapping[str, Sequence[np.ndarray]],
    dataset_meta: dict,
) -> None:
    """Save a titled column for each list of RGB images and of HW class maps, and a legend."""
    first = next(iter(images.values()))
    row_inches = _COLUMN_INCHES * first[0].shape[0] / first[0].shape[1]
    size = (_COLUMN_INCHES * (len(images) + len(class_maps)), row_inches * len(first) + 1)
    figure = Figure(figsize=size, layout='constrained')
    draw_comparison(figure, images, class_maps, dataset_meta)
    add_legend(figure, dataset_meta, range(len(dataset_meta['classes'])))
    figure.suptitle(title)
    figure.savefig(path, dpi=DPI)


def draw_comparison(
    figure: Any,
    images: Mapping[str, Sequence[np.ndarray]],
    class_maps: Mapping[str, Sequence[np.ndarray]],
    dataset_meta: dict,
) -> None:
    colours = colour_table(dataset_meta)
    columns = {
        **images,
        **{name: [colours[ids] for ids in maps] for name, maps in class_maps.items()},
    }
    grid = figure.subplots(len(next(iter(columns.values()))), len(columns), squeeze=False)
    for column, (name, pictures) in zip(grid.T, columns.items()):
        for row, (axes, picture) in enumerate(zip(column, pictures)):
            show(axes, picture, '' if row else name)
