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


class SourcePass(nn.Module):
    """The segmentor's own loss, on images that each view has changed in turn.

    Args:
        views: As in a ``TargetPass``, but given the source first. They change the images only.
        features: Modules with a context manager ``during(backbone, source, target, losses)``, which
            may hook the backbone, and add to the dict of losses.
    """

    def __init__(
        self, views: Sequence[dict] = (), features: Sequence[dict] = (), loss_weight: float = 1.0
    ) -> None:
        super().__init__()
        self.views = nn.ModuleList(MODELS.build(view) for view in views)
        self.features: Any = nn.ModuleList(MODELS.build(part) for part in features)
        self.loss_weight = loss_weight

    def forward(
        self, student: EncoderDecoder, source: Batch, target: Batch, samples: list
    ) -> dict[str, Tensor]:
        seen = source
        for view in self.views:
            seen = view(seen, target)
        if seen.label is not source.label:
            raise UsageError('a view that changes the labels belongs in model.target_passes')
        losses: dict[str, Tensor] = {}
        with ExitStack() as parts:
            for part in self.features:
                parts.enter_context(part.during(student.backbone, seen, target, losses))
            losses.update(student(seen.images, samples, mode='loss'))
        return weighted(losses, self.loss_weight)
