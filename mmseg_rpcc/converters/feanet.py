"""FEANet (Deng et al., 2021)."""

from __future__ import annotations

import re
from typing import Mapping

from torch import Tensor

from ..datasets import MFNetDataset
from .base import Converter, Network, length_of, resnet_depth, shipped_model

_BRANCH = 'branches.interaction'
_GATE_LAYERS = dict(fc1='squeeze', fc2='expand', conv1='locate')
_BLOCK_LAYERS = dict(
    conv1='first.0',
    bn1='first.1',
    conv2='second.0',
    bn2='second.1',
    conv3='third.0',
    bn3='third.1',
    upsample='skip',
)


def _gate(found: re.Match) -> str:
    return f'{_BRANCH}.backbone.colour.gates.{found[1]}.{_GATE_LAYERS[found[2]]}'


def _block(found: re.Match) -> str:
    return f'{_BRANCH}.decode_head.stages.{int(found[1]) - 1}.{found[2]}.{_BLOCK_LAYERS[found[3]]}'


class FEANetConverter(Converter):
    """FEANet is the interaction branch alone, with a sum in place of CMSA."""

    NAME = 'FEANet'
    MARKERS = ('atten_depth_channel_0.fc1.weight', 'atten_depth_spatial_0.conv1.weight')
    RULES = (
        (r'encoder_rgb_', f'{_BRANCH}.backbone.colour.'),
        (r'encoder_thermal_', f'{_BRANCH}.backbone.thermal.'),
        (rf'atten_depth_(?:channel|spatial)_(\d)(?:_1)?\.({"|".join(_GATE_LAYERS)})', _gate),
        (rf'deconv(\d)\.(\d)\.({"|".join(_BLOCK_LAYERS)})', _block),
    )

    def network(self, weights: Mapping[str, Tensor]) -> Network:
        model = shipped_model('three-branch_feanet-r152')
        model.update(branches=['interaction'], fusion=None)
        model.backbone.depth = resnet_depth(weights, 'encoder_rgb_layer3')
        classes = model.decode_head.num_classes = length_of(weights, 'deconv5.1.bn3.bias', 9)
        return Network(model, classes, MFNetDataset.METAINFO, 'mf1')
