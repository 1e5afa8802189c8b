"""A private copy of a segmentor, for a method to change."""

from __future__ import annotations

import copy
from functools import partial
from typing import Any, Iterable, Sequence

import torch
from mmseg.structures import SegDataSample
from mmseg.utils import stack_batch
from torch import Tensor, nn

from ..models import ThreeBranchSegmentor
from ..models.logits import Logits, slides, whole_logits
from ..models.windows import slide
from .statistics import TargetStatistics

_STRIDE = 32


class Network:
    """A segmentor in evaluation mode, which leaves the one that it was copied from untouched.

    Args:
        changing: The parameters of ``segmentor`` that the copy may change. The memory of the
            others is shared.
        source_weight: As in ``TargetStatistics``.
    """

    def __init__(
        self, segmentor: nn.Module, changing: Iterable[Tensor], source_weight: float = 0.0
    ) -> None:
        own = dict.fromkeys(changing)
        copies = {
            id(each): nn.Parameter(each.data.clone() if each in own else each.data, False)
            for each in segmentor.parameters()
        }
        self.parameters: list[Tensor] = [copies[id(each)] for each in own]
        self.segmentor: Any = copy.deepcopy(segmentor, copies).eval()
        self.statistics = TargetStatistics(self.segmentor, source_weight)

    def twin(self) -> Network:
        """Return a copy with its own changing parameters."""
        return Network(self.segmentor, self.parameters, self.statistics.source_weight)

    def nearest_size(self, size: Sequence[float]) -> list[int]:
        """Return a size near this one that any backbone takes, and that holds a sliding window."""
        windows = [each.test_cfg['crop_size'] for each in self.segmentor.modules() if slides(each)]
        rounded = [round(side / _STRIDE) * _STRIDE for side in size]
        return [max(sides) for sides in zip(rounded, (_STRIDE, _STRIDE), *windows)]

    def preprocess(self, images: list[Tensor]) -> Tensor:
        """Normalise and stack CHW images of one size. Padding is left to each forward pass."""
        preprocessor = copy.copy(self.segmentor.data_preprocessor)
        preprocessor.test_cfg = None
        return preprocessor(dict(inputs=images), False)['inputs']

    def __call__(self, images: Tensor) -> Logits:
        """Return logits of the images' own size, so that no loss sees padding."""
        height, width = images.shape[2:]
        preprocessor = self.segmentor.data_preprocessor
        if padding := getattr(preprocessor, 'test_cfg', None):
            size, divisor = padding.get('size'), padding.get('size_divisor')
            images = stack_batch(list(images), None, size, divisor, preprocessor.pad_val)[0]
        if isinstance(self.segmentor, ThreeBranchSegmentor):
            logits = self.segmentor.logits(images, _as_one_batch)
        else:
            logits = Logits(_as_one_batch(self.segmentor, images), {})
        return logits.map(lambda each: each[..., :height, :width]) if padding else logits

    def postprocess(self, logits: Logits, samples: list[SegDataSample]) -> list[SegDataSample]:
        """Add the predictions to the samples, as the segmentor's own ``predict`` does."""
        if isinstance(self.segmentor, ThreeBranchSegmentor):
            return self.segmentor.postprocess_logits(logits, samples)
        binary = self.segmentor.out_channels == 1
        final = logits.final.diff(dim=1) if binary else logits.final
        return self.segmentor.postprocess_result(final, samples)

    @torch.no_grad()
    def follow(self, leader: Network, momentum: float) -> None:
        """Move the changing parameters towards a twin's."""
        torch._foreach_lerp_(self.parameters, leader.parameters, 1 - momentum)


def _as_one_batch(segmentor: Any, images: Tensor) -> Tensor:
    """One after another, each sliding window would be normalised by its own statistics."""
    predict, settings = partial(whole_logits, segmentor), segmentor.test_cfg
    if slides(segmentor):
        return slide(predict, images, settings['crop_size'], settings['stride'])
    return predict(images)
