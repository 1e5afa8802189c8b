"""Normalises four-channel images."""

from __future__ import annotations

from typing import Any, Sequence

import torch
from mmseg.models import SegDataPreProcessor
from mmseg.registry import MODELS

from ..compat import swaps_channels
from ..errors import UsageError


@MODELS.register_module()
class ColourThermalPreProcessor(SegDataPreProcessor):
    """mmseg's preprocessor, whose ``bgr_to_rgb`` would skip four channels without a word."""

    def __init__(
        self, mean: Sequence[float] | None = None, std: Sequence[float] | None = None, **kwargs: Any
    ) -> None:
        if any(values is not None and len(values) != 4 for values in (mean, std)):
            raise UsageError('mean and std need four values: three of colour, and then thermal')
        # The onedl fork's constructor takes three values at most.
        super().__init__(mean and mean[:3], std and std[:3], **kwargs)
        if mean and std:
            self.mean, self.std = (torch.tensor(each).view(-1, 1, 1) for each in (mean, std))

    def forward(self, data: dict, training: bool = False) -> dict[str, Any]:
        data = self.cast_data(data)
        for image in data['inputs']:
            if len(image) != 4:
                raise UsageError(
                    f'the model needs colour and thermal, but got {len(image)} channels: load '
                    'them with LoadColourThermal in place of LoadImageFromFile'
                )
        if swaps_channels(self):
            data = dict(data, inputs=[image[[2, 1, 0, 3]] for image in data['inputs']])
        return super().forward(data, training)
