"""Cross-modal shared attention (Liu et al., arXiv 2307.04470)."""

from __future__ import annotations

import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class CMSA(nn.Module):
    """Rectifies colour and thermal features with one channel gate and one spatial gate for both.

    Takes two BCHW tensors of one shape, and returns the sum of the rectified two.

    Args:
        channels: C.
        reduction: The channel gate's hidden width is C / ``reduction``, and at least 1.
        dropout: On that hidden layer.
    """

    def __init__(self, channels: int, reduction: int = 32, dropout: float = 0.5) -> None:
        super().__init__()
        hidden = max(channels // reduction, 1)
        self.squeeze = nn.ModuleList(nn.Linear(channels, hidden, bias=False) for _ in range(2))
        self.dropout = nn.Dropout(dropout)
        self.expand = nn.Linear(hidden, channels, bias=False)
        self.locate = nn.ModuleList(_map_filter() for _ in range(2))
        self.merge = _map_filter()

    def forward(self, colour: Tensor, thermal: Tensor) -> Tensor:
        features = (colour, thermal)
        hidden = sum(F.relu(fc(each.amax((2, 3)))) for fc, each in zip(self.squeeze, features))
        channel_gain = 1 + self.expand(self.dropout(hidden)).sigmoid()[..., None, None]
        gated = [each * channel_gain for each in features]
        maps = sum(conv(each.amax(1, keepdim=True)) for conv, each in zip(self.locate, gated))
        return colour + thermal + self.merge(maps).sigmoid() * (gated[0] + gated[1])


def _map_filter() -> nn.Conv2d:
    return nn.Conv2d(1, 1, kernel_size=3, padding=1, bias=False)
