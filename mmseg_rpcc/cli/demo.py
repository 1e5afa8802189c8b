"""Train and adapt a small model on synthetic streets, in fog or at night, with no download."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.table import Table


class _Shift(NamedTuple):
    method: str
    title: str
    columns: dict[str, str]


_SHIFTS = {
    'fog': _Shift(
        'RPCC',
        'IoU on unseen synthetic scenes in fog',
        dict(before='before', source_only='source only, as long', adapted='after RPCC'),
    ),
    'night': _Shift(
        'Night-TTA',
        'IoU on synthetic scenes at night',
        dict(source_only='source only', batch_statistics='batch statistics', adapted='Night-TTA'),
    ),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('shift', nargs='?', choices=_SHIFTS, default='fog', help='what to adapt to')
    parser.add_argument('--work-dir', type=Path, help='default: work_dirs/demo-<shift>')
    parser.add_argument('--seed', type=int, default=0, help='seeds the scenes and the training')


def run(args: argparse.Namespace) -> None:
    from .. import apis

    shift = _SHIFTS[args.shift]
    work_dir = args.work_dir or Path('work_dirs', f'demo-{args.shift}')
    print(
        f'The data is synthetic: this shows {shift.method} at work, not its real accuracy.',
        flush=True,
    )
    results = getattr(apis, f'run_{args.shift}_demo')(work_dir, args.seed)
    table = Table('class', title=shift.title)
    for heading in shift.columns.values():
        table.add_column(heading, justify='right')
    for name in results['class_iou']['adapted']:
        table.add_row(name, *(f'{results["class_iou"][run][name]:.1f}' for run in shift.columns))
    table.add_section()
    table.add_row('mIoU', *(f'{results[run]:.1f}' for run in shift.columns), style='bold')
    Console().print(table)
    print(f'Picture: {work_dir / "comparison.png"}\nScores:  {work_dir / "results.json"}')
