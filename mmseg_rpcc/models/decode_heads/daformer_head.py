"""The decoder of DAFormer (Hoyer, Dai and Van Gool, CVPR 2022)."""

from __future__ import annotations

from typing import Any, Sequence

import torch
import torch.nn.functional as F
from mmcv.cnn import ConvModule
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.models.decode_heads.sep_aspp_head import DepthwiseSeparableASPPModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..numerics import at_least_float32


@MODELS.register_module()
class DAFormerHead(BaseDecodeHead):
    """Maps each stage to one width, and fuses them at the finest one's size.

    Args:
        in_channels: Width of each stage, finest first.
        dilations: Of the parallel branches; 1 is a 1x1 convolution, and the others are separable
            3x3 ones. With none, one 1x1 convolution fuses the stages, as in HRDA's attention.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        channels: int = 256,
        *,
        in_index: Sequence[int] | None = None,
        dilations: Sequence[int] = (1, 6, 12, 18),
        **kwargs: Any,
    ) -> None:
        super().__init__(
            list(in_channels),
            channels,
            in_index=list(range(len(in_channels)) if in_index is None else in_index),
            **{'input_transform': 'multiple_select', 'norm_cfg': dict(type='BN'), **kwargs},
        )
        self.embeds = nn.ModuleList(nn.Conv2d(width, channels, 1) for width in in_channels)
        layers = dict(conv_cfg=self.conv_cfg, norm_cfg=self.norm_cfg, act_cfg=self.act_cfg)
        stacked = len(in_channels) * channels
        self.branches = DepthwiseSeparableASPPModule(
            dilations=dilations, in_channels=stacked, channels=channels, **layers
        )
        if dilations:
            self.fuse = ConvModule(len(dilations) * channels, channels, 3, padding=1, **layers)
        else:
            self.fuse = ConvModule(stacked, channels, 1, **layers)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        first, *others = (
            embed(stage) for embed, stage in zip(self.embeds, self._transform_inputs(inputs))
        )
        resized = (
            F.interpolate(each, first.shape[2:], mode='bilinear', align_corners=self.align_corners)
            for each in others
        )
        features = torch.cat([first, *resized], dim=1)
        if len(self.branches):
            features = torch.cat(self.branches(features), dim=1)
        return at_least_float32(self.cls_seg(self.fuse(features)))
