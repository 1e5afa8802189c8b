"""Keeps what is not finite out of the weights, and the ranks' statistics alike."""

from __future__ import annotations

import functools
import logging
from typing import Any

import torch
from mmengine.dist import all_reduce_params, get_world_size
from mmengine.logging import print_log
from mmengine.optim import OptimWrapper
from torch import Tensor, nn

from ..errors import UsageError
from ..models.norms import batch_norm_layers

# More than float16's loss scale needs to come down from its start.
_PATIENCE = 20


class StepGuard:
    """Skips an optimiser step whose gradients are not finite, and undoes its statistics.

    Ranks decide alike, since they have averaged their gradients by then.

    Args:
        trained: The part of ``model`` that the optimiser changes.
        steps: The optimiser steps in the run.
    """

    def __init__(
        self, model: nn.Module, trained: nn.Module, optim_wrapper: OptimWrapper, steps: int
    ) -> None:
        self.trained = trained
        self.statistics = _statistics(model)
        self.saved = [each.clone() for each in self.statistics]
        # A loss scaler skips such steps by itself, and has to see them.
        self.scales_loss = hasattr(optim_wrapper, 'loss_scaler')
        self.patience = _PATIENCE if self.scales_loss else min(_PATIENCE, max(steps, 1))
        self.failures = self.bad_losses = 0
        self.cause = ''
        self.failed = False
        step = optim_wrapper.step
        optim_wrapper.step = functools.update_wrapper(functools.partial(self._step, step), step)

    def after_iteration(self, log: dict[str, Any]) -> None:
        """Keep the statistics, or go back to the last sound ones. Raise if the failures persist."""
        losses = {name: torch.as_tensor(log[name]) for name in log if 'loss' in name}
        broken = [name for name, value in losses.items() if not value.isfinite()]
        if broken:
            self.cause = f'{", ".join(broken[1:] or broken)} is not finite'
        self.bad_losses = self.bad_losses + 1 if broken else 0
        if self.statistics and (self.failed or not _finite(self.statistics).all()):
            torch._foreach_copy_(self.statistics, self.saved)
        elif self.statistics:
            torch._foreach_copy_(self.saved, self.statistics)
        if self.failed and not self.scales_loss:
            print_log(f'A step is skipped, because {self.cause}', 'current', logging.WARNING)
        self.failed = False
        if self.failures >= self.patience or self.bad_losses >= _PATIENCE:
            raise UsageError(
                f'Stopped after {max(self.failures, self.bad_losses)} steps in a row: '
                f'{self.cause}. '
                "The weights are still finite. Lower the rate, or check the data's values and "
                "labels; if the network overflows, try train_cfg.precision='float32'"
            )

    def _step(self, step: Any, **kwargs: Any) -> None:
        gradients = {
            name: each.grad
            for name, each in self.trained.named_parameters()
            if each.grad is not None
        }
        finite = _finite(list(gradients.values()))
        self.failed = not finite.all()
        self.failures = self.failures + 1 if self.failed else 0
        if self.failed:
            self.cause = (
                f'the gradient of {list(gradients)[finite.tolist().index(False)]} is not finite'
            )
        elif get_world_size() > 1 and self.statistics:
            # DDP leaves each rank its own, so teachers and validation scores would differ.
            all_reduce_params(_statistics(self.trained), op='mean')
        if not self.failed or self.scales_loss:
            step(**kwargs)


def _finite(tensors: list[Tensor]) -> Tensor:
    return torch.stack(torch._foreach_norm(tensors)).isfinite()


def _statistics(network: nn.Module) -> list[Tensor]:
    held = ((layer.running_mean, layer.running_var) for layer in batch_norm_layers(network))
    return [each for pair in held for each in pair if each is not None]
