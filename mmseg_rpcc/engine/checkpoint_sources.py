"""Routes mmengine's checkpoint loading through the restricted loader, and adds ``hf://``."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import torch
from mmengine.runner import checkpoint as mmengine_checkpoint

from ..errors import UsageError
from .safe_load import read_from_file

_HUB = 'hf://'


def read_from_hub(filename: str, map_location: Any = 'cpu') -> dict:
    """Read ``hf://OWNER/MODEL[/FILE]``. The file defaults to ``model.safetensors``."""
    # Imported late: it is slow to import, and most runs download nothing.
    from huggingface_hub import hf_hub_download

    parts = filename[len(_HUB) :].split('/')
    try:
        path = hf_hub_download('/'.join(parts[:2]), '/'.join(parts[2:]) or 'model.safetensors')
    except Exception as error:
        raise UsageError(f'{filename} could not be fetched from Hugging Face: {error}') from error
    return read_from_file(path, map_location)


def read_from_url(
    url: str, model_dir: str | None = None, map_location: Any = 'cpu', progress: bool = True
) -> dict:
    """Download a checkpoint into torch's cache, unless it is there, and read it."""
    folder = Path(model_dir) if model_dir else Path(torch.hub.get_dir(), 'checkpoints')
    path = folder / Path(urlparse(url).path).name
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        torch.hub.download_url_to_file(url, str(path), progress=progress)
    return read_from_file(path, map_location)


def register() -> None:
    """Take over for the whole process, since mmseg's own tools offer no other way in."""
    loader = mmengine_checkpoint.CheckpointLoader
    loader.register_scheme('', read_from_file, force=True)
    loader.register_scheme(_HUB, read_from_hub, force=True)
    # https://, open-mmlab:// and torchvision:// all end in this function.
    mmengine_checkpoint.load_url = read_from_url
