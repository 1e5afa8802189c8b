"""ClassMix (Olsson et al., WACV 2021) across domains, as in DACS."""

from __future__ import annotations

from typing import Any

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...errors import require_choice
from ..batch import Batch, require_labels

_LABEL_VALUES = 256


@MODELS.register_module()
class ClassMix(nn.Module):
    """Pastes the source pixels of half of the label values over each target image.

    Args:
        values_of: ``batch`` draws from the values in the whole source batch, as DAFormer does;
            ``image``, from those of the one image, as the original DACS does. 255 is a value too.
    """

    def __init__(self, values_of: str = 'batch') -> None:
        super().__init__()
        require_choice("ClassMix's values_of", values_of, ('batch', 'image'))
        self.values_of = values_of

    def forward(self, target: Batch, source: Batch) -> Batch:
        require_labels('ClassMix', target)
        # Crops of different sizes mix where they overlap.
        rows, columns = map(slice, map(min, source.valid.shape[1:], target.valid.shape[1:]))
        source = source.cycled(len(target.images)).window(rows, columns)
        assert source.label is not None
        pasted, fields = self._mask(source.label), []
        own: Any
        theirs: Any
        for own, theirs in zip(target, source):
            mask, mixed = pasted if own.dim() == 3 else pasted[:, None], own.clone()
            mixed[..., rows, columns] = torch.where(mask, theirs, own[..., rows, columns])
            fields.append(mixed)
        return Batch(*fields)

    def _mask(self, label: Tensor) -> Tensor:
        values = label.flatten(1)
        present = values.new_zeros(len(values), _LABEL_VALUES, dtype=torch.bool)
        present.scatter_(1, values, True)
        if self.values_of == 'batch':
            present = present.any(dim=0).expand_as(present)
        # The present values in a random order, without asking the device how many there are.
        draws = torch.rand(present.shape, device=label.device) + ~present
        ranks = draws.argsort(dim=1).argsort(dim=1)
        chosen = 2 * ranks < present.sum(dim=1, keepdim=True)
        return chosen.gather(1, values).view(label.shape)
