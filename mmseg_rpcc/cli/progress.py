"""A progress bar, or lines of progress where the output is a pipe or a file."""

from __future__ import annotations

import time
from contextlib import contextmanager
from typing import Callable, Iterator

from rich.progress import MofNCompleteColumn, Progress

from .console import plain_console

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield ``report(done, total)``. Until its first call, the bar only shows that work goes on."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=plain_console(stderr=True), transient=True) as progress:
        task, printed = progress.add_task(description, total=None), time.monotonic()

        def report(done: int, total: int) -> None:
            nonlocal printed
            progress.update(task, completed=done, total=total)
            due = done == total or time.monotonic() > printed + _SECONDS_BETWEEN_LINES
            if due and not progress.console.is_terminal:
                printed = time.monotonic()
                progress.console.print(f'{description}: {done}/{total}')

        yield report
