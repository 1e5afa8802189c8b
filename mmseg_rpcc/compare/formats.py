"""Writes the tables as Markdown, LaTeX and CSV. Names from the plan stay plain text in each."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence

from .summary import LABELS, Outcome, Statistic, Table

_LATEX = {
    **{sign: f'\\{sign}' for sign in '&%$#_{}'},
    '\\': r'\textbackslash{}',
    '~': r'\textasciitilde{}',
    '^': r'\textasciicircum{}',
    '<': r'\textless{}',
    '>': r'\textgreater{}',
    '|': r'\textbar{}',
    # After a row's end, these would be read as its arguments.
    '[': '{[}',
    '*': '{*}',
    '±': r'$\pm$',
}


def text_rows(table: Table, escape: Callable[[str], str] = str) -> list[list[str]]:
    """Return the heading and the rows, with each figure as mean ± deviation."""
    rows = [[*names, *map(_figure, cells)] for names, cells in table.rows]
    return [
        [escape(' '.join(text.split())) for text in row]
        for row in [[*table.labels, *table.columns], *rows]
    ]


def write_markdown(path: Path, tables: Sequence[Table], outcomes: Sequence[Outcome]) -> None:
    def escape(text: str) -> str:
        return re.sub(r'[\\`*\[\]<>|#&~$]|(?<!\w)_|_(?!\w)', r'\\\g<0>', ' '.join(text.split()))

    lines = []
    for table in tables:
        heading, *rows = text_rows(table, escape)
        rule = ['---'] * len(table.labels) + ['---:'] * len(table.columns)
        lines += [f'## {escape(table.title)}', '']
        lines += [*(f'| {" | ".join(row)} |' for row in (heading, rule, *rows)), '']
    failures = dict.fromkeys(each.failure for each in outcomes if each.failure)
    if failures:
        lines += ['## Failures', '', *(f'- {escape(failure)}' for failure in failures), '']
    path.write_text('\n'.join(lines), encoding='utf-8')


def write_latex(path: Path, tables: Sequence[Table]) -> None:
    def escape(text: str) -> str:
        return ''.join(_LATEX.get(sign, sign) for sign in ' '.join(text.split()))

    lines = []
    for table in tables:
        heading, *rows = (' & '.join(row) + r' \\' for row in text_rows(table, escape))
        alignment = 'l' * len(table.labels) + 'r' * len(table.columns)
        lines += [r'\begin{table}', r'\centering', rf'\caption{{{escape(table.title)}}}']
        lines += [rf'\begin{{tabular}}{{{alignment}}}', r'\hline', heading, r'\hline', *rows]
        lines += [r'\hline', r'\end{tabular}', r'\end{table}', '']
    path.write_text('\n'.join(lines), encoding='utf-8')


def write_summary_csv(path: Path, tables: Sequence[Table]) -> None:
    """One line for each figure of each table."""
    rows = [
        [table.title, *names, column, *cell[:3]]
        for table in tables
        for names, cells in table.rows
        for column, cell in zip(table.columns, cells)
        if isinstance(cell, Statistic)
    ]
    _write_csv(path, ['table', *tables[0].labels, 'metric', 'mean', 'deviation', 'runs'], rows)


def write_runs_csv(path: Path, outcomes: Sequence[Outcome]) -> None:
    """One line for each run, with every metric."""
    names, costs = (*LABELS, 'shift', 'seed'), ('seconds', 'peak_gib', 'folder', 'failure')
    metrics = list(dict.fromkeys(key for each in outcomes for key in each.metrics))
    rows = [
        [
            *(getattr(each.cell, name) for name in names),
            *(getattr(each, name) for name in costs),
            *map(each.metrics.get, metrics),
        ]
        for each in outcomes
    ]
    _write_csv(path, [*names, *costs, *metrics], rows)


def _write_csv(path: Path, heading: list[str], rows: Iterable[list]) -> None:
    def inert(value: Any) -> Any:
        """A spreadsheet would run these as formulas."""
        return (
            f"'{value}"
            if isinstance(value, str) and value.lstrip().startswith(tuple('=+-@'))
            else value
        )

    with open(path, 'w', newline='', encoding='utf-8') as file:
        csv.writer(file).writerows([map(inert, row) for row in (heading, *rows)])


def _figure(cell: Statistic | str) -> str:
    if isinstance(cell, str):
        return cell
    spread = '' if cell.deviation is None else f' ± {cell.deviation:.1f}'
    short = f' ({cell.runs} of {cell.planned})' if cell.runs < cell.planned else ''
    return f'{cell.mean:.1f}{spread}{short}'
