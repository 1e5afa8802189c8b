"""The decoder of Light-Weight RefineNet (Nekrasov, Shen and Reid, BMVC 2018)."""

from __future__ import annotations

from typing import Any, Sequence

import torch.nn.functional as F
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...errors import UsageError
from ..numerics import at_least_float32


def _pointwise(in_channels: int, out_channels: int) -> nn.Conv2d:
    return nn.Conv2d(in_channels, out_channels, kernel_size=1, bias=False)


class ChainedResidualPooling(nn.Module):
    """Adds a chain of pooled copies to its input. Each link pools the link before it."""

    def __init__(self, channels: int, links: int = 4) -> None:
        super().__init__()
        self.pool = nn.MaxPool2d(kernel_size=5, stride=1, padding=2)
        self.convs = nn.ModuleList(_pointwise(channels, channels) for _ in range(links))

    def forward(self, features: Tensor) -> Tensor:
        total = link = features
        for conv in self.convs:
            link = conv(self.pool(link))
            total = total + link
        return total


class RefineLevel(nn.Module):
    """Merges one backbone stage with the output of the level below it, if there is one."""

    def __init__(
        self, in_channels: int, width: int, dropout: float, deepest: bool, pass_on: int | None
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.reduce = _pointwise(in_channels, width)
        self.adapt = nn.Identity() if deepest else _pointwise(width, width)
        self.pool = ChainedResidualPooling(width)
        self.pass_on = nn.Identity() if pass_on is None else _pointwise(width, pass_on)

    def project(self, stage: Tensor) -> Tensor:
        return self.adapt(self.reduce(stage))

    def forward(self, stage: Tensor, deeper: Tensor | None) -> Tensor:
        features = self.project(self.dropout(stage))
        if deeper is not None:
            size = features.shape[2:]
            features = features + F.interpolate(deeper, size, mode='bilinear', align_corners=True)
        return self.pass_on(self.pool(F.relu(features)))


@MODELS.register_module()
class RefineNetLWHead(BaseDecodeHead):
    """RefineNet-lw on any number of backbone stages. Logits have the finest stage's size.

    Args:
        in_channels: Width of each stage, finest first.
        channels: Width of the decoder. The deepest of several levels is twice as wide.
        in_index: The backbone outputs to read; by default the first ``len(in_channels)``.
        stage_dropout: Element-wise dropout on the two deepest stages as they enter.
        dropout_ratio: mmseg's channel dropout before the classifier; the original has none.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        channels: int = 256,
        *,
        in_index: Sequence[int] | None = None,
        stage_dropout: float = 0.5,
        dropout_ratio: float = 0.0,
        **kwargs: Any,
    ) -> None:
        if isinstance(in_channels, int) or not in_channels:
            raise UsageError(f'in_channels lists the width of each stage, but is {in_channels}')
        super().__init__(
            list(in_channels),
            channels,
            in_index=list(range(len(in_channels)) if in_index is None else in_index),
            dropout_ratio=dropout_ratio,
            **{'input_transform': 'multiple_select', **kwargs},
        )
        deepest = len(in_channels) - 1
        self.levels = nn.ModuleList(
            RefineLevel(
                stage_channels,
                width=2 * channels if 0 < depth == deepest else channels,
                dropout=stage_dropout if depth >= deepest - 1 else 0.0,
                deepest=depth == deepest,
                pass_on=channels if depth > 0 else None,
            )
            for depth, stage_channels in enumerate(in_channels)
        )
        self.conv_seg = nn.Conv2d(channels, self.out_channels, kernel_size=3, padding=1)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        features = None
        for level, stage in reversed(list(zip(self.levels, self._transform_inputs(inputs)))):
            features = level(stage, features)
        return at_least_float32(self.cls_seg(features))
