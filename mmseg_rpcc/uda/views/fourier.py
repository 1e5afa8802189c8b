"""Fourier domain adaptation (Yang and Soatto, CVPR 2020)."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS

from ...errors import require_share
from ..batch import Batch
from .pixel_view import PixelView


@MODELS.register_module()
class FourierRestyle(PixelView):
    """Gives each image the low-frequency amplitudes of one from the other domain.

    Args:
        beta: The half-width of the square of frequencies, as a share of the shorter side.
    """

    def __init__(self, beta: float = 0.01) -> None:
        super().__init__()
        require_share("FourierRestyle's beta", beta)
        self.beta = beta

    def forward(self, batch: Batch, other: Batch) -> Batch:
        size = batch.images.shape[2:]
        styles = other.cycled(len(batch.images)).images
        if styles.shape[2:] != size:
            styles = F.interpolate(styles, size, mode='area')
        # On pixels, since normalising can turn the mean's sign, which an amplitude lacks.
        spectrum, style = (torch.fft.rfft2(self.to_rgb(each)) for each in (batch.images, styles))
        reach = int(self.beta * min(size))
        for rows in (slice(reach + 1), slice(size[0] - reach, None)):
            low = (..., rows, slice(reach + 1))
            spectrum[low] = torch.polar(style[low].abs(), spectrum[low].angle())
        return batch._replace(images=self.from_rgb(torch.fft.irfft2(spectrum, size)))
