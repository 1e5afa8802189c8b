"""The encoder of FEANet (Deng et al., IROS 2021): a ResNet with attention gates."""

from __future__ import annotations

from typing import Any

import torch.nn.functional as F
from mmseg.models.backbones import ResNet
from mmseg.registry import MODELS
from torch import Tensor, nn


class FEAM(nn.Module):
    """A channel gate, and then a spatial gate that reads the channel-gated features."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // 16, 1)
        self.squeeze = nn.Conv2d(channels, hidden, kernel_size=1, bias=False)
        self.expand = nn.Conv2d(hidden, channels, kernel_size=1, bias=False)
        self.locate = nn.Conv2d(1, 1, kernel_size=7, padding=3, bias=False)

    def gate_channels(self, features: Tensor) -> Tensor:
        peaks = features.amax((2, 3), keepdim=True)
        return features * self.expand(F.relu(self.squeeze(peaks))).sigmoid()

    def spatial_map(self, gated: Tensor) -> Tensor:
        return self.locate(gated.amax(1, keepdim=True)).sigmoid()

    def forward(self, features: Tensor) -> Tensor:
        gated = self.gate_channels(features)
        return gated * self.spatial_map(gated)


@MODELS.register_module()
class FEANetEncoder(ResNet):
    """mmseg's ``ResNet``, with a FEAM after the stem's ReLU and after each layer."""

    def __init__(self, depth: int = 152, **kwargs: Any) -> None:
        super().__init__(depth, **kwargs)
        first = self.block.expansion * self.base_channels
        widths = [self.stem_channels, *(first * 2**layer for layer in range(self.num_stages))]
        self.gates: Any = nn.ModuleList(FEAM(width) for width in widths)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        features, stages = images, []
        for level, gate in enumerate(self.gates):
            features = gate(self._run(level, features))
            stages.append(features)
        return tuple(stages[index + 1] for index in self.out_indices)

    def forward_pair(
        self, partner: FEANetEncoder, colour: Tensor, thermal: Tensor
    ) -> list[tuple[Tensor, Tensor]]:
        """Run the colour stream beside ``partner``'s thermal one, both through our gates.

        Returns the two gated terms of each output stage. Their sum goes on as the colour stream.
        """
        stages = []
        for level, gate in enumerate(self.gates):
            colour = gate(self._run(level, colour))
            thermal = partner._run(level, thermal)
            gated = gate.gate_channels(thermal)
            # The authors' network differs at these two levels, and its checkpoints depend on it.
            term = (thermal if level == 3 else gated) * gate.spatial_map(gated)
            thermal = gated if level == 1 else thermal
            stages.append((colour, term))
            colour = colour + term
        return [stages[index + 1] for index in self.out_indices]

    def _run(self, level: int, features: Tensor) -> Tensor:
        """Run the stem (level 0) or a layer, up to its gate."""
        if level == 0 and self.deep_stem:
            return self.stem(features)
        if level == 0:
            return self.relu(self.norm1(self.conv1(features)))
        layer = getattr(self, self.res_layers[level - 1])
        return layer(self.maxpool(features) if level == 1 else features)
