"""DAFormer, HRDA and MIC (Hoyer et al.), and MiT's ImageNet weights (Xie et al.)."""

from __future__ import annotations

import re
from typing import Any, Mapping

import torch
from mmengine.config import ConfigDict
from mmseg.datasets import CityscapesDataset
from torch import Tensor

from ..models.backbones.mit import VARIANTS
from .base import Converter, Network, block_count, length_of, shipped_model

_BLOCK_LAYERS = {
    'attn.qkv.': 'attn.attn.in_proj_',
    'attn.proj.': 'attn.attn.out_proj.',
    'mlp.fc1.': 'ffn.layers.0.',
    'mlp.dwconv.dwconv.': 'ffn.layers.1.',
    'mlp.fc2.': 'ffn.layers.4.',
}
_EMBEDDING_LAYERS = dict(proj='projection', norm='norm')
_HEADS = {'': 'decode_head', 'head.': 'decode_head', 'scale_attention.': 'attention_head'}
_HEAD_LAYERS = (
    (r'embed_layers\.(\d)\.proj', r'embeds.\1'),
    (r'fuse_layer\.aspp_modules', 'branches'),
    (r'fuse_layer(\.bottleneck)?', 'fuse'),
)


def _mit_rules(theirs: str, ours: str) -> tuple[tuple[str, Any], ...]:
    """They count stages from 1."""

    def stage(found: re.Match) -> str:
        return f'{ours}layers.{int(found[1]) - 1}'

    layers = '|'.join(map(re.escape, _BLOCK_LAYERS))
    return (
        (
            rf'{theirs}patch_embed(\d)\.(proj|norm)',
            lambda found: f'{stage(found)}.0.{_EMBEDDING_LAYERS[found[2]]}',
        ),
        (
            rf'{theirs}block(\d)\.(\d+)\.({layers})?',
            lambda found: f'{stage(found)}.1.{found[2]}.{_BLOCK_LAYERS.get(found[3], "")}',
        ),
        (rf'{theirs}norm(\d)', lambda found: f'{stage(found)}.2'),
    )


def _head_key(found: re.Match) -> str:
    rest = found[2]
    for pattern, replacement in _HEAD_LAYERS:
        rest = re.sub(f'^{pattern}', replacement, rest)
    return f'{_HEADS[found[1] or ""]}.{rest}'


class MiTConverter(Converter):
    NAME = "MiT's ImageNet weights"
    MARKERS: tuple[str, ...] = ('patch_embed1.proj.weight', 'block1.0.attn.kv.weight')
    RULES = _mit_rules('', '')
    UNUSED: tuple[str, ...] = ('head.',)

    def prepared(self, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Stack q on kv, and make 1x1 kernels of the linear layers that we have as convolutions."""
        tensors = dict(weights)
        for key, tensor in weights.items():
            query = key.replace('.attn.kv.', '.attn.q.')
            if query != key and query in weights and weights[query].shape[1:] == tensor.shape[1:]:
                stacked = torch.cat([tensors.pop(query), tensors.pop(key)])
                tensors[key.replace('.attn.kv.', '.attn.qkv.')] = stacked
            elif re.search(r'(\.mlp\.fc\d|\.embed_layers\.\d\.proj)\.weight$', key):
                tensors[key] = tensor[..., None, None]
        return tensors

    def network(self, weights: Mapping[str, Tensor]) -> Network:
        return Network(ConfigDict(type='MiT', variant=_variant(weights, '')))


class DAFormerConverter(MiTConverter):
    """MIC's networks are these two."""

    NAME = 'DAFormer, HRDA or MIC'
    MARKERS = tuple(f'model.backbone.{key}' for key in MiTConverter.MARKERS)
    RULES = (
        *_mit_rules(r'model\.backbone\.', 'backbone.'),
        (r'model\.decode_head\.(head\.|scale_attention\.)?(.+)', _head_key),
    )
    UNUSED = ('ema_model.', 'imnet_model.', 'mic.')

    def network(self, weights: Mapping[str, Tensor]) -> Network:
        hrda = any(key.startswith('model.decode_head.scale_attention.') for key in weights)
        model = shipped_model('hrda_mit-b5' if hrda else 'daformer_mit-b5')
        model.backbone.variant = _variant(weights, 'model.backbone.')
        classifier = f'model.decode_head.{"head." if hrda else ""}conv_seg.weight'
        classes = model.decode_head.num_classes = length_of(weights, classifier, 19)
        protocol = 'fog-benchmarks-full' if hrda else 'fog-benchmarks-half'
        return Network(model, classes, CityscapesDataset.METAINFO, protocol)


def _variant(weights: Mapping[str, Tensor], prefix: str) -> str:
    """Return the smallest MiT that is wide and deep enough."""
    width = length_of(weights, f'{prefix}patch_embed1.proj.weight', 64)
    blocks = block_count(weights, f'{prefix}block3')
    fitting = (
        name for name, (wide, deep) in VARIANTS.items() if wide >= width and deep[2] >= blocks
    )
    return next(fitting, 'b5')
