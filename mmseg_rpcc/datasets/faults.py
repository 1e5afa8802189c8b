"""Lets a check gather the faults of all files, where a run would stop at the first."""

from __future__ import annotations

from contextlib import contextmanager
from contextvars import ContextVar
from typing import Iterator

from ..errors import UsageError

_gathered: ContextVar[list[str] | None] = ContextVar('gathered', default=None)


def report_fault(message: str, advice: str = '') -> None:
    """Raise, or return if faults are being gathered."""
    faults = _gathered.get()
    if faults is None:
        raise UsageError(f'{message}. {advice}' if advice else message)
    faults.append(message)


@contextmanager
def gathering_faults(faults: list[str]) -> Iterator[None]:
    token = _gathered.set(faults)
    try:
        yield
    finally:
        _gathered.reset(token)
