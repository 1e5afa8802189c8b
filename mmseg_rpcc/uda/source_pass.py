"""One forward pass of the student on the labelled source."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any, Sequence

from mmseg.models.segmentors import EncoderDecoder
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..errors import UsageError
from ..models.losses.weighting import weighted
from .batch import Batch
from .target_pass import TargetPass


class SourcePass(nn.Module):
    """The segmentor's own loss, on images that each view has changed in turn.

    Args:
        views: As in a ``TargetPass``, but given the source first.
        features: Modules with a context manager ``during(backbone, source, target, losses)``, which
            may hook the backbone, and add to the dict of losses.
        losses: As in a ``TargetPass``, in place of the segmentor's own. Only with these may a view
            change more than the images.
    """

    def __init__(
        self,
        views: Sequence[dict] = (),
        features: Sequence[dict] = (),
        loss_weight: float = 1.0,
        losses: Sequence[dict] = (),
    ) -> None:
        super().__init__()
        self.views = nn.ModuleList(MODELS.build(view) for view in views)
        self.features: Any = nn.ModuleList(MODELS.build(part) for part in features)
        self.loss_weight = loss_weight
        self.given_losses = TargetPass(losses) if losses else None

    def forward(
        self, student: EncoderDecoder, source: Batch, target: Batch, samples: list
    ) -> dict[str, Tensor]:
        seen = viewed_source(self.views, source, target, self.given_losses is None)
        losses: dict[str, Tensor] = {}
        with ExitStack() as parts:
            for part in self.features:
                parts.enter_context(part.during(student.backbone, seen, target, losses))
            if self.given_losses is None:
                losses.update(student(seen.images, samples, mode='loss'))
            else:
                losses.update(self.given_losses(student, seen, target))
        return weighted(losses, self.loss_weight)


def viewed_source(
    views: nn.ModuleList, source: Batch, target: Batch, images_only: bool = True
) -> Batch:
    """The segmentor's own loss reads its labels from the samples, and takes no pixel weights."""
    seen = source
    for view in views:
        seen = view(seen, target)
    if images_only and (seen.label is not source.label or seen.weight is not source.weight):
        raise UsageError(
            'a view that changes the labels belongs in model.target_passes, as does one that '
            'changes the weights, unless its source pass has losses'
        )
    return seen
