"""Makes a loaded model into the fastest thing that predicts as it does."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

import torch
from torch import Tensor

from ..engine.fast_layers import use_fast_layers
from ..engine.fast_layers.folding import fold_batch_norm
from ..engine.precision import autocast, inference_precision
from ..engine.unwrap import scored_network
from ..models.numerics import at_least_float32
from .tiling import Step


def fast_step(model: Any, precision: str, fast_layers: bool = True) -> Step:
    """Return a ``test_step``. The model is used up: it can no longer be trained or saved."""
    segmentor = scored_network(model)
    device = next(segmentor.parameters()).device
    half = inference_precision(precision, device) == 'bfloat16'
    if fast_layers:
        use_fast_layers(segmentor)
    if half:
        _widen_logits(segmentor)
    elif fast_layers:
        # In bfloat16 the folded shifts would be rounded, which changes half as many pixels again.
        fold_batch_norm(segmentor)

    def step(batch: dict) -> list:
        with torch.no_grad(), autocast(device, half):
            return segmentor.test_step(batch)

    return step


def _widen_logits(segmentor: Any) -> None:
    """Resized in bfloat16, neighbouring classes would tie along every border."""
    for name, module in segmentor.named_modules():
        if name.endswith(('.conv_seg', '.fc_seg')):
            module.register_forward_hook(lambda _, x, logits: at_least_float32(logits))
        if hasattr(module, 'predict_by_feat'):
            module.predict_by_feat = partial(_on_widened, module.predict_by_feat)


def _on_widened(predict: Callable, logits: Any, *args: Any, **kwargs: Any) -> Tensor:
    widened = at_least_float32(logits) if isinstance(logits, Tensor) else logits
    return predict(widened, *args, **kwargs)
