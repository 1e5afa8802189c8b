"""Backbones by name, each with its ImageNet weights."""

from __future__ import annotations

import copy
from typing import Any

from ...errors import require_choice

IMAGENET_PREPROCESSING = dict(
    mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375], bgr_to_rgb=True
)
_OPENMMLAB = 'https://download.openmmlab.com/mmsegmentation/v0.5/pretrain'
_MIT_FILES = dict(
    b0='7e0fe6dd', b1='02e5a6a1', b2='66e8bf70', b3='13b1141c', b4='d588d980', b5='658746d9'
)
_TIMM = 'timm/'
_TIMM_VITS = ('vit_', 'deit', 'eva')


def _preset(kind: str, checkpoint: str, **options: Any) -> dict:
    return dict(type=kind, **options, init_cfg=dict(type='Pretrained', checkpoint=checkpoint))


def _hrnet_stage(modules: int, widths: tuple[int, ...], block: str = 'BASIC') -> dict:
    count = len(widths)
    return dict(
        num_modules=modules,
        num_branches=count,
        block=block,
        num_blocks=(4,) * count,
        num_channels=widths,
    )


PRESETS = {
    **{
        f'resnet{depth}': _preset('ResNet', f'hf://timm/resnet{depth}.tv_in1k', depth=depth)
        for depth in (18, 34, 50, 101, 152)
    },
    **{
        f'resnet{depth}-v1c': _preset('ResNetV1c', f'open-mmlab://resnet{depth}_v1c', depth=depth)
        for depth in (18, 50, 101)
    },
    **{
        f'mit-{size}': _preset(
            'MiT', f'{_OPENMMLAB}/segformer/mit_{size}_20220624-{digest}.pth', variant=size
        )
        for size, digest in _MIT_FILES.items()
    },
    'swin-t': _preset(
        'SwinTransformer', f'{_OPENMMLAB}/swin/swin_tiny_patch4_window7_224_20220317-1cdeb081.pth'
    ),
    'hrnet18': _preset(
        'HRNet',
        'open-mmlab://msra/hrnetv2_w18',
        extra=dict(
            stage1=_hrnet_stage(1, (64,), 'BOTTLENECK'),
            stage2=_hrnet_stage(1, (18, 36)),
            stage3=_hrnet_stage(4, (18, 36, 72)),
            stage4=_hrnet_stage(3, (18, 36, 72, 144)),
        ),
    ),
    'mobilenetv3-large': _preset(
        'MobileNetV3',
        'open-mmlab://contrib/mobilenet_v3_large',
        arch='large',
        out_indices=(3, 6, 12, 16),
        norm_cfg=dict(type='BN', eps=1e-3),
    ),
    'vit-b16': _preset(
        'VisionTransformer',
        f'{_OPENMMLAB}/segmenter/vit_base_p16_384_20220308-96dfe169.pth',
        img_size=512,
        out_indices=(2, 5, 8, 11),
        final_norm=True,
        drop_path_rate=0.1,
        norm_cfg=dict(type='LN', eps=1e-6),
    ),
}


def backbone_config(backbone: Any) -> Any:
    """Return the config of a preset or of ``timm/<model>``. Any other config stays as it is."""
    if not isinstance(backbone, str):
        return backbone
    if backbone.startswith(_TIMM):
        name = backbone[len(_TIMM) :]
        any_size = dict(dynamic_img_size=True, dynamic_img_pad=True, out_indices=4)
        return dict(
            type='TIMMBackbone',
            model_name=name,
            **(any_size if name.startswith(_TIMM_VITS) else {}),
        )
    require_choice("a backbone's name", backbone, [*PRESETS, f'{_TIMM}<model>'])
    return copy.deepcopy(PRESETS[backbone])
