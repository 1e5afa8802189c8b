"""DAFormer's ImageNet feature distance (Hoyer, Dai and Van Gool, CVPR 2022)."""

from __future__ import annotations

import copy
from contextlib import contextmanager
from typing import Any, Iterator, Sequence

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...errors import UsageError
from ...models.numerics import at_least_float32
from ..batch import Batch

_CITYSCAPES_THINGS = (6, 7, *range(11, 19))


@MODELS.register_module()
class FeatureDistance(nn.Module):
    """Keeps the last stage's features of objects near those of a frozen ImageNet backbone.

    That is a copy of the student's as its ``init_cfg`` leaves it, before any ``load_from``.

    Args:
        classes: The ids of the classes that ImageNet knows.
        min_share: A cell counts if one of these classes fills this much of it.
    """

    reads_target = False

    def __init__(
        self,
        classes: Sequence[int] = _CITYSCAPES_THINGS,
        min_share: float = 0.75,
        loss_weight: float = 0.005,
    ) -> None:
        super().__init__()
        self.classes = list(classes)
        self.min_share = min_share
        self.loss_weight = loss_weight

    def attach(self, segmentor: Any) -> None:
        if not self.classes or max(self.classes) >= segmentor.num_classes:
            raise UsageError(
                f"FeatureDistance's classes {self.classes} must be ids of the model's "
                f"{segmentor.num_classes} classes; the default is Cityscapes' objects"
            )
        backbone = segmentor.backbone
        self.imagenet = copy.deepcopy(backbone).requires_grad_(False)
        # timm loads its weights as it is built, and then counts as initialised.
        named = 'Pretrained' in str(backbone.init_cfg) or getattr(backbone, 'pretrained', None)
        self.is_pretrained = backbone.is_init or bool(named)

    def initialise(self, segmentor: Any) -> None:
        if not self.is_pretrained:
            raise UsageError(
                "FeatureDistance would pull towards random features: give the backbone's "
                "ImageNet weights in its init_cfg=dict(type='Pretrained', checkpoint=...)"
            )
        self.imagenet.load_state_dict(segmentor.backbone.state_dict())

    def train(self, mode: bool = True) -> FeatureDistance:
        return super().train(False)

    @contextmanager
    def during(self, backbone: nn.Module, source: Batch, target: Batch, losses: dict) -> Iterator:
        calls: list[tuple[Tensor, Tensor]] = []
        with backbone.register_forward_hook(lambda _, x, y: calls.append((x[0], _last_stage(y)))):
            yield
        # HRDA calls the backbone twice, and its context comes first.
        images, features = calls[0]
        with torch.no_grad():
            reference = _last_stage(self.imagenet(images))
        assert source.label is not None
        losses['loss_feature_distance'] = self(features, reference, source.label)

    def forward(self, features: Tensor, reference: Tensor, label: Tensor) -> Tensor:
        """Take two BCHW feature maps, and the BHW label of the whole image."""
        objects = torch.stack([label == each for each in self.classes], dim=1).float()
        shares = F.adaptive_avg_pool2d(objects, (features.shape[2], features.shape[3]))
        counted = shares.amax(dim=1) >= self.min_share
        distance = torch.linalg.vector_norm(at_least_float32(features) - reference, dim=1)
        return self.loss_weight * (distance * counted).sum() / counted.sum().clamp(min=1)


def _last_stage(output: Any) -> Tensor:
    return output if isinstance(output, Tensor) else output[-1]
