"""What passes between the wrapper, its views and its losses."""

from __future__ import annotations

from typing import NamedTuple

from torch import Tensor


class Batch(NamedTuple):
    """Preprocessed images, and what the student should learn from them."""

    images: Tensor
    """BCHW, normalised."""
    label: Tensor | None
    """BHW class ids, or ``None`` in a method that makes no pseudo-labels."""
    weight: Tensor
    """BHW, from 0 to 1; 0 on padding."""
    valid: Tensor
    """BHW, false on padding."""

    def window(self, rows: slice, columns: slice) -> Batch:
        """Return the same part of every field."""
        images, weight, valid = (
            field[..., rows, columns] for field in (self.images, self.weight, self.valid)
        )
        label = None if self.label is None else self.label[..., rows, columns]
        return Batch(images, label, weight, valid)
