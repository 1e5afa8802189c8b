"""Everything that differs between the supported stacks, and nothing else."""

from __future__ import annotations

import importlib
import sys
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Callable, NoReturn

_STACK = ('torch', 'mmengine', 'mmcv', 'mmseg')
_EXTENSION = 'mmcv._ext'


def prepare_stack() -> None:
    """Make ``mmseg.models`` importable, or say in one line what is missing."""
    missing = [name for name in _STACK if find_spec(name) is None]
    if missing:
        raise ImportError(
            f'mmseg-rpcc needs {", ".join(missing)}: install it beside your mmseg, or with its '
            'mmlab extra (in a clone: pip install ".[mmlab]")'
        )
    import mmcv
    from mmengine.utils import digit_version

    # The onedl fork's mmseg, which comes with a later mmcv, imports without the operators.
    if find_spec(_EXTENSION) is None and digit_version(mmcv.__version__) < digit_version('2.2.0'):
        _import_ops_without_extension()


def swaps_channels(preprocessor: Any) -> bool:
    """Whether a preprocessor turns BGR into RGB. The onedl fork has another name for the flag."""
    return any(getattr(preprocessor, f'{hidden}channel_conversion', False) for hidden in ('', '_'))


class _MissingExtension(ModuleType):
    """Stands in for mmcv's compiled operators: each can be imported, none can be called."""

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith('__'):
            raise AttributeError(name)

        def operator(*args: Any, **kwargs: Any) -> NoReturn:
            raise RuntimeError(f'the operator {name} needs a compiled mmcv, and this is mmcv-lite')

        return operator


def _import_ops_without_extension() -> None:
    sys.modules[_EXTENSION] = _MissingExtension(_EXTENSION)
    try:
        importlib.import_module('mmcv.ops')
    finally:
        # Code that asks whether mmcv is compiled must still get the true answer.
        del sys.modules[_EXTENSION]
