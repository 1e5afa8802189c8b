"""Keeps less for the backward pass, which computes the cheapest values again.

Autograd's graph says how each was made, so this works on any network. A recipe runs the very
operation again: the gradient of a maximum looks for the input that equals it to the last bit.
"""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.graph import saved_tensors_hooks
from torch.utils.checkpoint import checkpoint

Recipe = Callable[[], Tensor]

BATCH_NORM = 'NativeBatchNormBackward0'
# Smaller tensors are not worth the calls.
_FEWEST_VALUES = 2**15


def recomputing() -> saved_tensors_hooks:
    """Within this, no half-precision weight is kept, nor what GELU or a normalisation gives."""
    return saved_tensors_hooks(_Recipes().pack, lambda recipe: recipe())


def recomputed(function: Callable[..., Tensor], *arguments: Any) -> Tensor:
    """Keep only the arguments. All but the last operation run again, so none may draw."""
    if not torch.is_grad_enabled():
        return function(*arguments)
    return checkpoint(function, *arguments, use_reentrant=False, preserve_rng_state=False)


def layer_norm(layer: nn.LayerNorm, features: Tensor) -> Tensor:
    """Note the one argument that the graph leaves out."""
    output = nn.LayerNorm.forward(layer, features)
    if output.grad_fn is not None:
        output.grad_fn.metadata['eps'] = layer.eps  # type: ignore[index]
    return output


class _Recipes:
    def __init__(self) -> None:
        # What a node saved under a checkpoint's hooks, and not ours, can be read only once.
        self.readable: set[int] = set()
        self.latest: dict[object, Tensor] = {}

    def pack(self, tensor: Tensor) -> Recipe:
        self.readable.add(torch.autograd._get_sequence_nr() - 1)
        whole = tensor if tensor._base is None else tensor._base
        recipe = whole.numel() >= _FEWEST_VALUES and self._recipe_of(whole)
        if not recipe or whole.dtype != tensor.dtype:
            return _kept(tensor)
        view = tensor.shape, tensor.stride(), tensor.storage_offset()
        return partial(_remade, recipe, (whole.stride(), whole.dtype, whole.device), view)

    def _recipe_of(self, tensor: Tensor) -> Recipe | None:
        node: Any = tensor.grad_fn
        if tensor._version > (kind_of(node) == 'ReluBackward0'):
            return None  # It was changed behind the graph's back.
        if kind_of(node) == 'ToCopyBackward0':
            node = _before(node)
        if kind_of(node) == 'AccumulateGrad':
            return _kept(node.variable)
        if kind_of(node) == 'ReluBackward0' and self._is(norm := _before(node), BATCH_NORM):
            has_shift = kind_of(_before(norm, 2)) == 'AccumulateGrad'
            return partial(self._once, _rectified, norm) if has_shift else None
        if self._is(node, 'NativeLayerNormBackward0') and 'eps' in node.metadata:
            return partial(self._once, _layer_normed, node)
        if self._is(node, 'GeluBackward0'):
            return lambda: F.gelu(node._saved_self, approximate=node._saved_approximate)
        return None

    def _once(self, make: Callable[[Any], Tensor], node: Any) -> Tensor:
        """An output is often needed twice in a row: by the next layer, and by its own."""
        # The node itself, as the key, would close a cycle that Python cannot collect.
        key = node.metadata.setdefault('key', object())
        if key not in self.latest:
            self.latest.clear()
            self.latest[key] = make(node)
        return self.latest[key]

    def _is(self, node: Any, kind: str) -> bool:
        return kind_of(node) == kind and node._sequence_nr() in self.readable


def _before(node: Any, argument: int = 0) -> Any:
    return node.next_functions[argument][0]


def kind_of(node: Any) -> str:
    return type(node).__name__


def _kept(tensor: Tensor) -> Recipe:
    """Under hooks, autograd no longer checks that what it saved is unchanged."""
    held, version = tensor.detach(), tensor._version

    def unchanged() -> Tensor:
        if held._version != version:
            raise RuntimeError(
                f'a tensor of shape {list(held.shape)}, which the backward pass needs, has been '
                'modified by an inplace operation'
            )
        return held

    return unchanged


def _remade(recipe: Recipe, form: tuple, view: tuple) -> Tensor:
    """Follow a recipe, and give the result the strides, type and device of the original."""
    strides, dtype, device = form
    with torch.no_grad():
        made = recipe()
        if (made.stride(), made.dtype, made.device) != form or made.storage_offset():
            made = torch.empty_strided(made.shape, strides, dtype=dtype, device=device).copy_(made)
        return made.as_strided(*view)


def _rectified(norm: Any) -> Tensor:
    training = norm._saved_training
    mean, var = (None, None) if training else (norm._saved_running_mean, norm._saved_running_var)
    given = norm._saved_input, norm._saved_weight, _before(norm, 2).variable, mean, var
    return torch.native_batch_norm(*given, training, 0.0, norm._saved_eps)[0].relu_()


def _layer_normed(norm: Any) -> Tensor:
    given = norm._saved_input, norm._saved_normalized_shape, norm._saved_weight, norm._saved_bias
    return torch.native_layer_norm(*given, norm.metadata['eps'])[0]
