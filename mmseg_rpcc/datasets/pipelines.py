"""Edits pipeline configs, down to the transforms that others wrap."""

from __future__ import annotations

from typing import Any, Callable


def type_name(config: Any) -> str:
    """Return the class that a config names, by string or as itself; for anything else, ``''``."""
    kind = config.get('type', '') if isinstance(config, dict) else ''
    return getattr(kind, '__name__', str(kind)).rpartition('.')[2]


def replace_steps(config: Any, replace: Callable[[dict], list[dict] | None]) -> Any:
    """Return a copy in which each step gives way to ``replace(step)``, unless that is ``None``."""
    if isinstance(config, dict):
        return {
            key: replace_steps(value, replace) if key == 'transforms' else value
            for key, value in config.items()
        }
    if not isinstance(config, (list, tuple)):
        return config
    steps: list[Any] = []
    for step in config:
        replacement = replace(step) if isinstance(step, dict) else None
        steps += [replace_steps(step, replace)] if replacement is None else replacement
    return steps


def without_annotations(pipeline: Any) -> list:
    return replace_steps(pipeline, lambda step: [] if 'Annotation' in type_name(step) else None)
