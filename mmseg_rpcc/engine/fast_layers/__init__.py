"""Faster and leaner ways to run stock layers. They give the same results, from the same tensors."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

from mmseg.models.backbones import mit, resnet
from torch import nn

from ...models.decode_heads.refinenet_lw_head import RefineLevel
from . import frozen, recompute, refinenet, source_loss, transformer
from .bottleneck import run_bottleneck
from .choice import is_patched
from .depthwise import dilated_depthwise, is_dilated_depthwise
from .dropout import drop
from .pointwise import is_wide_pointwise, wide_pointwise
from .pooling import max_pool

# By exact type, since a subclass may compute something else.
_FORWARDS: dict[type, Callable] = {
    nn.Dropout: drop,
    nn.LayerNorm: recompute.layer_norm,
    nn.MaxPool2d: max_pool,
    resnet.Bottleneck: run_bottleneck,
    mit.EfficientMultiheadAttention: transformer.attend,
    mit.MixFFN: transformer.mix,
}


def use_fast_layers(model: Any) -> None:
    """Change how the model's layers run, in place. Its state dict stays as it is."""
    for module in model.modules():
        if forward := _faster_forward(module):
            _replace(module, 'forward', forward)
        if type(module) is RefineLevel:
            _replace(module, 'project', refinenet.project)
        if source_loss.is_plain_cross_entropy(module):
            _replace(module, 'loss_by_feat', source_loss.loss_by_feat)


def _faster_forward(module: nn.Module) -> Callable | None:
    if is_dilated_depthwise(module):
        return dilated_depthwise
    return wide_pointwise if is_wide_pointwise(module) else _FORWARDS.get(type(module))


def keep_input_gradients_only(model: Any) -> None:
    """For a model whose convolutions are frozen: keep nothing that only their gradients need."""
    for module in model.modules():
        if type(module) in (nn.Conv2d, nn.ConvTranspose2d) and not module.weight.requires_grad:
            _replace(module, 'forward', frozen.convolve)
        elif type(module) is nn.ReLU:
            _replace(module, 'forward', frozen.rectify)


def _replace(module: nn.Module, method: str, function: Callable) -> None:
    if not is_patched(module, method):
        setattr(module, method, partial(function, module))
