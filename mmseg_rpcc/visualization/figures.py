"""What the figures share."""

from __future__ import annotations

from typing import Any, Sequence

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Patch

DPI = 110


def plain_text() -> Any:
    """Return a decorator under which a dollar sign in a name is not mathematics."""
    return matplotlib.rc_context({'text.parse_math': False})


def colour_table(dataset_meta: dict) -> np.ndarray:
    """Return the RGB colour of each class id. Ids past the classes are black."""
    palette = dataset_meta['palette']
    colours = np.zeros((max(len(palette), 256), 3), dtype=np.uint8)
    colours[: len(palette)] = palette
    return colours


def show(axes: Any, picture: np.ndarray, title: str = '', **options: Any) -> Any:
    axes.set_axis_off()
    axes.set_title(title)
    return axes.imshow(picture, interpolation='nearest', **options)


def add_legend(figure: Any, dataset_meta: dict, ids: Sequence[int], columns: int = 7) -> None:
    colours, classes = colour_table(dataset_meta), dataset_meta['classes']
    patches = [Patch(color=tuple(colours[each] / 255)) for each in ids if each < len(classes)]
    names = [classes[each] for each in ids if each < len(classes)]
    figure.legend(patches, names, loc='outside lower center', ncols=columns, frameon=False)


def rendered(figure: Figure) -> np.ndarray:
    """Return RGB pixels, for mmengine's visualiser."""
    figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
