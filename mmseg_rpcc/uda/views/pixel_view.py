"""The base of views that work on colours, and not on normalised values."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from ...compat import swaps_channels


class PixelView(nn.Module):
    mean: Tensor
    std: Tensor

    def attach(self, segmentor: Any) -> None:
        """Learn the segmentor's preprocessing. The wrapper calls this once."""
        preprocessor = segmentor.data_preprocessor
        for name, default in dict(mean=torch.zeros(1, 1, 1), std=torch.ones(1, 1, 1)).items():
            self.register_buffer(name, getattr(preprocessor, name, default) / 255, persistent=False)
        self.is_bgr = not swaps_channels(preprocessor)

    def to_rgb(self, images: Tensor) -> Tensor:
        """Return RGB from 0 to 1."""
        pixels = torch.addcmul(self.mean, images, self.std)
        return pixels.flip(1) if self.is_bgr else pixels

    def from_rgb(self, rgb: Tensor) -> Tensor:
        return ((rgb.flip(1) if self.is_bgr else rgb) - self.mean) / self.std
