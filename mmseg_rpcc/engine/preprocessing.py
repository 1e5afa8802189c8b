"""Ties weights to the preprocessing that they were trained with."""

from __future__ import annotations

from typing import Any, Mapping

import numpy as np
from mmseg.models import SegDataPreProcessor

from ..compat import swaps_channels
from ..errors import UsageError

_KEY = 'preprocessing'


def preprocessing_meta(model: Any) -> dict[str, dict]:
    """Return what a checkpoint's ``meta`` should record of the model's preprocessor."""
    preprocessor = getattr(model, 'data_preprocessor', None)
    if not isinstance(preprocessor, SegDataPreProcessor):
        return {}
    record: dict[str, Any] = {'bgr_to_rgb': swaps_channels(preprocessor)}
    for name in ('mean', 'std'):
        values = getattr(preprocessor, name, None)
        record[name] = None if values is None else [round(x, 4) for x in values.flatten().tolist()]
    return {_KEY: record}


def require_same_preprocessing(model: Any, meta: Mapping) -> None:
    """Refuse weights whose record differs from the model. Those with no record pass."""
    theirs, ours = meta.get(_KEY), preprocessing_meta(model).get(_KEY)
    if theirs is None or ours is None or all(_close(theirs[key], ours[key]) for key in ours):
        return
    raise UsageError(
        f'the checkpoint was trained with the preprocessing {theirs}, but the config has {ours}, '
        "so its predictions would be wrong. Put the checkpoint's values in the segmentor's "
        'data_preprocessor'
    )


def _close(first: Any, second: Any) -> bool:
    if not isinstance(first, list) or not isinstance(second, list):
        return first == second
    return len(first) == len(second) and np.allclose(first, second, rtol=1e-3)
