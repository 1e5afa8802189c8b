"""Run methods x backbones x seeds from a plan file, and write the tables."""

from __future__ import annotations

import argparse
from pathlib import Path

from rich.progress import Progress
from rich.table import Table

from .console import plain_console


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('plan', help='a YAML file, or the name of a shipped plan')
    parser.add_argument('--work-dir', type=Path, help='default: work_dirs/<plan name>')
    parser.add_argument('--gpus', help='the GPUs to use, such as 0,1,3 (default: all)')
    parser.add_argument(
        '--jobs', type=int, default=1, help='runs at a time, on each GPU or the CPU'
    )


def run(args: argparse.Namespace) -> None:
    from .. import apis
    from ..compare.formats import text_rows

    work_dir = args.work_dir or Path('work_dirs', Path(args.plan).stem)
    gpus = None if args.gpus is None else list(filter(None, args.gpus.split(',')))
    with Progress(console=plain_console(stderr=True), transient=True) as progress:
        task = progress.add_task('Runs')

        def report(message: str, done: int, total: int) -> None:
            progress.update(task, completed=done, total=total)
            progress.console.print(f'[{done}/{total}] {message}', soft_wrap=True)

        comparison = apis.compare(args.plan, work_dir, gpus, args.jobs, report)
    heading, *rows = text_rows(comparison.tables[0])
    table = Table(*heading, title=comparison.tables[0].title)
    for row in rows:
        table.add_row(*row)
    plain_console().print(table)
    print(f'Tables and a plot: {work_dir / "results"}.{{md,csv,tex,png}}')
    failed = sum(each.failure is not None for each in comparison.outcomes)
    if failed:
        raise SystemExit(
            f'{failed} of {len(comparison.outcomes)} runs failed; run again to retry them'
        )
