"""Read every file that a config will read, and report counts, classes and all bad files."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from rich.markup import escape
from rich.progress import Progress, TaskID
from rich.table import Table

from .config_arguments import add_config_arguments
from .console import plain_console

if TYPE_CHECKING:
    from ..apis.checking import DataReport

_SIZES_SHOWN = 3
_SETS_PER_TABLE = 4
_LOGGED_EVERY = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)


def run(args: argparse.Namespace) -> None:
    found = _check_with_progress(args)
    console = plain_console()
    console.print(_counts(found))
    labelled = [name for name, each in found.sets.items() if each.pixels]
    for start in range(0, len(labelled), _SETS_PER_TABLE):
        console.print(_frequencies(found, labelled[start : start + _SETS_PER_TABLE]))
    problems = {'Bad or missing': found.faults, 'Both trained on and scored on': found.leaks}
    for heading, messages in problems.items():
        if messages:
            print(f'\n{heading} ({len(messages)}):', *messages, sep='\n')
    if any(problems.values()):
        raise SystemExit(1)
    print('Every file is sound, and no image is both trained on and scored on.')


def _check_with_progress(args: argparse.Namespace) -> DataReport:
    from .. import apis

    cfg = apis.load_config(args.config, args.cfg_options)
    tasks: dict[str, TaskID] = {}
    with Progress(console=plain_console(stderr=True), transient=True) as progress:

        def report(name: str, done: int, total: int) -> None:
            if name not in tasks:
                tasks[name] = progress.add_task(escape(name), total=total)
            progress.update(tasks[name], completed=done)
            # A pipe or a log file gets no live bar.
            if not progress.console.is_terminal and (done % _LOGGED_EVERY == 0 or done == total):
                progress.console.print(f'{name}: {done}/{total}')

        return apis.check_data(cfg, report)


def _counts(found: DataReport) -> Table:
    table = Table('set', 'images', 'sizes', 'faults')
    for name, each in found.sets.items():
        common = each.sizes.most_common(_SIZES_SHOWN)
        sizes = [f'{width}x{height} ({count})' for (width, height), count in common]
        if len(each.sizes) > _SIZES_SHOWN:
            sizes.append(f'{len(each.sizes) - _SIZES_SHOWN} more')
        table.add_row(name, str(each.images), ', '.join(sizes), str(len(each.faults)))
    return table


def _frequencies(found: DataReport, names: list[str]) -> Table:
    table = Table('class', title='% of labelled pixels')
    for name in names:
        table.add_column(name.replace('/', '\n'), justify='right')
    pixels = [found.sets[name].pixels for name in names]
    for label in dict.fromkeys(label for counts in pixels for label in counts):
        shares = (
            f'{100 * counts[label] / sum(counts.values()):.2f}' if counts.get(label) else '-'
            for counts in pixels
        )
        table.add_row(label, *shares)
    return table
