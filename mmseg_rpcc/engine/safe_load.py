"""Reads checkpoints without running any code that they hold.

Torch's ``weights_only`` cannot do this job: it refuses mmengine's own checkpoints, and torch 2.1
has no way to extend it.
"""

from __future__ import annotations

import os
import pickle
import zipfile
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np
import safetensors.torch
import torch
from mmengine.logging import HistoryBuffer
from mmengine.optim.scheduler import OneCycleParamScheduler

from ..errors import UsageError

_NUMPY_BUILDERS = {'_reconstruct', 'scalar'}
_DATA_TYPES = {
    '_codecs': {'encode'},
    'argparse': {'Namespace'},
    'builtins': {
        *('bool', 'bytearray', 'bytes', 'complex', 'dict', 'float', 'frozenset'),
        *('int', 'list', 'range', 'set', 'slice', 'str', 'tuple'),
    },
    'collections': {'Counter', 'OrderedDict', 'defaultdict', 'deque'},
    'mmengine.config.config': {'ConfigDict'},
    'mmengine.logging.history_buffer': {'HistoryBuffer'},
    'mmengine.optim.scheduler.param_scheduler': {'OneCycleParamScheduler'},
    'numpy': {'dtype', 'ndarray'},
    'numpy._core.multiarray': _NUMPY_BUILDERS,
    'numpy.core.multiarray': _NUMPY_BUILDERS,
    'pathlib': {'PosixPath'},
    'torch': {'Size', 'device', *(k for k, v in vars(torch).items() if isinstance(v, torch.dtype))},
    'torch._utils': {'_rebuild_parameter', '_rebuild_tensor', '_rebuild_tensor_v2'},
    'torch.torch_version': {'TorchVersion'},
}
# mmengine's state holds these functions, which pickle stores as calls of getattr.
_METHODS: dict[Any, set[str]] = {
    HistoryBuffer: {'current', 'max', 'mean', 'min'},
    OneCycleParamScheduler: {'_annealing_cos', '_annealing_linear'},
}


def read_from_file(filename: str | os.PathLike[str], map_location: Any = 'cpu') -> dict:
    """Return the tensors and plain data in a torch or safetensors file. Refuse anything else."""
    path = os.path.expanduser(filename)
    if not os.path.isfile(path):
        raise FileNotFoundError(f'{path}: no such checkpoint')
    try:
        if path.endswith('.safetensors'):
            return safetensors.torch.load_file(path)
        _refuse_torchscript(path)
        checkpoint = torch.load(path, map_location, pickle_module=_RESTRICTED_PICKLE)
    except UsageError as error:
        raise UsageError(f'{path}: {error}') from None
    except Exception as error:
        raise UsageError(f'{path} is truncated, damaged or not a checkpoint ({error})') from error
    if not isinstance(checkpoint, dict):
        raise UsageError(f'{path} holds a {type(checkpoint).__name__}, not a checkpoint')
    if isinstance(checkpoint.get('meta'), dict):
        # Runner.resume would execute this text, which only mmseg 0.x wrote.
        checkpoint['meta'].pop('config', None)
    return checkpoint


def _refuse_torchscript(path: str) -> None:
    """``torch.load`` hands these archives to the interpreter, past any unpickler."""
    with open(path, 'rb') as file:
        if file.read(2) != b'PK':
            return
    with zipfile.ZipFile(path) as archive:
        if any(name.endswith('/constants.pkl') for name in archive.namelist()):
            raise UsageError('refused, because it is a TorchScript program and not only data')


def _known_method(owner: Any, name: str) -> Any:
    """Stands in for ``getattr``, which would reach everything."""
    if not isinstance(owner, type) or name not in _METHODS.get(owner, ()):
        raise UsageError(f'refused, because it looks up {name!r} and is not only data')
    return getattr(owner, name)


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # Torch writes pickle protocol 2, which has Python 2's names.
        if module == '__builtin__':
            module, name = 'builtins', {'long': 'int', 'unicode': 'str'}.get(name, name)
        if (module, name) == ('builtins', 'getattr'):
            return _known_method
        if '.' in name:
            owner, _, method = name.partition('.')
            return _known_method(self.find_class(module, owner), method)
        if name not in _DATA_TYPES.get(module, ()):
            raise UsageError(f'refused, because it refers to {module}.{name} and is not only data')
        if module.endswith('.multiarray'):
            # Numpy 1 and 2 name this module differently; their pickles are otherwise alike.
            return (np.float64(0) if name == 'scalar' else np.empty(0)).__reduce__()[0]
        return super().find_class(module, name)


def _load(file: BinaryIO, **kwargs: Any) -> Any:
    return _DataUnpickler(file, **kwargs).load()


_RESTRICTED_PICKLE = SimpleNamespace(__name__=__name__, Unpickler=_DataUnpickler, load=_load)
