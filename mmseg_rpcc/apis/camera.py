"""Adapts and predicts frame by frame."""

from __future__ import annotations

import inspect
import os
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.dataset import pseudo_collate
from mmseg.structures import SegDataSample

from ..datasets.frame_reader import FrameReader, Picture
from ..engine.saving import prepare_destination, save_weights
from ..models import ThreeBranchSegmentor
from ..models.norms import batch_norm_layers
from ..tta import Adapter
from ..tta.adapter import ADAPTER_OPTIONS
from ..tta.hooks import adaptation_hook
from ..tta.methods import SteadyTTA
from .loading import allows, as_config, load_model, test_pipeline


class CameraStream:
    """A model that adapts to the frames that it is given, in constant memory.

    Args:
        config: A loaded config, a file or a shipped config's name.
        method: By default, that of the config's adaptation hook, with the hook's options. Without
            a hook, ``SteadyTTA``, unless the model has no BatchNorm, or an option such as
            ``lr`` asks for training. Then it is ``NightTTA`` with three branches, or ``Tent``.
        device: By default, a GPU if there is one.
        options: Those of ``Adapter`` and of the method.
    """

    def __init__(
        self,
        config: Config | str | os.PathLike[str],
        checkpoint: str | os.PathLike[str],
        method: str | None = None,
        device: str | None = None,
        **options: Any,
    ) -> None:
        cfg = as_config(config)
        self.checkpoint = os.fspath(checkpoint)
        model = load_model(cfg, self.checkpoint, device)
        self.dataset_meta = model.dataset_meta
        self.adapter = adapter_for(cfg, model, method, **options)
        self.read = FrameReader(test_pipeline(cfg))

    def __call__(self, image: Picture, thermal: Picture | None = None) -> SegDataSample:
        """Predict one frame, as ``inference_model`` does, and then learn from it.

        Args:
            image: A file, or an HW3 array in OpenCV's BGR order. Thermal may be a fourth channel.
            thermal: A file, or an HW array of 8 or 16 bits.
        """
        return self.adapter.step(pseudo_collate([self.read(image, thermal)]))[0]

    def reset(self) -> None:
        """Return to the checkpoint's model."""
        self.adapter.reset()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the adapted weights, as a checkpoint for the same config."""
        segmentor = self.adapter.adapted()
        prepare_destination(Path(path), self.checkpoint)
        save_weights(Path(path), segmentor, self.dataset_meta)


def adapter_for(cfg: Config, model: Any, method: str | None, **options: Any) -> Adapter:
    """Build the adapter of the config's hook, or else the usual one for the model."""
    usual = 'SteadyTTA'
    takes = {*inspect.signature(SteadyTTA).parameters, *ADAPTER_OPTIONS} - {'lr', 'optimizer'}
    if options.keys() - takes or not _predicts_with_batch_norm(model):
        usual = 'NightTTA' if isinstance(model, ThreeBranchSegmentor) else 'Tent'
    hook = adaptation_hook(cfg)
    settings = hook.options if hook else dict(method=usual)
    if method not in (None, settings['method']):
        shared = {key: settings[key] for key in ADAPTER_OPTIONS if key in settings}
        settings = dict(shared, method=method)
    return Adapter(model, **{'fast_layers': allows(cfg, 'fast_layers'), **settings, **options})


def _predicts_with_batch_norm(model: Any) -> bool:
    names = {module: name for name, module in model.named_modules()}
    return any('auxiliary_head' not in names[layer] for layer in batch_norm_layers(model))
