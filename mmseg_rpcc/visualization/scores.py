"""A dot plot of a table of scores."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from .figures import DPI, plain_text

_PANELS_PER_ROW = 4


@plain_text()
def save_scores(
    path: Path, title: str, rows: Sequence[str], panels: Mapping[str, Sequence[tuple[float, float]]]
) -> None:
    """Save a panel for each metric, with the mean and deviation of each row. NaN is left blank."""
    columns = min(len(panels), _PANELS_PER_ROW)
    lines = -(-len(panels) // columns)
    size = (1 + 0.08 * max(map(len, rows)) + 3 * columns, 0.5 + lines * (0.9 + 0.28 * len(rows)))
    figure = Figure(figsize=size, layout='constrained')
    grid = figure.subplots(lines, columns, sharey=True, squeeze=False).ravel()
    for axes, (name, values) in zip(grid, panels.items()):
        means, deviations = np.array(values).T
        axes.errorbar(means, range(len(rows)), xerr=deviations, fmt='o', capsize=3)
        axes.set(xlabel=name, ylim=(len(rows) - 0.5, -0.5))
        axes.set_yticks(range(len(rows)), rows)
        axes.grid(alpha=0.3)
    for axes in grid[len(panels) :]:
        axes.set_axis_off()
    figure.suptitle(f'{title}\nmean and deviation over seeds')
    figure.savefig(path, dpi=DPI)
