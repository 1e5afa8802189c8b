"""Makes a loaded model into the fastest thing that predicts as it does."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn

from ..engine.fast_layers import use_fast_layers
from ..engine.fast_layers.folding import fold_batch_norm
from ..engine.precision import inference_precision
from ..engine.unwrap import scored_network
from ..models.numerics import at_least_float32
from .tiling import Step


def fast_step(model: Any, precision: str) -> Step:
    """Return a ``test_step``. The model is used up: it can no longer be trained or saved."""
    segmentor = scored_network(model)
    device = next(segmentor.parameters()).device
    half = inference_precision(precision, device) == 'bfloat16'
    use_fast_layers(segmentor)
    fold_batch_norm(segmentor)
    for module in segmentor.modules() if half else ():
        # Resized in bfloat16, neighbouring classes would tie along every border.
        if isinstance(getattr(module, 'conv_seg', None), nn.Module):
            module.conv_seg.register_forward_hook(lambda _, x, logits: at_least_float32(logits))

    def step(batch: dict) -> list:
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16 if half else None, half):
            return segmentor.test_step(batch)

    return step
