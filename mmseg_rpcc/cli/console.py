"""Prints users' names and paths as they are."""

from rich.console import Console


def plain_console(stderr: bool = False) -> Console:
    """Return a console that takes nothing in the text for markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
