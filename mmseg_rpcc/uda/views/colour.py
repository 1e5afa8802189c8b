"""The strong augmentation of DACS (Tranheden et al., WACV 2021), as DAFormer's code runs it."""

from __future__ import annotations

import math

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor

from ...errors import require_share
from ..batch import Batch
from .pixel_view import PixelView

_KERNEL_SIGMAS = 4


@MODELS.register_module()
class StrongAugmentation(PixelView):
    """Colour jitter, then Gaussian blur. Whether is drawn per batch, and how much per image.

    Args:
        jitter: The most that brightness, contrast, saturation and hue (in turns) change.
    """

    def __init__(
        self,
        jitter: float = 0.2,
        jitter_probability: float = 0.8,
        blur_sigma: tuple[float, float] = (0.15, 1.15),
        blur_probability: float = 0.5,
    ) -> None:
        super().__init__()
        require_share('jitter_probability', jitter_probability)
        require_share('blur_probability', blur_probability)
        self.jitter = jitter
        self.jitter_probability = jitter_probability
        self.blur_sigma = blur_sigma
        self.blur_probability = blur_probability

    def forward(self, batch: Batch, other: Batch) -> Batch:
        images = batch.images
        with torch.autocast(images.device.type, enabled=False):
            # The choices are drawn on the host, so that nothing waits for the device.
            if torch.rand(()) < self.jitter_probability:
                rgb = self.to_rgb(images).clamp(0, 1)
                # Saturation and hue, the last two, need three channels.
                for index in torch.randperm(len(JITTERS) if rgb.shape[1] == 3 else 2).tolist():
                    amount = images.new_empty(len(images), 1, 1, 1)
                    rgb = JITTERS[index](rgb, amount.uniform_(-self.jitter, self.jitter))
                images = self.from_rgb(rgb)
            if torch.rand(()) < self.blur_probability:
                sigma = images.new_empty(len(images)).uniform_(*self.blur_sigma)
                images = blur(images, sigma, math.ceil(_KERNEL_SIGMAS * self.blur_sigma[1]))
        return batch._replace(images=images)


def brighten(rgb: Tensor, amount: Tensor) -> Tensor:
    return (rgb + amount).clamp(0, 1)


def add_contrast(rgb: Tensor, amount: Tensor) -> Tensor:
    return (rgb * (1 + amount)).clamp(0, 1)


def saturate(rgb: Tensor, amount: Tensor) -> Tensor:
    """Scale HSV's saturation, up to 1."""
    value = rgb.amax(1, keepdim=True)
    fullest = value / (value - rgb.amin(1, keepdim=True)).clamp(min=1e-12)
    return value - (value - rgb) * torch.minimum(1 + amount, fullest)


def turn_hue(rgb: Tensor, turns: Tensor) -> Tensor:
    red, green, blue = rgb.split(1, dim=1)
    value = rgb.amax(1, keepdim=True)
    chroma = value - rgb.amin(1, keepdim=True)
    others = torch.where(green == value, blue - red + 2 * chroma, red - green + 4 * chroma)
    sixths = torch.where(red == value, green - blue, others) / chroma.clamp(min=1e-12) + 6 * turns
    # Red, green and blue are the same ramp of the hue, a third of a turn apart.
    phase = torch.cat([sixths + 5, sixths + 3, sixths + 1], dim=1) % 6
    return value - chroma * torch.minimum(phase, 4 - phase).clamp(0, 1)


JITTERS = (brighten, add_contrast, saturate, turn_hue)


def blur(images: Tensor, sigma: Tensor, radius: int) -> Tensor:
    """Blur each image by its own sigma, reflecting it at the borders."""
    radius = min(radius, min(images.shape[2:]) - 1)
    offsets = torch.arange(-radius, radius + 1).to(images)
    kernels = (-0.5 * (offsets / sigma[:, None]) ** 2).softmax(dim=1)
    kernels = kernels.repeat_interleave(images.shape[1], dim=0)
    planes = F.pad(images.flatten(0, 1)[None], [radius] * 4, mode='reflect')
    for kernel in (kernels[:, None, None, :], kernels[:, None, :, None]):
        planes = F.conv2d(planes, kernel, groups=len(kernels))
    return planes.reshape(images.shape)
