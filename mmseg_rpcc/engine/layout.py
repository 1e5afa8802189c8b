"""The memory order of a model's activations."""

import torch
from mmseg.models.decode_heads import DMHead
from torch import nn

_VECTOR_WIDTH = 16


def use_channels_last(model: nn.Module) -> None:
    """Put the convolution weights, and so the activations, in NHWC order where the model can."""
    if not any(map(_needs_nchw, model.modules())):
        # Module.to would fail on any tensor of five dimensions.
        for parameter in model.parameters():
            if parameter.dim() == 4:
                parameter.data = parameter.data.to(memory_format=torch.channels_last)


def _needs_nchw(module: nn.Module) -> bool:
    if isinstance(module, nn.Conv2d):
        # In NHWC, oneDNN's weight gradient of this layer writes outside its buffer.
        narrow = module.in_channels < _VECTOR_WIDTH and module.weight.is_cpu
        return narrow and module.kernel_size == (1, 1) and module.stride != (1, 1)
    # It calls Tensor.view in a way that needs NCHW.
    return isinstance(module, DMHead)
