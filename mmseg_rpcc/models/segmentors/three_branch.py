"""Night-TTA's colour-thermal segmentor (Liu et al., arXiv 2307.04470)."""

from __future__ import annotations

import copy
from types import MappingProxyType
from typing import Any, Callable, Iterator, Mapping, Sequence

from mmengine.config import Config, ConfigDict
from mmengine.model import ModuleDict
from mmseg.models.segmentors import BaseSegmentor
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from mmseg.utils import add_prefix
from torch import Tensor, nn

from ...errors import UsageError, require_choice
from ..backbones.dual_encoder import DualEncoder
from ..backbones.presets import backbone_config
from ..backbones.thermal_stem import use_thermal_stem
from ..logits import Logits, inferred_logits, require_class_logits
from .auto_sized import AutoEncoderDecoder

CHANNELS = dict(colour=slice(0, 3), thermal=slice(3, 4), interaction=slice(0, 4))
"""What each branch reads of a colour-thermal image."""

_PARTS = ('backbone', 'neck', 'decode_head', 'auxiliary_head', 'train_cfg', 'test_cfg')


@MODELS.register_module()
class ThreeBranchSegmentor(BaseSegmentor):
    """A colour, a thermal and an interaction branch, each a stock segmentor, and their ensemble.

    Each branch is trained by its own head's losses. A prediction holds the ensemble as
    ``pred_sem_seg``, and each branch's class map as ``pred_<branch>``.

    Args:
        branches: The branches to build. A checkpoint may hold more.
        colour, thermal, interaction: That branch's own parts, or its changes to shared ones.
        fusion: Joins the interaction branch's encoders at the stages that its head reads.
            ``None`` adds them.
        ensemble: Turns the branches' logits into one prediction.
        parts: What the branches share the config of, as in ``EncoderDecoder``: ``backbone``,
            ``neck``, ``decode_head``, ``auxiliary_head``, ``train_cfg`` and ``test_cfg``.
    """

    align_corners = False

    def __init__(
        self,
        *,
        branches: Sequence[str] = tuple(CHANNELS),
        colour: dict | None = None,
        thermal: dict | None = None,
        interaction: dict | None = None,
        fusion: Mapping | None = MappingProxyType(dict(type='CMSA')),
        ensemble: Mapping = MappingProxyType(dict(type='EEF')),
        data_preprocessor: dict | None = None,
        pretrained: str | None = None,
        init_cfg: dict | None = None,
        **parts: Any,
    ) -> None:
        preprocessor = dict(data_preprocessor or {})
        if preprocessor.get('type', 'SegDataPreProcessor') == 'SegDataPreProcessor':
            preprocessor['type'] = 'ColourThermalPreProcessor'
        super().__init__(preprocessor, init_cfg)
        names = [branches] if isinstance(branches, str) else branches
        for name in names or ['']:
            require_choice('each of model.branches', name, CHANNELS)
        own_parts = dict(colour=colour, thermal=thermal, interaction=interaction)
        self.branches = ModuleDict(
            (name, _build_branch(name, _with_own(parts, own_parts[name] or {}), pretrained))
            for name in CHANNELS
            if name in names
        )
        if fusion is not None and 'interaction' in self.branches:
            branch = self.branches['interaction']
            branch.backbone.fuse(_stages_read(branch), {'type': 'CMSA', **fusion})
        self.ensemble = MODELS.build({'type': 'EEF', **ensemble})
        classes = {name: branch.num_classes for name, branch in self.branches.items()}
        if len(set(classes.values())) > 1:
            raise UsageError(f'the branches must have the same num_classes, but have {classes}')
        self.num_classes = self.out_channels = max(classes.values())

    @property
    def spare_prefixes(self) -> tuple[str, ...]:
        """Where a checkpoint may hold tensors that this model does without."""
        return tuple(f'branches.{name}.' for name in CHANNELS if name not in self.branches)

    @property
    def cameras(self) -> dict[str, slice]:
        """The channels of each camera that the model reads."""
        both = 'interaction' in self.branches
        names = [name for name in ('colour', 'thermal') if both or name in self.branches]
        return {name: CHANNELS[name] for name in names}

    def extract_feat(self, inputs: Tensor) -> dict[str, Any]:
        return {name: branch.extract_feat(images) for name, branch, images in self._feed(inputs)}

    def loss(self, inputs: Tensor, data_samples: list) -> dict[str, Tensor]:
        losses = {}
        for name, branch, images in self._feed(inputs):
            losses.update(add_prefix(branch.loss(images, data_samples), name))
        return losses

    def logits(self, inputs: Tensor, infer: Callable[..., Tensor] = inferred_logits) -> Logits:
        """Return the float32 logits of the ensemble and of each branch, at the inputs' size."""
        branches = {name: infer(branch, images) for name, branch, images in self._feed(inputs)}
        return self.combine(branches)

    def combine(self, branches: dict[str, Tensor]) -> Logits:
        return Logits(self.ensemble(list(branches.values())), branches)

    def encode_decode(self, inputs: Tensor, batch_img_metas: list | None = None) -> Tensor:
        return self.logits(inputs).final

    _forward = encode_decode

    def predict(self, inputs: Tensor, data_samples: list | None = None) -> list[SegDataSample]:
        return self.postprocess_logits(self.logits(inputs), data_samples)

    def postprocess_logits(self, logits: Logits, data_samples: list | None) -> list[SegDataSample]:
        """``postprocess_result`` for the ensemble and for each branch."""
        predictions = self.postprocess_result(logits.final, data_samples)
        for name, branch_logits in logits.branches.items():
            blanks = data_samples and [SegDataSample(metainfo=s.metainfo) for s in data_samples]
            for prediction, own in zip(predictions, self.postprocess_result(branch_logits, blanks)):
                prediction.set_data({f'pred_{name}': own.pred_sem_seg})
        return predictions

    def _feed(self, inputs: Tensor) -> Iterator[tuple[str, Any, Tensor]]:
        return ((name, branch, inputs[:, CHANNELS[name]]) for name, branch in self.branches.items())

    def _load_from_state_dict(self, state_dict: dict, prefix: str, *args: Any) -> None:
        spare = tuple(prefix + each for each in self.spare_prefixes)
        for key in [key for key in state_dict if key.startswith(spare)]:
            del state_dict[key]
        super()._load_from_state_dict(state_dict, prefix, *args)


def _with_own(shared: dict, own: dict) -> dict:
    """A branch's part replaces the shared one if it has a type, and otherwise amends it."""
    parts = Config(dict(parts=copy.deepcopy(shared)))
    for name, part in own.items():
        if isinstance(part, dict) and 'type' in part:
            parts.parts.pop(name, None)
        parts.merge_from_dict({f'parts.{name}': part})
    return parts.parts


def _build_branch(name: str, parts: dict, pretrained: str | None) -> nn.Module:
    for part in parts:
        require_choice(f'a part of the {name} branch', part, _PARTS)
    if not parts.get('backbone') or not parts.get('decode_head'):
        raise UsageError(f'the {name} branch needs a backbone and a decode_head')
    config = ConfigDict(copy.deepcopy(parts), type=AutoEncoderDecoder)
    config.backbone = backbone_config(config.backbone)
    if isinstance(config.decode_head, (list, tuple)):
        config.update(type='CascadeEncoderDecoder', num_stages=len(config.decode_head))
    if pretrained is not None:
        config.backbone.pretrained = pretrained
    if name == 'interaction':
        config.backbone = dict(type=DualEncoder, backbone=config.backbone)
    require_class_logits(config, 'a branch')
    branch = MODELS.build(config)
    if name == 'thermal':
        use_thermal_stem(branch.backbone)
    return branch


def _stages_read(branch: Any) -> list[int]:
    """Return the backbone outputs that reach the main head."""
    if branch.with_neck:
        return list(range(len(branch.backbone.widths)))
    stages: list[int] = []
    for head in branch.decode_head.modules():
        index = getattr(head, 'in_index', [])
        stages += [index] if isinstance(index, int) else index
        # DeepLabV3+ reads the first stage without naming it.
        stages += [0] if getattr(head, 'c1_bottleneck', None) is not None else []
    return stages
