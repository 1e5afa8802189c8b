"""The RefineNet-lw of FIFO (Lee, Son and Kwak, 2022) and DAEN (Jang et al., 2024)."""

from __future__ import annotations

import re
from typing import Callable, Mapping

from mmseg.datasets import CityscapesDataset
from torch import Tensor

from .base import Converter, Network, length_of, resnet_depth, shipped_model


def _level(layer: str) -> Callable[[re.Match], str]:
    """They count levels from the deepest, and from 1."""
    return lambda found: f'decode_head.levels.{4 - int(found[1])}.{layer}'


class RefineNetLWConverter(Converter):
    NAME = 'RefineNet-lw of FIFO or DAEN'
    MARKERS = ('p_ims1d2_outl1_dimred.weight', 'clf_conv.weight')
    RULES = (
        (r'p_ims1d2_outl(\d)_dimred', _level('reduce')),
        (r'adapt_stage(\d)_b2_joint_varout_dimred', _level('adapt')),
        (r'mflow_conv_g(\d)_b3_joint_varout_dimred', _level('pass_on')),
        *(
            (rf'mflow_conv_g(\d)_pool\.0\.{link + 1}_outvar_dimred', _level(f'pool.convs.{link}'))
            for link in range(4)
        ),
        (r'clf_conv', 'decode_head.conv_seg'),
        (r'(conv1|bn1|layer\d)\.', r'backbone.\1.'),
    )

    def network(self, weights: Mapping[str, Tensor]) -> Network:
        model = shipped_model('refinenet-lw_r101-bgr')
        model.backbone.depth = resnet_depth(weights, 'layer3')
        classes = model.decode_head.num_classes = length_of(weights, 'clf_conv.weight', 19)
        return Network(model, classes, CityscapesDataset.METAINFO, 'fog-benchmarks')
