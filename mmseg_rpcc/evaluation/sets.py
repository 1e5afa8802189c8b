"""Scores each set of a ``MultiSetDataset`` apart."""

from __future__ import annotations

from typing import Any, Callable, Iterable

from mmengine.logging import print_log


def score_each_set(
    results: Iterable[tuple[str | None, Any]], score: Callable[[list], dict[str, float]]
) -> dict[str, float]:
    """Group results by their set's name, and give the metrics as ``<set>/<metric>``."""
    groups: dict[str | None, list] = {}
    for name, result in results:
        groups.setdefault(name, []).append(result)
    metrics = {}
    for name, group in groups.items():
        if name is not None:
            print_log(f'{name}, {len(group)} images:', 'current')
        prefix = '' if name is None else f'{name}/'
        metrics.update({prefix + key: value for key, value in score(group).items()})
    return metrics
