"""Finds the configs and plans that ship with the package."""

from __future__ import annotations

import difflib
import os
from pathlib import Path

from .errors import UsageError

_PACKAGE = Path(__file__).resolve().parent
# Inside the package in a wheel, beside it in a checkout.
CONFIG_ROOT = (_PACKAGE if (_PACKAGE / 'configs').is_dir() else _PACKAGE.parent) / 'configs'


def find_config(config: str | os.PathLike[str]) -> str:
    """Return the absolute path of a config, given as a file or by a shipped config's name.

    A name is the file's stem, or its path below ``configs/``, with or without ``.py``.
    """
    return _find(config, '.py', 'config')


def find_plan(plan: str | os.PathLike[str]) -> Path:
    """The same for a plan of ``compare``."""
    return Path(_find(plan, '.yaml', 'plan'))


def _find(name: str | os.PathLike[str], suffix: str, kind: str) -> str:
    if os.path.isfile(name):
        return os.path.abspath(name)
    shipped = sorted(CONFIG_ROOT.rglob(f'*{suffix}'))
    for path in shipped:
        relative = path.relative_to(CONFIG_ROOT)
        if Path(name) in (relative, relative.with_suffix(''), Path(path.name), Path(path.stem)):
            return str(path)
    names = [path.stem for path in shipped if '_base_' not in path.relative_to(CONFIG_ROOT).parts]
    nearest = difflib.get_close_matches(Path(name).stem, names) or names
    raise UsageError(
        f'{name} is neither a file nor a shipped {kind}. Did you mean one of these?\n  '
        + '\n  '.join(nearest)
    )
