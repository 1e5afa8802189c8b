"""Faster and leaner ways to run stock layers. They give the same results, from the same tensors."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

from mmseg.models.backbones import mit
from torch import nn

from . import frozen, source_loss, transformer
from .depthwise import dilated_depthwise, is_dilated_depthwise
from .pooling import max_pool

# By exact type, since a subclass may compute something else.
_FORWARDS: dict[type, Callable] = {
    nn.MaxPool2d: max_pool,
    mit.EfficientMultiheadAttention: transformer.attend,
    mit.MixFFN: transformer.mix,
}


def use_fast_layers(model: Any) -> None:
    """Change how the model's layers run, in place. Its state dict stays as it is."""
    for module in model.modules():
        forward = dilated_depthwise if is_dilated_depthwise(module) else _FORWARDS.get(type(module))
        if forward is not None:
            module.forward = partial(forward, module)
        if source_loss.is_plain_cross_entropy(module):
            module.loss_by_feat = partial(source_loss.loss_by_feat, module)


def keep_input_gradients_only(model: Any) -> None:
    """For a model whose convolutions are frozen: keep nothing that only their gradients need."""
    for module in model.modules():
        if type(module) in (nn.Conv2d, nn.ConvTranspose2d) and not module.weight.requires_grad:
            module.forward = partial(frozen.convolve, module)
        elif type(module) is nn.ReLU:
            module.forward = partial(frozen.rectify, module)  # type: ignore[method-assign]
