"""Means and deviations over seeds."""

from __future__ import annotations

import math
import re
import statistics
from typing import NamedTuple, Sequence

from ..models.segmentors.three_branch import CHANNELS
from .plan import Cell

_HEADLINE = re.compile(r'(.+/)?(mIoU(\.subset)?|(precision|coverage)\..+)')
_CLASS = re.compile(rf'(.+/)?IoU\.(?!(?:{"|".join(CHANNELS)})\.)(.+)')
LABELS = ('method', 'backbone', 'setting')


class Outcome(NamedTuple):
    """A cell's scores, and the cost of its training, or of its test if it trains nothing."""

    cell: Cell
    metrics: dict[str, float]
    seconds: float | None
    peak_gib: float | None
    folder: str
    failure: str | None


class Statistic(NamedTuple):
    mean: float
    deviation: float | None
    """The sample deviation; ``None`` for one run."""
    runs: int
    planned: int


class Table(NamedTuple):
    title: str
    labels: list[str]
    """The headings of the columns that name a row."""
    columns: list[str]
    rows: list[tuple[list[str], list[Statistic | str]]]
    """A cell without a figure says why."""


def summarise(title: str, outcomes: Sequence[Outcome], metrics: Sequence[str]) -> list[Table]:
    """Return the table of scores, that of costs, and one by class for each shift and test set."""
    labels = [name for name in LABELS if any(getattr(each.cell, name) for each in outcomes)]
    rows: dict[tuple, list[Outcome]] = {}
    for outcome in outcomes:
        rows.setdefault(tuple(getattr(outcome.cell, name) for name in labels), []).append(outcome)

    def table(heading: str, columns: dict[str, tuple[str, str]]) -> Table:
        cells = [
            (list(row), [_statistic(runs, *column) for column in columns.values()])
            for row, runs in rows.items()
        ]
        return Table(heading, labels, list(columns), cells)

    found = dict.fromkeys((each.cell.shift, key) for each in outcomes for key in each.metrics)
    shifts = dict.fromkeys(each.cell.shift for each in outcomes)
    chosen = [(shift, key) for shift in shifts for key in metrics]
    chosen = chosen or [(shift, key) for shift, key in found if _HEADLINE.fullmatch(key)]
    costs = [(shift, key) for shift in shifts for key in ('seconds', 'peak_gib')]
    by_class: dict[str, dict[str, tuple[str, str]]] = {}
    for shift, key in found:
        if match := _CLASS.fullmatch(key):
            heading = f'IoU by class {shift} {(match[1] or "").rstrip("/")}'
            by_class.setdefault(' '.join(heading.split()), {})[match[2]] = shift, key
    return [
        table(title, _named(chosen or [(shift, 'mIoU') for shift in shifts])),
        table('Time and peak memory', _named(costs)),
        *(table(heading, columns) for heading, columns in by_class.items()),
    ]


def _named(columns: list[tuple[str, str]]) -> dict[str, tuple[str, str]]:
    return {
        f'{shift} {key}'.strip().replace('peak_gib', 'GiB'): (shift, key) for shift, key in columns
    }


def _statistic(runs: list[Outcome], shift: str, key: str) -> Statistic | str:
    runs = [each for each in runs if each.cell.shift == shift]
    given = ({**each.metrics, 'seconds': each.seconds, 'peak_gib': each.peak_gib} for each in runs)
    values = [each.get(key) for each in given]
    numbers = [value for value in values if value is not None and not math.isnan(value)]
    if not numbers:
        return 'failed' if all(each.failure for each in runs) else '-'
    deviation = statistics.stdev(numbers) if len(numbers) > 1 else None
    return Statistic(statistics.fmean(numbers), deviation, len(numbers), len(runs))
