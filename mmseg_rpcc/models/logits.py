"""Per-pixel class logits, and what is computed from them."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple

import torch
from mmseg.models import decode_heads as heads
from mmseg.models.segmentors import DepthEstimator, EncoderDecoder
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..config_edits import registered_class
from ..errors import UsageError
from .numerics import at_least_float32


class Logits(NamedTuple):
    """A model's BCHW prediction, and that of each of its branches, if it has any."""

    final: Tensor
    branches: dict[str, Tensor]

    def map(self, function: Callable[..., Tensor], *others: Logits) -> Logits:
        """Apply ``function`` to each output, together with the same output of any others."""
        branches = {
            name: function(logits, *(other.branches[name] for other in others))
            for name, logits in self.branches.items()
        }
        return Logits(function(self.final, *(other.final for other in others)), branches)


def require_class_logits(segmentor: Any, purpose: str) -> None:
    """Refuse a model that has no per-pixel class logits. Given a config, nothing need be built."""
    kind = _kind(segmentor)
    if issubclass(kind, EncoderDecoder) and not issubclass(kind, DepthEstimator):
        is_config = isinstance(segmentor, dict)
        kind = _kind(segmentor.get('decode_head') if is_config else segmentor.decode_head)
        if not issubclass(kind, (heads.MaskFormerHead, heads.Mask2FormerHead)):
            return
    raise UsageError(
        f'{kind.__name__} cannot be {purpose}: that needs an EncoderDecoder whose heads give '
        'class logits for each pixel'
    )


def _kind(part: Any) -> type:
    if not isinstance(part, dict):
        return type(part)
    kind = registered_class(part, MODELS)
    # Building an unknown type gives mmengine's own message.
    return kind if isinstance(kind, type) else EncoderDecoder


def whole_logits(segmentor: EncoderDecoder, images: Tensor) -> Tensor:
    """Return what a segmentor in evaluation mode predicts, as float32 at the images' size."""
    return _run(segmentor.encode_decode, images)


def inferred_logits(segmentor: EncoderDecoder, images: Tensor) -> Tensor:
    """``whole_logits``, but window by window if the segmentor's ``test_cfg`` says so."""
    return _run(segmentor.slide_inference if slides(segmentor) else segmentor.encode_decode, images)


def slides(segmentor: nn.Module) -> bool:
    return (getattr(segmentor, 'test_cfg', None) or {}).get('mode') == 'slide'


def _run(infer: Callable[[Tensor, list[dict]], Tensor], images: Tensor) -> Tensor:
    metas = [dict(img_shape=images.shape[2:]) for _ in images]
    return per_class(at_least_float32(infer(images, metas)))


def per_class(logits: Tensor) -> Tensor:
    """Split a binary head's one logit evenly, so that low energy means sure of either class."""
    return torch.cat([-logits, logits], dim=1) / 2 if logits.shape[1] == 1 else logits


def entropy(log_probabilities: Tensor) -> Tensor:
    """Return the entropy of each pixel in nats: BCHW to BHW."""
    return -(log_probabilities.exp() * log_probabilities).sum(dim=1)


def divergence(log_p: Tensor, log_q: Tensor) -> Tensor:
    """Return KL(p || q) of each pixel: BCHW to BHW."""
    return (log_p.exp() * (log_p - log_q)).sum(dim=1)
