"""Runs a plan, and writes its tables."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from filelock import FileLock, Timeout

from ..compare import formats
from ..compare.jobs import Job, Jobs
from ..compare.plan import Cell, read_plan
from ..compare.scheduler import outstanding, run_all, slots_for
from ..compare.summary import Outcome, Statistic, Table, summarise
from ..errors import UsageError
from ..shipped_configs import find_plan
from ..visualization import save_scores


class Comparison(NamedTuple):
    tables: list[Table]
    """The scores, the costs, and then IoU by class."""
    outcomes: list[Outcome]


def compare(
    plan: str | os.PathLike[str],
    work_dir: str | os.PathLike[str],
    gpus: Sequence[str] | None = None,
    jobs: int = 1,
    report: Callable[[str, int, int], None] = lambda message, done, total: None,
) -> Comparison:
    """Run whatever of a plan has not run in ``work_dir``, and write ``results.*`` and ``runs.csv``.

    Args:
        plan: A YAML file, or a shipped plan's name.
        gpus: The GPUs to spread the runs over; by default, all. With none, the CPU.
        jobs: Runs at a time, on each GPU or on the CPU.
        report: Called at the start, and after each run.
    """
    title, cells, metrics = read_plan(find_plan(plan))
    slots, root = slots_for(gpus, jobs), Path(work_dir).resolve()
    planned = list(map(Jobs(root / 'runs').of, cells))
    root.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(root / '.lock').acquire(timeout=0)
    except Timeout:
        raise UsageError(f'another comparison is running in {root}') from None
    with lock:
        # Seed by seed, so that an interrupted plan has something in every row.
        by_seed = sorted(zip(cells, planned), key=lambda pair: pair[0].seed)
        todo = outstanding(scoring for _, (_, scoring) in by_seed)
        counter = iter(range(1, len(todo) + 1))
        report(f'{len(cells)} results need {len(todo)} more runs', 0, len(todo))

        def finished(job: Job, failure: str | None) -> None:
            report(f'{job.kind} {job.name}: {failure or "done"}', next(counter), len(todo))

        failures = run_all(todo, slots, finished)
        outcomes = [_outcome(cell, *pair, failures) for cell, pair in zip(cells, planned)]
        tables = summarise(title, outcomes, metrics)
        write_results(root, tables, outcomes)
    known = {key for each in outcomes for key in each.metrics}
    if known and not known >= set(metrics):
        raise UsageError(
            f'of the metrics {metrics}, the runs gave only those in {root / "runs.csv"}'
        )
    return Comparison(tables, outcomes)


def _outcome(cell: Cell, training: Job | None, scoring: Job, failures: dict[Job, str]) -> Outcome:
    scores, cost = scoring.result() or {}, (training or scoring).result() or {}
    folder = str((training or scoring).folder)
    return Outcome(
        cell,
        scores.get('metrics', {}),
        cost.get('seconds'),
        cost.get('peak_gib'),
        folder,
        failures.get(scoring),
    )


def write_results(root: Path, tables: list[Table], outcomes: list[Outcome]) -> None:
    formats.write_markdown(root / 'results.md', tables, outcomes)
    formats.write_latex(root / 'results.tex', tables)
    formats.write_summary_csv(root / 'results.csv', tables)
    formats.write_runs_csv(root / 'runs.csv', outcomes)
    scores = tables[0]
    panels = {
        column: [
            (cell.mean, cell.deviation or 0) if isinstance(cell, Statistic) else (math.nan, 0)
            for cell in cells
        ]
        for column, cells in zip(scores.columns, zip(*(cells for _, cells in scores.rows)))
    }
    names = [', '.join(filter(None, names)) for names, _ in scores.rows]
    save_scores(root / 'results.png', scores.title, names, panels)
