"""HRDA's multi-resolution segmentor (Hoyer, Dai and Van Gool, ECCV 2022)."""

from __future__ import annotations

from typing import Any, Sequence

import torch
import torch.nn.functional as F
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from mmseg.utils import add_prefix
from torch import Tensor

from ...errors import UsageError, require_share
from ..losses.weighting import weighted
from ..numerics import at_least_float32
from ..windows import slide
from .auto_sized import AutoEncoderDecoder

_STRIDE = 4
"""Of each resolution's logits. The context's is twice that in the full image's pixels."""
_GRID = 2 * _STRIDE


@MODELS.register_module()
class HRDA(AutoEncoderDecoder):
    """One backbone and head see an image at half size, for context, and in parts at full size.

    A learnt attention, per class, says where to trust the detail. Training takes one random part;
    prediction takes overlapping windows. Any image size works.

    Args:
        detail_size: Of a part, in multiples of 8.
        detail_loss_weight: The detail's own share of each loss; the fused logits have the rest.
        attention_channels: The width of the attention's ``DAFormerHead``.
    """

    fresh_prefixes = ('attention_head.',)
    """A source model without HRDA lacks these, and can start it all the same."""

    def __init__(
        self,
        *,
        detail_size: Sequence[int] = (512, 512),
        detail_loss_weight: float = 0.1,
        attention_channels: int = 256,
        **kwargs: Any,
    ) -> None:
        if len(detail_size) != 2 or any(side <= 0 or side % _GRID for side in detail_size):
            raise UsageError(f"HRDA's detail_size is two multiples of 8; got {detail_size}")
        if kwargs.get('auxiliary_head') is not None:
            raise UsageError('HRDA would not train an auxiliary_head: set it to None')
        require_share('detail_loss_weight', detail_loss_weight)
        super().__init__(**kwargs)
        self.detail_size = tuple(detail_size)
        self.detail_loss_weight = detail_loss_weight
        attention = dict(
            type='DAFormerHead',
            in_channels='auto',
            channels=attention_channels,
            dilations=(),
            num_classes=self.out_channels,
        )
        self.attention_head = MODELS.build(self._sized(attention))

    def _forward(self, inputs: Tensor, data_samples: list | None = None) -> Tensor:
        """Return the fused logits at stride 4, of the images padded to multiples of 8."""
        images = _padded(inputs)
        context, attention = self._context(images)
        # Half a window, on the logits' grid.
        stride = [side // _GRID * _STRIDE for side in self.detail_size]
        return _fuse(context, attention, slide(self._detail, images, self.detail_size, stride))

    def encode_decode(self, inputs: Tensor, batch_img_metas: list[dict]) -> Tensor:
        return _at_size(self._forward(inputs), inputs.shape[2:])

    def training_outputs(self, inputs: Tensor) -> tuple[Tensor, Tensor, tuple[slice, slice]]:
        """Return the fused logits, those of a random part, and its rows and columns.

        They are at stride 4 where a loss can resize them itself, and otherwise at full size.
        """
        images = _padded(inputs)
        context, attention = self._context(images)
        height, width = (min(*sides) for sides in zip(images.shape[2:], self.detail_size))
        top, left = (
            _GRID * int(torch.randint((side - part) // _GRID + 1, ()))
            for side, part in zip(images.shape[2:], (height, width))
        )
        window = slice(top, top + height), slice(left, left + width)
        detail = self._detail(images[(..., *window)])
        margins = (left, images.shape[3] - left - width, top, images.shape[2] - top - height)
        inside = attention.new_ones(height // _GRID, width // _GRID)
        attention = attention * F.pad(inside, [margin // _GRID for margin in margins])
        fused = _fuse(context, attention, F.pad(detail, [margin // _STRIDE for margin in margins]))
        unpadded = inputs[(..., *window)].shape[2:]
        if images.shape == inputs.shape and not self.decode_head.align_corners:
            return fused, detail, window
        return _at_size(fused, inputs.shape[2:]), _at_size(detail, unpadded), window

    def loss(self, inputs: Tensor, data_samples: list) -> dict[str, Tensor]:
        fused, detail, window = self.training_outputs(inputs)
        parts = [
            SegDataSample(gt_sem_seg=PixelData(data=sample.gt_sem_seg.data[(..., *window)]))
            for sample in data_samples
        ]
        whole = weighted(
            self.decode_head.loss_by_feat(fused, data_samples), 1 - self.detail_loss_weight
        )
        part = weighted(self.decode_head.loss_by_feat(detail, parts), self.detail_loss_weight)
        return {**add_prefix(whole, 'decode'), **add_prefix(part, 'detail')}

    def _context(self, images: Tensor) -> tuple[Tensor, Tensor]:
        half = F.interpolate(images, scale_factor=0.5, mode='bilinear')
        features = self.extract_feat(half)
        attention = _on_grid(self.attention_head(features), half).sigmoid()
        return _on_grid(self.decode_head(features), half), attention

    def _detail(self, images: Tensor) -> Tensor:
        return _on_grid(self.decode_head(self.extract_feat(images)), images)


def _fuse(context: Tensor, attention: Tensor, detail: Tensor) -> Tensor:
    def doubled(maps: Tensor) -> Tensor:
        return F.interpolate(maps, scale_factor=2, mode='bilinear')

    return doubled((1 - attention) * context) + doubled(attention) * detail


def _padded(images: Tensor) -> Tensor:
    height, width = images.shape[2:]
    return F.pad(images, (0, -width % _GRID, 0, -height % _GRID))


def _on_grid(logits: Any, images: Tensor) -> Tensor:
    """Bring a head's logits to stride 4, whatever its own is."""
    if not isinstance(logits, Tensor):
        raise UsageError('HRDA needs a decode_head with one output')
    size = tuple(side // _STRIDE for side in images.shape[2:])
    logits = at_least_float32(logits)
    return logits if logits.shape[2:] == size else F.interpolate(logits, size, mode='bilinear')


def _at_size(logits: Tensor, size: Sequence[int]) -> Tensor:
    """Upsample from stride 4, and cut off the padding."""
    upsampled = F.interpolate(logits.contiguous(), scale_factor=_STRIDE, mode='bilinear')
    return upsampled[..., : size[0], : size[1]]
