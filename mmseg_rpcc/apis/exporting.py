"""Writes a trained network as a model folder."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from mmengine.config import Config

from ..atomic import written_whole
from ..converters.deployable import deployable_settings
from ..converters.model_folder import CONFIG, ONNX, WEIGHTS, require_vacant, write_model_folder
from ..converters.onnx_export import export_onnx, require_onnx
from ..engine.unwrap import scored_network
from ..errors import UsageError, require_choice
from .loading import as_config, load_model, test_pipeline

_USUAL_SIZE = (512, 512)


class Export(NamedTuple):
    config: Path
    checkpoint: Path
    needs_plugin: bool
    onnx: Path | None = None
    onnx_size: tuple[int, int] | None = None
    """The one height and width that the ONNX model takes, or ``None`` for any."""
    onnx_error: float | None = None


def export(
    config: Config | str | os.PathLike[str],
    checkpoint: str | os.PathLike[str],
    out: str | os.PathLike[str],
    network: str | None = None,
    onnx: bool = False,
    size: tuple[int, int] | None = None,
) -> Export:
    """Write ``out/config.py`` and ``out/model.pth``, with no training state.

    Args:
        network: ``student`` or ``teacher``; by default, the one that the config scores.
        onnx: Also write ``out/model.onnx``, once onnxruntime agrees with torch.
        size: The height and width to trace at; by default, the training crop's.
    """
    cfg, folder = as_config(config), Path(out)
    require_vacant(folder)
    if onnx:
        require_onnx()
    model = load_model(cfg, os.fspath(checkpoint), 'cpu')
    segmentor = scored_network(model)
    if network is not None:
        require_choice('network', network, ('student', 'teacher'))
        if not hasattr(model, network):
            raise UsageError(f'{type(model).__name__} is one network, and has no {network}')
        segmentor = getattr(model, network)
    settings = deployable_settings(cfg, segmentor, test_pipeline(cfg))
    done = Export(folder / CONFIG, folder / WEIGHTS, 'custom_imports' in settings)
    if onnx:
        height, width = size or getattr(segmentor.data_preprocessor, 'size', None) or _USUAL_SIZE
        contents, fixed, error = export_onnx(segmentor, (height, width))
        with written_whole(folder / ONNX) as partial:
            partial.write_bytes(contents)
        done = done._replace(onnx=folder / ONNX, onnx_size=fixed, onnx_error=error)
    write_model_folder(folder, settings, segmentor, model.dataset_meta)
    return done
