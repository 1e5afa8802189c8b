"""The memory order of a model's activations."""

import torch
from mmseg.models.decode_heads import DMHead
from torch import nn

# These call Tensor.view in a way that needs NCHW.
_NEED_NCHW = (DMHead,)


def use_channels_last(model: nn.Module) -> None:
    """Put the convolution weights, and so the activations, in NHWC order where the model can."""
    if not any(isinstance(module, _NEED_NCHW) for module in model.modules()):
        model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
