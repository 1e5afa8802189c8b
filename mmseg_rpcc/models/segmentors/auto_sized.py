"""A segmentor whose backbone can be swapped by one override."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from mmengine.config import ConfigDict
from mmseg.models import decode_heads as heads
from mmseg.models.segmentors import EncoderDecoder
from mmseg.registry import MODELS

from ...config_edits import registered_class
from ...errors import UsageError
from ..backbones.presets import IMAGENET_PREPROCESSING, backbone_config
from ..backbones.probe import stage_widths
from ..decode_heads import DAFormerHead, RefineNetLWHead

_AUTO = 'auto'
_MULTI_STAGE_HEADS = (
    RefineNetLWHead,
    DAFormerHead,
    heads.UPerHead,
    heads.SegformerHead,
    heads.FPNHead,
    heads.LightHamHead,
)


@MODELS.register_module()
class AutoEncoderDecoder(EncoderDecoder):
    """mmseg's ``EncoderDecoder``, with the same tensors, whose heads take ``in_channels='auto'``.

    Args:
        backbone: A config, or the name of a preset. A preset also sets ImageNet's preprocessing,
            which its weights need.
    """

    def __init__(self, backbone: Any, data_preprocessor: dict | None = None, **kwargs: Any) -> None:
        if isinstance(backbone, str):
            given = data_preprocessor or dict(type='SegDataPreProcessor')
            data_preprocessor = {**given, **IMAGENET_PREPROCESSING, 'rgb_to_bgr': False}
            backbone = ConfigDict(backbone_config(backbone))
        super().__init__(backbone, data_preprocessor=data_preprocessor, **kwargs)
        self.resolved = dict(
            backbone=backbone,
            data_preprocessor=data_preprocessor,
            decode_head=self._sized(kwargs['decode_head']),
            auxiliary_head=self._sized(kwargs.get('auxiliary_head')),
        )
        """The parts' configs as a plain ``EncoderDecoder`` would take them."""

    def _init_decode_head(self, decode_head: dict) -> None:
        super()._init_decode_head(self._sized(decode_head))

    def _init_auxiliary_head(self, auxiliary_head: Any) -> None:
        super()._init_auxiliary_head(self._sized(auxiliary_head))

    @cached_property
    def _widths(self) -> list[int]:
        return stage_widths(self.backbone, getattr(self, 'neck', None))

    def _sized(self, head: Any) -> Any:
        if isinstance(head, list):
            return [self._sized(each) for each in head]
        if head is None or head.get('in_channels') != _AUTO:
            return head
        widths = self._widths
        kind = registered_class(head, MODELS)
        reads_all = kind is not None and issubclass(kind, _MULTI_STAGE_HEADS)
        index = head.get('in_index', list(range(len(widths))) if reads_all else -1)
        try:
            channels = widths[index] if isinstance(index, int) else [widths[each] for each in index]
        except IndexError:
            raise UsageError(
                f'in_index is {index}, but the backbone has {len(widths)} stages'
            ) from None
        sized = dict(head, in_channels=channels, in_index=index)
        # DeepLabV3+ also reads the first stage.
        return (
            {**sized, 'c1_in_channels': widths[0]} if head.get('c1_in_channels') == _AUTO else sized
        )
