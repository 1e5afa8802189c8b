"""No weight decay on normalisation layers, wherever they are."""

from __future__ import annotations

from typing import Any

from mmengine.optim import DefaultOptimWrapperConstructor
from mmseg.registry import OPTIM_WRAPPER_CONSTRUCTORS
from torch import nn

from ..models.norms import scales_and_shifts


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class NoNormDecayConstructor(DefaultOptimWrapperConstructor):
    """mmengine's ``norm_decay_mult`` skips the layers that a custom key matches."""

    def __init__(self, optim_wrapper_cfg: dict, paramwise_cfg: dict | None = None) -> None:
        super().__init__(optim_wrapper_cfg, {**(paramwise_cfg or {}), 'norm_decay_mult': 0.0})

    def add_params(
        self, params: list[dict], module: nn.Module, prefix: str = '', **kwargs: Any
    ) -> None:
        super().add_params(params, module, prefix, **kwargs)
        if not prefix:
            norms = set(scales_and_shifts(module))
            for group in params:
                if group['params'][0] in norms:
                    group['weight_decay'] = 0.0
