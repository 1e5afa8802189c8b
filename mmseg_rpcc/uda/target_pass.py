"""One forward pass of the student on the target, and its losses."""

from __future__ import annotations

import inspect
from typing import Any, Sequence

from mmseg.models.segmentors import EncoderDecoder
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..errors import UsageError
from ..models.losses.summed import summed_losses
from .batch import Batch
from .head_logits import HeadLogits, training_logits


class TargetPass(nn.Module):
    """Changes the target batch by each view in turn, then applies each loss to each head.

    Args:
        losses: Modules whose ``forward`` takes logits, and then by name whichever of ``images``,
            ``label``, ``weight`` and ``valid`` it needs.
        views: Modules whose ``forward`` takes the target and the source ``Batch``, and returns
            the batch that the student sees.
    """

    def __init__(self, losses: Sequence[dict], views: Sequence[dict] = ()) -> None:
        super().__init__()
        if not losses:
            raise UsageError('a target pass with no losses would adapt nothing')
        self.views = nn.ModuleList(MODELS.build(view) for view in views)
        self.losses: Any = nn.ModuleList(MODELS.build(loss) for loss in losses)
        self.loss_inputs = [
            [name for name in inspect.signature(loss.forward).parameters if name in Batch._fields]
            for loss in self.losses
        ]

    @property
    def needs_labels(self) -> bool:
        return any('label' in inputs for inputs in self.loss_inputs)

    def forward(self, student: EncoderDecoder, target: Batch, source: Batch) -> dict[str, Tensor]:
        for view in self.views:
            target = view(target, source)
        values: dict[str, Tensor] = {}
        for head in training_logits(student, target.images):
            for loss, value in zip(self.losses, self.score(head, target.window(*head.window))):
                key = f'{head.name}.{_log_name(loss)}'
                values[key] = values.get(key, 0) + head.loss_weight * value
        return values

    def score(self, head: HeadLogits, covered: Batch) -> list[Tensor]:
        """Return each loss of one output. Those that are made of sums share a pass."""
        # Not by inheritance, since a subclass may have its own forward.
        summed = [loss for loss in self.losses if 'sums' in vars(type(loss))]
        maps = dict(label=covered.label, weight=covered.weight, valid=covered.valid)
        shared = summed and summed_losses(summed, head.coarse, head.align_corners, **maps)
        return [
            shared[summed.index(loss)]
            if loss in summed
            else loss(head.logits, **{name: getattr(covered, name) for name in inputs})
            for loss, inputs in zip(self.losses, self.loss_inputs)
        ]


def _log_name(loss: nn.Module) -> str:
    """mmengine leaves out of the total any entry without ``loss`` in its name."""
    name = getattr(loss, 'loss_name', type(loss).__name__.lower())
    return name if 'loss' in name else f'loss_{name}'
