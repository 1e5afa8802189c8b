"""Turns another author's checkpoint into a model folder."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, Mapping, NamedTuple

from mmengine.registry import init_default_scope
from mmseg.registry import MODELS
from torch import Tensor

from ..converters import CONVERTERS, Converter
from ..converters.model_folder import (
    CONFIG,
    WEIGHTS,
    require_vacant,
    write_backbone_folder,
    write_converted_folder,
)
from ..engine.safe_load import read_from_file
from ..errors import UsageError
from .loading import numbered_classes

_NAMED_KEYS = 10


class Conversion(NamedTuple):
    network: str
    tensors: int
    left_out: list[str]
    """The file's other entries that hold tensors, which no prediction depends on."""
    config: Path
    checkpoint: Path


def convert(file: str | os.PathLike[str], out: str | os.PathLike[str]) -> Conversion:
    """Write ``out/config.py`` and ``out/model.pth``. Nothing is written if a tensor is amiss."""
    folder = Path(out)
    require_vacant(folder)
    weights, left_out = _split(read_from_file(file))
    converter = next((each for each in CONVERTERS if weights.keys() & set(each.MARKERS)), None)
    if converter is None:
        kinds = '; '.join(each.NAME for each in CONVERTERS)
        raise UsageError(
            f'{file} is not a checkpoint of a known kind: {kinds}. '
            f'It holds {_named([*weights, *left_out]) or "no tensors"}'
        )
    left_out += [
        f'{start}*' for start in converter.UNUSED if any(key.startswith(start) for key in weights)
    ]
    weights = {key: weights[key] for key in weights if not key.startswith(converter.UNUSED)}
    network = converter.network(weights)
    init_default_scope('mmseg')
    model = MODELS.build(network.model)
    model.load_state_dict(_placed(converter.prepared(weights), converter, model.state_dict(), file))
    if not network.classes:
        write_backbone_folder(folder, network.model, model)
    elif network.classes == len(network.usual_meta['classes']):
        write_converted_folder(folder, network.model, model, network.usual_meta, network.protocol)
    else:
        write_converted_folder(
            folder, network.model, model, numbered_classes(network.classes), None
        )
    return Conversion(converter.NAME, len(weights), left_out, folder / CONFIG, folder / WEIGHTS)


def _split(checkpoint: Mapping) -> tuple[dict[str, Any], list[str]]:
    """Return the network's tensors, and the names of the other entries that hold any."""
    weights = checkpoint.get('state_dict', checkpoint)
    weights = weights if isinstance(weights, Mapping) else {}
    tensors = {key: value for key, value in weights.items() if isinstance(value, Tensor)}
    others = [
        str(key)
        for key, value in checkpoint.items()
        if key != 'state_dict' and key not in tensors and _holds_tensors(value)
    ]
    return {re.sub(r'^module\.', '', str(key)): tensors[key] for key in tensors}, others


def _holds_tensors(value: Any) -> bool:
    if isinstance(value, (Mapping, list, tuple)):
        return any(map(_holds_tensors, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, Tensor)


def _placed(
    weights: dict[str, Tensor], converter: Converter, own: dict[str, Tensor], file: Any
) -> dict[str, Tensor]:
    # Files from before torch 0.4.1 lack these counters.
    placed = {key: own[key] for key in own if key.endswith('num_batches_tracked')}
    faults: dict[str, list[str]] = {'unknown': [], 'of another shape': [], 'not finite': []}
    seen = set()
    for key, tensor in weights.items():
        ours = converter.our_key(key)
        if ours is None or ours not in own or ours in seen:
            faults['unknown'].append(key)
            continue
        seen.add(ours)
        placed[ours] = tensor
        if tensor.shape != own[ours].shape:
            shapes = f'{list(tensor.shape)} instead of {list(own[ours].shape)}'
            faults['of another shape'].append(f'{key} {shapes}')
        elif not tensor.isfinite().all():
            faults['not finite'].append(key)
    faults['missing, by our names'] = [key for key in own if key not in placed]
    if any(faults.values()):
        causes = ''.join(f'\n  {fault}: {_named(keys)}' for fault, keys in faults.items() if keys)
        raise UsageError(f'{file} looks like {converter.NAME}, but some tensors are{causes}')
    return placed


def _named(keys: list[str]) -> str:
    more = f' and {len(keys) - _NAMED_KEYS} more' if len(keys) > _NAMED_KEYS else ''
    return ', '.join(keys[:_NAMED_KEYS]) + more
