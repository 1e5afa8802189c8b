"""The one-page report of an adaptation."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

import numpy as np
from matplotlib.figure import Figure

from .comparison import draw_comparison
from .figures import DPI, add_legend, plain_text

SURE = 0.9
_MOST_CLASSES = 20
_NOTICEABLE_SHARE = 0.1
_VANISHING_RATIO = 0.25


class ClassChange(NamedTuple):
    """In percent: a class's share of the target's pixels, and of its pseudo-labels sure."""

    before: float
    after: float
    sure: float | None

    @property
    def is_vanishing(self) -> bool:
        return self.before >= _NOTICEABLE_SHARE and self.after < _VANISHING_RATIO * self.before


def verdict(changes: Mapping[str, ClassChange]) -> str:
    vanishing = [
        f'{name} ({change.before:.1f}% to {change.after:.1f}%)'
        for name, change in changes.items()
        if change.is_vanishing
    ]
    if not vanishing:
        return 'No class is vanishing.'
    return f'Vanishing, to under a quarter of its share: {", ".join(vanishing)}.'


@plain_text()
def save_report(
    path: Path,
    title: str,
    images: Sequence[np.ndarray],
    class_maps: Mapping[str, Sequence[np.ndarray]],
    changes: Mapping[str, ClassChange],
    dataset_meta: dict,
) -> None:
    """Save frames before and after, each class's share and sure share, and the verdict."""
    ranked = sorted(
        changes, key=lambda name: (not changes[name].is_vanishing, -max(changes[name][:2]))
    )
    names = [name for name in changes if name in ranked[:_MOST_CLASSES] and max(changes[name][:2])]
    heights = [
        0.4 + sum(3.1 * each.shape[0] / each.shape[1] for each in images),
        1 + 0.25 * len(names),
    ]
    figure = Figure(figsize=(10, sum(heights) + 1.6), layout='constrained')
    frames, bars = figure.subfigures(2, 1, squeeze=False, height_ratios=heights).flat
    draw_comparison(frames, {'Target': images}, class_maps, dataset_meta)
    add_legend(frames, dataset_meta, [list(changes).index(name) for name in names])

    shares, sure = bars.subplots(1, 2, sharey=True)
    rows = np.arange(len(names))
    for offset, field, colour in ((-0.2, 'before', 'silver'), (0.2, 'after', 'tab:blue')):
        values = [getattr(changes[name], field) for name in names]
        shares.barh(rows + offset, values, 0.4, color=colour, label=field)
    shares.set(xscale='log', xlim=(0.01, 100), title="Share of the target's pixels, %")
    shares.xaxis.set_major_formatter('{x:g}')
    shares.set_yticks(rows, names)
    shares.invert_yaxis()
    shares.legend(loc='lower left')
    for label, name in zip(shares.get_yticklabels(), names):
        label.set_color('red' if changes[name].is_vanishing else 'black')
    drawn = sure.barh(rows, [changes[name].sure or 0 for name in names], 0.7)
    sure.bar_label(
        drawn,
        ['-' if changes[name].sure is None else f'{changes[name].sure:.0f}' for name in names],
        padding=2,
    )
    sure.set(xlim=(0, 108), title=f'Pseudo-labels with a probability over {SURE}, %')
    caveat = 'The target has no labels, so this shows what changed, and not what is right.'
    figure.suptitle('\n'.join([title, *textwrap.wrap(verdict(changes), 110), caveat]), fontsize=11)
    figure.savefig(path, dpi=DPI)
