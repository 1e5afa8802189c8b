"""Normalises four-channel images."""

from __future__ import annotations

from typing import Any, Sequence

from mmseg.models import SegDataPreProcessor
from mmseg.registry import MODELS

from ..errors import UsageError


@MODELS.register_module()
class ColourThermalPreProcessor(SegDataPreProcessor):
    """mmseg's preprocessor, whose ``bgr_to_rgb`` would skip four channels without a word."""

    def __init__(
        self, mean: Sequence[float] | None = None, std: Sequence[float] | None = None, **kwargs: Any
    ) -> None:
        if any(values is not None and len(values) != 4 for values in (mean, std)):
            raise UsageError('mean and std need four values: three of colour, and then thermal')
        super().__init__(mean, std, **kwargs)

    def forward(self, data: dict, training: bool = False) -> dict[str, Any]:
        data = self.cast_data(data)
        for image in data['inputs']:
            if len(image) != 4:
                raise UsageError(
                    f'the model needs colour and thermal, but got {len(image)} channels: load '
                    'them with LoadColourThermal in place of LoadImageFromFile'
                )
        if self.channel_conversion:
            data = dict(data, inputs=[image[[2, 1, 0, 3]] for image in data['inputs']])
        return super().forward(data, training)
