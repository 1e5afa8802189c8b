"""Gets class logits out of every head of an unchanged mmseg segmentor.

A head's own ``loss`` takes no pixel weights, so the target losses need its logits instead.
"""

from __future__ import annotations

from functools import cached_property, singledispatch
from typing import Any, Iterator, Sequence

import torch.nn.functional as F
from mmseg.models import decode_heads as heads
from mmseg.models.segmentors import EncoderDecoder
from torch import Tensor, nn

from ..models import HRDA
from ..models.logits import per_class
from ..models.numerics import at_least_float32


class HeadLogits:
    """One output's float32 BCHW logits, and its share of each loss.

    Args:
        window: The rows and columns of the images that the logits cover.
        size: That of the window, if the logits are coarser.
    """

    def __init__(
        self,
        name: str,
        logits: Tensor,
        loss_weight: float,
        window: tuple[slice, slice] = (slice(None), slice(None)),
        size: Sequence[int] | None = None,
        align_corners: bool = False,
    ) -> None:
        self.name = name
        self.coarse = logits
        self.loss_weight = loss_weight
        self.window = window
        self.size = size
        self.align_corners = align_corners

    @cached_property
    def logits(self) -> Tensor:
        """At the images' resolution, which our own losses do without."""
        if self.size is None:
            return self.coarse
        return F.interpolate(
            self.coarse.contiguous(), self.size, mode='bilinear', align_corners=self.align_corners
        )


@singledispatch
def main_logits(head: nn.Module, output: Any) -> Tensor:
    """Pick the prediction from what a head returns in training. Register other heads here."""
    return output if isinstance(output, Tensor) else output[0]


main_logits.register(heads.PIDHead, lambda head, output: output[1])
main_logits.register(heads.IterativeDecodeHead, lambda head, output: output[-1])


@singledispatch
def training_logits(segmentor: EncoderDecoder, images: Tensor) -> Iterator[HeadLogits]:
    """Yield the logits of each head, weighted against the main head as on the source.

    A segmentor whose outputs are arranged otherwise registers its own version.
    """
    features = segmentor.extract_feat(images)
    # PointRend's last stage classifies sampled points, so only the source can train it.
    stages = {
        name: head
        for name, head in _named(segmentor.decode_head, 'decode').items()
        if not isinstance(head, heads.PointHead)
    }
    outputs: list[tuple[str, Any, Any]] = []
    for name, head in stages.items():
        previous_stage = [output for _, _, output in outputs[-1:]]
        outputs.append((name, head, head(features, *previous_stage)))
    main_weight = _source_weight(outputs[-1][1])
    for name, head in _named(getattr(segmentor, 'auxiliary_head', None), 'aux').items():
        # STDC's detail head predicts boundaries, not classes.
        if head.num_classes == segmentor.num_classes and not isinstance(head, heads.STDCHead):
            outputs.append((name, head, head(features)))
    for name, head, output in outputs:
        logits = per_class(at_least_float32(main_logits(head, output)))
        weight = _source_weight(head) / main_weight
        yield HeadLogits(
            name, logits, weight, size=images.shape[2:], align_corners=head.align_corners
        )


@training_logits.register(HRDA)
def _(segmentor: HRDA, images: Tensor) -> Iterator[HeadLogits]:
    fused, detail, window = segmentor.training_outputs(images)
    share = segmentor.detail_loss_weight
    yield HeadLogits('decode', per_class(fused), 1 - share, size=images.shape[2:])
    yield HeadLogits('detail', per_class(detail), share, window, images[(..., *window)].shape[2:])


def _named(head: nn.Module | None, name: str) -> dict[str, Any]:
    """Name one head or a list of them as mmseg's log does."""
    if isinstance(head, nn.ModuleList):
        return {f'{name}_{index}': item for index, item in enumerate(head)}
    return {} if head is None else {name: head}


def _source_weight(head: nn.Module) -> float:
    losses = _named(getattr(head, 'loss_decode', None), 'loss').values()
    return max((getattr(loss, 'loss_weight', 1.0) for loss in losses), default=1.0)
