"""What passes between the wrapper, its views and its losses."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from ..errors import UsageError


class Batch(NamedTuple):
    """Preprocessed images, and what the student should learn from them."""

    images: Tensor
    """BCHW, normalised."""
    label: Tensor | None
    """BHW class ids, or ``None`` in a method that makes no pseudo-labels."""
    weight: Tensor
    """BHW, not negative; 0 on padding."""
    valid: Tensor
    """BHW, false on padding."""

    def window(self, rows: slice, columns: slice) -> Batch:
        """Return the same part of every field."""
        images, weight, valid = (
            field[..., rows, columns] for field in (self.images, self.weight, self.valid)
        )
        label = None if self.label is None else self.label[..., rows, columns]
        return Batch(images, label, weight, valid)

    def cycled(self, count: int) -> Batch:
        """Return the first ``count`` items, starting over if there are fewer."""
        if count == len(self.images):
            return self
        items = torch.arange(count, device=self.images.device) % len(self.images)
        label = None if self.label is None else self.label[items]
        return Batch(self.images[items], label, self.weight[items], self.valid[items])


def require_labels(view: str, batch: Batch) -> None:
    if batch.label is None:
        raise UsageError(f'{view} needs labels, so model.pseudo_labeler must be set')


def require_mixable(view: str, source: Batch, target: Batch) -> None:
    require_labels(view, target)
    if source.images.shape[2:] != target.images.shape[2:]:
        raise UsageError(
            f'{view} needs source and target crops of one size, but they are '
            f'{list(source.images.shape[2:])} and {list(target.images.shape[2:])}'
        )
