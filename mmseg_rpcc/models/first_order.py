"""Marks a backward pass that cannot be differentiated."""

from functools import wraps
from typing import Any, Callable

import torch


def first_order_only(backward: Callable) -> Callable:
    """Refuse ``create_graph``. Under torch's ``once_differentiable``, terms can go missing."""

    @wraps(backward)
    def checked(*arguments: Any) -> Any:
        if torch.is_grad_enabled():
            raise RuntimeError(
                'the fast layers and banded losses have no second derivative: for create_graph, '
                "set train_cfg.fast_layers=False and use losses of your own or mmseg's"
            )
        return backward(*arguments)

    return checked
