"""The one exception for faults that the user can mend."""

from typing import Any, Collection


class UsageError(ValueError):
    """A config, file or setting is wrong. The commands print it without a traceback."""


def require_choice(option: str, value: Any, choices: Collection[str]) -> None:
    if value not in choices:
        raise UsageError(f'{option} is one of {", ".join(choices)}; got {value!r}')


def require_share(option: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise UsageError(f'{option} lies between 0 and 1; got {value}')
