"""Folds BatchNorm into the convolution before it, for a model that only predicts."""

from __future__ import annotations

from typing import Any, Iterator

import torch
from mmcv.cnn import ConvModule
from mmseg.models.backbones.resnet import BasicBlock, Bottleneck, ResNet
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from ...models import FEANetEncoder

# In these, nothing else reads the convolution's output.
_NUMBERED = (ResNet.forward, FEANetEncoder.forward, BasicBlock.forward, Bottleneck.forward)


@torch.no_grad()
def fold_batch_norm(model: nn.Module) -> None:
    """Change a model in evaluation mode for good: it can no longer be trained or saved."""
    for module in list(model.modules()):
        for conv, name in _pairs(module):
            norm: Any = module.get_submodule(name)
            if (
                type(conv) in (nn.Conv2d, nn.ConvTranspose2d)
                and (type(conv) is nn.Conv2d or conv.groups == 1)
                and type(norm).forward is nn.BatchNorm2d.forward
                and norm.running_mean is not None
                and not conv._forward_pre_hooks  # Spectral norm computes the weight in one.
            ):
                statistics = norm.running_mean, norm.running_var, norm.eps
                conv.weight, conv.bias = fuse_conv_bn_weights(
                    conv.weight, conv.bias, *statistics, norm.weight, norm.bias, conv.transposed
                )
                setattr(module, name, nn.Identity())


def _pairs(module: Any) -> Iterator[tuple[Any, str]]:
    """Yield each layer that feeds only one other, and that other's name."""
    forward = type(module).forward
    if forward is nn.Sequential.forward:
        children = list(module._modules.items())
        yield from ((first, name) for (_, first), (name, _) in zip(children, children[1:]))
    elif (
        forward is ConvModule.forward and module.with_norm and module.order[:2] == ('conv', 'norm')
    ):
        yield module.conv, module.norm_name
    elif forward in _NUMBERED:
        for number in (1, 2, 3):
            if hasattr(module, f'norm{number}_name') and hasattr(module, f'conv{number}'):
                yield getattr(module, f'conv{number}'), getattr(module, f'norm{number}_name')
