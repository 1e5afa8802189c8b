"""The contract between the wrapper and a pseudo-labeller."""

from __future__ import annotations

from abc import ABCMeta, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn


class Progress(NamedTuple):
    """Where a run stands: ``step`` iterations of ``total`` are done."""

    step: int
    total: int


class PseudoLabels(NamedTuple):
    """BHW class ids, BHW weights that are 0 on padding, and scalars for the log."""

    label: Tensor
    weight: Tensor
    log: dict[str, Tensor | float]


class PseudoLabeler(nn.Module, metaclass=ABCMeta):
    """Turns the teacher's prediction into labels. State kept in buffers survives a resume."""

    @abstractmethod
    def forward(self, logits: Tensor, valid: Tensor, progress: Progress) -> PseudoLabels:
        """Take float32 BCHW logits at the crop's size, and a BHW mask that is false on padding."""

    def advice(self, logits: Tensor, valid: Tensor) -> str:
        """Tell the user of a run that keeps no pixel which setting would work."""
        return 'Loosen the selection of model.pseudo_labeler.'
