"""Refuses weights that belong to another network, where mmengine would only warn."""

from __future__ import annotations

import re
from typing import Mapping

from torch import Tensor, nn

from ..errors import UsageError
from .preprocessing import require_same_preprocessing


def require_checkpoint_match(model: nn.Module, checkpoint: Mapping) -> None:
    """Refuse a checkpoint of another network, or of other preprocessing."""
    # EMATeacherUDA checks the tensors itself, as it loads them.
    if not hasattr(model, 'student'):
        weights = checkpoint.get('state_dict', checkpoint)
        require_match(model, {re.sub(r'^module\.', '', key): weights[key] for key in weights})
    require_same_preprocessing(model, checkpoint.get('meta') or {})


def require_match(
    segmentor: nn.Module, weights: Mapping[str, Tensor], as_start: bool = False
) -> None:
    """Raise unless ``weights`` holds exactly the segmentor's tensors, in their shapes.

    Auxiliary heads may be missing or spare, since no prediction depends on them. So may
    whatever the segmentor lists in ``spare_prefixes``. Weights given ``as_start`` of adaptation may
    lack all that it lists in ``fresh_prefixes``.
    """
    own = segmentor.state_dict()
    fresh = getattr(segmentor, 'fresh_prefixes', ()) if as_start else ()
    if not any(key.startswith(fresh) for key in weights):
        own = {key: own[key] for key in own if not key.startswith(fresh)}
    spare = getattr(segmentor, 'spare_prefixes', ())
    weights = {key: weights[key] for key in weights if not key.startswith(spare)}
    if not own.keys() & weights.keys():
        raise UsageError(
            f'the checkpoint matches nothing in the model: it holds {_sample(list(weights))}, '
            f'and the model needs {_sample(list(own))}. Load a checkpoint with the config that '
            "trained it; a backbone's weights go in its init_cfg"
        )
    faults = {
        'missing': [key for key in own if key not in weights and _is_needed(key)],
        'not in the model': [key for key in weights if key not in own and _is_needed(key)],
        'of another shape': [
            f'{key} {list(weights[key].shape)} instead of {list(tensor.shape)}'
            for key, tensor in own.items()
            if key in weights and weights[key].shape != tensor.shape
        ],
    }
    causes = [f'{fault}: {_sample(keys)}' for fault, keys in faults.items() if keys]
    if causes:
        raise UsageError(
            f'the checkpoint is of another network. Tensors {"; ".join(causes)}. To take only '
            "what fits, use the segmentor's init_cfg=dict(type='Pretrained', checkpoint=...)"
        )


def _is_needed(key: str) -> bool:
    return 'auxiliary_head' not in key.split('.') and not key.endswith('num_batches_tracked')


def _sample(keys: list[str]) -> str:
    more = f' and {len(keys) - 2} more' if len(keys) > 2 else ''
    return ', '.join(keys[:2]) + more or 'no tensors'
