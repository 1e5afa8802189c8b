"""The decoder of FEANet (Deng et al., IROS 2021)."""

from __future__ import annotations

from typing import Any, Sequence

from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..numerics import at_least_float32

_STAGES = 5


def _conv(in_channels: int, out_channels: int, size: int) -> nn.Sequential:
    conv = nn.Conv2d(in_channels, out_channels, size, padding=size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(out_channels))


def _double(in_channels: int, out_channels: int) -> nn.Sequential:
    conv = nn.ConvTranspose2d(in_channels, out_channels, kernel_size=2, stride=2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(out_channels))


class DecoderBlock(nn.Module):
    """A residual block of three convolutions, of which the last may double the size."""

    def __init__(self, in_channels: int, width: int, doubles: bool) -> None:
        super().__init__()
        self.first = _conv(in_channels, width, 1)
        self.second = _conv(width, width, 3)
        self.third = _double(width, width) if doubles else _conv(width, width, 3)
        self.relu = nn.ReLU(inplace=True)
        self.skip = _double(in_channels, width) if doubles else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        residual = self.third(self.relu(self.second(self.relu(self.first(features)))))
        return self.relu(residual + self.skip(features))


@MODELS.register_module()
class FEANetHead(BaseDecodeHead):
    """Five stages that each double the size and halve the width; the last ends at the classes.

    It reads one backbone stage, at stride 32. A ReLU comes last, so logits are never negative.
    """

    def __init__(self, in_channels: int = 2048, **kwargs: Any) -> None:
        xavier = dict(type='Xavier', layer=['Conv2d', 'ConvTranspose2d'], distribution='uniform')
        widths = [in_channels // 2**stage for stage in range(_STAGES)]
        defaults = dict(channels=widths[-1], dropout_ratio=0, init_cfg=xavier)
        super().__init__(in_channels, **{**defaults, **kwargs})
        del self.conv_seg
        self.stages = nn.Sequential(
            *(
                nn.Sequential(DecoderBlock(wide, wide, False), DecoderBlock(wide, narrow, True))
                for wide, narrow in zip(widths, [*widths[1:], self.out_channels])
            )
        )

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        return at_least_float32(self.stages(self._transform_inputs(inputs)))

    def loss_by_feat(self, seg_logits: Tensor, batch_data_samples: list) -> dict:
        size = batch_data_samples[0].gt_sem_seg.shape
        return super().loss_by_feat(_trim(seg_logits, size), batch_data_samples)

    def predict_by_feat(self, seg_logits: Tensor, batch_img_metas: list[dict]) -> Tensor:
        meta = batch_img_metas[0]
        size = meta.get('pad_shape', meta['img_shape'])[:2]
        return super().predict_by_feat(_trim(seg_logits, size), batch_img_metas)


def _trim(logits: Tensor, size: Sequence[int]) -> Tensor:
    """Cut off what the encoder's rounding up added. Resizing it away would shift the classes."""
    if all(0 <= side - wanted < 2**_STAGES for side, wanted in zip(logits.shape[2:], size)):
        return logits[..., : size[0], : size[1]]
    return logits
