"""ImageNet weights for a model that reads BGR, as FIFO's does."""

import torch
from mmengine.model import PretrainedInit
from mmseg.registry import WEIGHT_INITIALIZERS
from torch import nn

from ..models.backbones.thermal_stem import colour_stem


@WEIGHT_INITIALIZERS.register_module(name='PretrainedBGR')
class PretrainedBGRInit(PretrainedInit):
    """``Pretrained``, with the first convolution's RGB kernels reversed.

    Their scale is left to the BatchNorm that follows. Dividing them by the pixels' deviation would
    make each step of SGD thousands of times as large for them.
    """

    def __call__(self, module: nn.Module) -> None:
        super().__call__(module)
        with torch.no_grad():
            weight = colour_stem(module).weight
            weight.copy_(weight.flip(1))
