"""Writes a segmentor's weights, and never over the checkpoint that they came from."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

import torch

from ..atomic import written_whole
from ..errors import UsageError
from .preprocessing import preprocessing_meta


def prepare_destination(path: Path, source_checkpoint: str | None) -> None:
    """Make the folder of ``path``, or say why the weights could not go there."""
    if path.is_dir():
        raise UsageError(f'{path} is a folder: name a file for the adapted weights')
    source = Path(source_checkpoint or '')
    if path.is_file() and source.is_file() and path.samefile(source):
        raise UsageError(f'{path} is the checkpoint being adapted: save under another name')
    path.parent.mkdir(parents=True, exist_ok=True)


def save_weights(path: Path, segmentor: Any, dataset_meta: dict) -> None:
    """Write a checkpoint that ``tools/test.py`` and ``init_model`` open, whole or not at all."""
    names = {key: dataset_meta[key] for key in ('classes', 'palette') if key in dataset_meta}
    meta = dict(preprocessing_meta(segmentor), dataset_meta=names)
    state = {key: tensor.cpu().contiguous() for key, tensor in segmentor.state_dict().items()}
    with written_whole(path, durable=True) as partial:
        torch.save(dict(meta=meta, state_dict=state), partial)


def file_digest(path: str) -> str:
    """Tell a checkpoint from another that took its name."""
    digest = hashlib.sha256()
    with open(path, 'rb') as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
