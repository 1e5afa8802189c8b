"""The exponential moving average that makes a teacher."""

from __future__ import annotations

import itertools

import torch
from torch import Tensor, nn


def ramped_momentum(count: int, momentum: float) -> float:
    """A plain mean of the first values, so that the start is not overweighted."""
    return min(1 - 1 / (count + 1), momentum)


@torch.no_grad()
def update_teacher(teacher: nn.Module, student: nn.Module, momentum: float) -> None:
    """Average parameters and floating-point buffers, paired by name. Other buffers are copied."""
    student_tensors = _tensors(student)
    averaged, latest = [], []
    for name, tensor in _tensors(teacher).items():
        if tensor.is_floating_point():
            averaged.append(tensor)
            latest.append(student_tensors[name])
        else:
            tensor.copy_(student_tensors[name])
    torch._foreach_lerp_(averaged, latest, 1 - momentum)


def _tensors(module: nn.Module) -> dict[str, Tensor]:
    return dict(itertools.chain(module.named_parameters(), module.named_buffers()))
