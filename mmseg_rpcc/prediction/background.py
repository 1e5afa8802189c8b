"""Reads and writes files while the network runs."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Callable, Iterator, TypeVar

Value = TypeVar('Value')
_PENDING = 2


def read_ahead(values: Iterator[Value]) -> Iterator[Value]:
    """Yield the values, none of which is ``None``, while a thread fetches the next."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, values, None)
        while (value := coming.result()) is not None:
            coming = thread.submit(next, values, None)
            yield value


@contextmanager
def write_behind() -> Iterator[Callable[..., None]]:
    """Yield ``later(function, *args)``. The calls run in order, and their errors are raised."""
    pending: deque[Future] = deque()

    def later(function: Callable, *args: Any) -> None:
        pending.append(thread.submit(function, *args))
        if len(pending) > _PENDING:
            pending.popleft().result()

    try:
        with ThreadPoolExecutor(1) as thread:
            yield later
    finally:
        for each in pending:
            each.result()
