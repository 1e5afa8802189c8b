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
    return saved_tensors_hooks(_Recipes().pack, _follow)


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


def _follow(recipe: Recipe) -> Tensor:
    return recipe()


class _Recipes:
    def __init__(self) -> None:
        self.packed_for: set[int] = set()
        self.latest: dict[object, Tensor] = {}

    @torch._disable_dynamo  # A compiled part of a user's network would trace this too.
    def pack(self, tensor: Tensor) -> Recipe:
        self.packed_for.add(torch.autograd._get_sequence_nr() - 1)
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
            return self._shared(norm, _rectified(norm)) if has_shift else None
        if self._is(node, 'NativeLayerNormBackward0') and 'eps' in node.metadata:
            return self._shared(node, _layer_normed(node))
        if self._is(node, 'GeluBackward0', saved='self'):
            return _deferred(partial(F.gelu, approximate=node._saved_approximate), node._saved_self)
        return None

    def _is(self, node: Any, kind: str, saved: str = 'input') -> bool:
        """And it saved through our hooks: what a checkpoint's hooks hold can be read only once."""
        if kind_of(node) != kind or node._sequence_nr() not in self.packed_for:
            return False
        # Later versions of torch also pack for no node, but they show whose hook a tensor has.
        return getattr(getattr(node, f'_raw_saved_{saved}'), 'unpack_hook', _follow) is _follow

    def _shared(self, node: Any, recipe: Recipe) -> Recipe:
        """An output is often needed twice in a row: by the next layer, and by its own."""
        # The node itself, as the key, would close a cycle that Python cannot collect.
        key = node.metadata.setdefault('key', object())

        def once() -> Tensor:
            if key not in self.latest:
                self.latest.clear()
                self.latest[key] = recipe()
            return self.latest[key]

        return once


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


def _deferred(function: Callable[..., Tensor], *arguments: Any) -> Recipe:
    """Take hold of the tensors now: another backward pass may free the node that has them."""
    held = [_kept(each) if isinstance(each, Tensor) else each for each in arguments]
    return lambda: function(*(each() if callable(each) else each for each in held))


def _rectified(norm: Any) -> Recipe:
    training = norm._saved_training
    running = (None, None) if training else (norm._saved_running_mean, norm._saved_running_var)
    tensors = norm._saved_input, norm._saved_weight, _before(norm, 2).variable, *running
    arguments = *tensors, training, 0.0, norm._saved_eps
    return _deferred(lambda *given: torch.native_batch_norm(*given)[0].relu_(), *arguments)


def _layer_normed(norm: Any) -> Recipe:
    given = norm._saved_input, norm._saved_normalized_shape, norm._saved_weight, norm._saved_bias
    return _deferred(lambda *each: torch.native_layer_norm(*each)[0], *given, norm.metadata['eps'])
