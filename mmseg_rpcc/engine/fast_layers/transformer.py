"""The blocks of mmseg's MiT, without its copies between token order and image order."""

from __future__ import annotations

from typing import Any, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from .recompute import recomputed


def mix(layer: Any, tokens: Tensor, size: Sequence[int], identity: Tensor | None = None) -> Tensor:
    mixed = _as_tokens(layer.layers(_as_image(tokens, size)))
    return (tokens if identity is None else identity) + layer.dropout_layer(mixed)


def attend(
    layer: Any, tokens: Tensor, size: Sequence[int], identity: Tensor | None = None
) -> Tensor:
    attention, width = layer.attn, tokens.shape[2]
    reduced = tokens
    if layer.sr_ratio > 1:
        reduced = layer.norm(_as_tokens(layer.sr(_as_image(tokens, size))))
    weights = attention.in_proj_weight.split([width, 2 * width])
    bias = attention.in_proj_bias
    biases = (None, None) if bias is None else bias.split([width, 2 * width])
    queries, pairs = map(F.linear, (tokens, reduced), weights, biases)
    query, key, value = (
        each.unflatten(2, (attention.num_heads, -1)).transpose(1, 2)
        for each in (queries, *pairs.chunk(2, dim=2))
    )
    dropout = attention.dropout if layer.training else 0.0
    if query.is_cpu and query.dtype == torch.bfloat16 and not dropout:
        # Here the fused kernel takes three times as long.
        gathered = recomputed(_gather, query, key, value)
    else:
        gathered = F.scaled_dot_product_attention(query, key, value, dropout_p=dropout)
    output = attention.out_proj(gathered.transpose(1, 2).flatten(2))
    return (tokens if identity is None else identity) + layer.dropout_layer(layer.proj_drop(output))


def _gather(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    return (query @ (key * key.shape[3] ** -0.5).mT).softmax(dim=3) @ value


def _as_image(tokens: Tensor, size: Sequence[int]) -> Tensor:
    """Tokens are an image in channels-last order already."""
    return tokens.unflatten(1, tuple(size)).permute(0, 3, 1, 2)


def _as_tokens(image: Tensor) -> Tensor:
    return image.permute(0, 2, 3, 1).flatten(1, 2)
