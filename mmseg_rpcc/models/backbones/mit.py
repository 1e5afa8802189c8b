"""SegFormer's encoder (Xie et al., NeurIPS 2021), by the names of its sizes."""

from __future__ import annotations

from typing import Any

from mmseg.models.backbones import MixVisionTransformer
from mmseg.registry import MODELS
from torch import nn

from ...errors import require_choice

VARIANTS = {
    'b0': (32, [2, 2, 2, 2]),
    'b1': (64, [2, 2, 2, 2]),
    'b2': (64, [3, 4, 6, 3]),
    'b3': (64, [3, 4, 18, 3]),
    'b4': (64, [3, 8, 27, 3]),
    'b5': (64, [3, 6, 40, 3]),
}
"""The first stage's width, and the blocks of each stage."""


@MODELS.register_module()
class MiT(MixVisionTransformer):
    """mmseg's ``MixVisionTransformer``, with the original's LayerNorm epsilons."""

    def __init__(self, variant: str = 'b5', drop_path_rate: float = 0.1, **kwargs: Any) -> None:
        require_choice("MiT's variant", variant, VARIANTS)
        width, blocks = VARIANTS[variant]
        sizes = dict(embed_dims=width, num_layers=blocks, num_heads=[1, 2, 5, 8])
        super().__init__(drop_path_rate=drop_path_rate, **{**sizes, **kwargs})
        for name, module in self.named_modules():
            if name.endswith('.norm') and isinstance(module, nn.LayerNorm):
                module.eps = 1e-5
