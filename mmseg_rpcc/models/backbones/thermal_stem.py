"""Turns any colour backbone into a thermal one."""

from __future__ import annotations

from typing import Any

from torch import Tensor, nn

from ...errors import UsageError


def use_thermal_stem(backbone: nn.Module) -> Any:
    """Give the first convolution one channel. Colour kernels that it loads are averaged.

    The backbone takes B1HW images from then on. Inside it they are a view with three equal
    channels, since some backbones read the image in a second place.
    """
    stem = colour_stem(backbone)
    stem.in_channels = 1
    stem.weight = nn.Parameter(_grey(stem.weight.detach()), stem.weight.requires_grad)
    stem._register_load_state_dict_pre_hook(_average_colour_kernels)
    stem.register_forward_pre_hook(_first_channel)
    backbone.register_forward_pre_hook(_three_equal_channels)
    return backbone


def colour_stem(backbone: nn.Module) -> nn.Conv2d:
    """Return the first convolution that reads three channels."""
    for layer in backbone.modules():
        if isinstance(layer, nn.Conv2d) and layer.in_channels == 3 and layer.groups == 1:
            return layer
    raise UsageError(
        f'{type(backbone).__name__} has no convolution that reads a colour image: leave its '
        'in_channels at 3'
    )


def _grey(kernels: Tensor) -> Tensor:
    return kernels.mean(dim=1, keepdim=True)


def _average_colour_kernels(state_dict: dict, prefix: str, *_: Any) -> None:
    kernels = state_dict.get(f'{prefix}weight')
    if kernels is not None and kernels.shape[1] == 3:
        state_dict[f'{prefix}weight'] = _grey(kernels)


def _first_channel(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0][:, :1]


def _three_equal_channels(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0].expand(-1, 3, -1, -1)
