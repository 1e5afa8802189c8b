"""An optimiser step made of several backward passes, on one rank or many."""

from __future__ import annotations

from typing import Callable

import torch
from mmengine.dist import all_reduce_params, get_world_size
from mmengine.optim import OptimWrapper
from torch import Tensor, nn


def backward(optim_wrapper: OptimWrapper, loss: Tensor, last: bool) -> None:
    """Add one pass's gradients. The wrapper counts iterations, so it is given the last only."""
    loss = optim_wrapper.scale_loss(loss)
    if last:
        optim_wrapper.backward(loss)
    elif hasattr(optim_wrapper, 'loss_scaler'):
        optim_wrapper.loss_scaler.scale(loss).backward()
    else:
        loss.backward()


def step_if_due(
    optim_wrapper: OptimWrapper, network: nn.Module, after_step: Callable[[], None]
) -> None:
    """Step once enough iterations have accumulated. A step that float16 skips does not count."""
    if not optim_wrapper.should_update():
        return
    if get_world_size() > 1:
        _average_over_ranks(network)
    with optim_wrapper.optimizer.register_step_post_hook(lambda *_: after_step()):
        optim_wrapper.step()
    optim_wrapper.zero_grad()


def _average_over_ranks(network: nn.Module) -> None:
    gradients = []
    for parameter in network.parameters():
        if parameter.requires_grad:
            # Every rank must send the same tensors, or the others wait for ever.
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
            gradients.append(parameter.grad)
    all_reduce_params(gradients, op='mean')
